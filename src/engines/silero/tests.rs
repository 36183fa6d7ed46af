//! The real Silero, on recorded speech over made-up backgrounds.

use std::f32::consts::TAU;
use std::path::Path;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::audio::{self, Pcm, SampleRate};
use crate::engines::Engines;
use crate::listen::{Ear, Heard};
use crate::measure::millis;
use crate::timeline::{Entry, Happening, Stretch, Timeline};

fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Cut so that its first and last samples are audible.
fn trimmed(path: &Path) -> Pcm {
    let mut clip = audio::read(path).unwrap();
    let (first, last) = clip.audible_span().unwrap();
    clip.samples = clip.samples[clip.rate.samples_in(first)..=clip.rate.samples_in(last)].to_vec();
    clip
}

fn reply() -> Pcm {
    trimmed(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/bots/clock/reply.wav"))
}

fn background(kind: &str, rate: SampleRate, length: Duration) -> Vec<i16> {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let sample = |index| {
        let time = rate.duration_of(index).as_secs_f32();
        let tone = |hertz: f32| (TAU * hertz * time).sin();
        let mut noise = || (0..12).map(|_| random.random::<f32>() - 0.5).sum::<f32>();
        (match kind {
            "hiss" => 400.0 * noise(),
            "faint hiss" => 130.0 * noise(),
            "tone" => 1_500.0 * tone(440.0),
            "hum" => 800.0 * tone(50.0) + 400.0 * tone(150.0),
            "chord" => 500.0 * (tone(262.0) + tone(330.0) + tone(392.0)),
            "loud chord" => 2_700.0 * (tone(262.0) + tone(330.0) + tone(392.0)),
            "low tone" => 9_000.0 * tone(200.0),
            "organ" => 8_000.0 * (tone(220.0) + tone(440.0) / 2.0 + tone(660.0) / 3.0),
            "chime" => 9_000.0 * (-4.0 * time).exp() * (tone(250.0) + tone(500.0) / 2.0),
            "melody" => {
                let pitch = [262.0, 330.0, 392.0, 220.0][(time / 0.3) as usize % 4];
                5_000.0 * (-4.0 * (time % 0.3)).exp() * (tone(pitch) + tone(2.0 * pitch) / 2.0)
            }
            "none" => 0.0,
            _ => unreachable!(),
        }) as i16
    };
    (0..rate.samples_in(length)).map(sample).collect()
}

/// The stretches that the ear makes of `speech`, with a background from `lead` before it to `tail` after.
fn heard(speech: &Pcm, kind: &str, lead: Duration, tail: Duration) -> Vec<Stretch> {
    let rate = speech.rate;
    let mut samples = background(kind, rate, lead + speech.duration() + tail);
    for (sum, &sample) in samples[rate.samples_in(lead)..].iter_mut().zip(&speech.samples) {
        *sum = sum.saturating_add(sample);
    }
    let mut ear = Ear::new(Some(Engines::default().silero().unwrap().detector()));
    let mut now = Duration::ZERO;
    for frame in samples.chunks(rate.samples_in(ms(40))) {
        ear.audio(now, Pcm { rate, samples: frame.to_vec() });
        now += rate.duration_of(frame.len());
    }
    let (mut timeline, mut latest) = (Timeline::default(), Duration::ZERO);
    for heard in ear.listen(now + ms(5_000)) {
        let Heard::Sound(at, sound) = heard else { continue };
        assert!(at >= std::mem::replace(&mut latest, at), "{sound:?} is out of order");
        timeline.push(Entry { at, what: Happening::Sound(sound) });
    }
    assert!(ear.take_fault().is_none() && timeline.latest_reply_over(Duration::ZERO).is_some());
    timeline.speech.stretches
}

fn onset_error_ms(speech: &Pcm, kind: &str, lead: Duration) -> f64 {
    let stretches = heard(speech, kind, lead, Duration::ZERO);
    let voice = stretches.iter().find_map(|stretch| stretch.voice).expect("a voice");
    millis(voice.onset) - millis(lead)
}

#[test]
fn a_voice_alone_begins_at_its_first_audible_sample() {
    assert_eq!(onset_error_ms(&reply(), "none", ms(300)), 0.0);
}

#[test]
fn the_onset_over_a_background_is_the_voices() {
    for kind in ["hiss", "faint hiss", "tone", "hum", "chord"] {
        for lead in [150, 300, 600, 1_500] {
            let error = onset_error_ms(&reply(), kind, ms(lead));
            assert!(error.abs() <= 6.0, "{error} ms with {lead} ms of {kind}");
        }
    }
}

#[test]
fn speech_ends_though_its_background_goes_on() {
    let speech = reply();
    for kind in ["hiss", "tone"] {
        let stretches = heard(&speech, kind, ms(1_000), ms(2_000));
        let voiced: Vec<_> = stretches.iter().filter(|stretch| stretch.voice.is_some()).collect();
        assert_eq!(voiced.len(), 1, "{kind}: {stretches:?}");
        let error = millis(voiced[0].end) - millis(ms(1_000) + speech.duration());
        assert!(error.abs() <= 40.0, "{error} ms with {kind}");
    }
}

#[test]
fn a_background_that_began_with_the_voice_is_found_after_it() {
    let speech = reply();
    let stretches = heard(&speech, "hiss", Duration::ZERO, ms(4_000));
    assert_eq!(stretches.len(), 1);
    // Silero rests for a second after a voice, and then needs 650 ms to know that none is left.
    assert!(stretches[0].end < speech.duration() + ms(1_750));
}

#[test]
fn a_background_alone_holds_no_voice() {
    for kind in ["hiss", "tone", "chord"] {
        let stretches = heard(&Pcm::silence(reply().rate, ms(0)), kind, ms(3_000), ms(0));
        assert_eq!(stretches.iter().map(|stretch| stretch.voice).collect::<Vec<_>>(), [None]);
    }
}

/// Silero takes the start of each of these for a vowel.
const NOTES: [&str; 5] = ["loud chord", "low tone", "organ", "chime", "melody"];

#[test]
fn the_start_of_a_note_is_no_voice() {
    for rate in [SampleRate::NARROWBAND, SampleRate::WIDEBAND] {
        for kind in NOTES {
            let stretches = heard(&Pcm::silence(rate, ms(0)), kind, ms(2_000), ms(0));
            assert!(!stretches.is_empty(), "{kind} is audible");
            assert!(stretches.iter().all(|it| it.voice.is_none()), "{kind}: {stretches:?}");
        }
    }
}

#[test]
fn a_voice_over_notes_is_heard_once_and_from_its_own_onset() {
    for kind in NOTES {
        let stretches = heard(&reply(), kind, ms(3_000), ms(3_000));
        let onsets = Vec::from_iter(stretches.iter().filter_map(|it| Some(it.voice?.onset)));
        let is_right = matches!(onsets[..], [only] if only.abs_diff(ms(3_000)) <= ms(100));
        assert!(is_right, "{kind}: {onsets:?}");
    }
}

mod outside_files {
    use super::*;

    /// A first consonant, however long, must not be taken for a background.
    #[test]
    #[ignore = "needs recordings that are not in this repository"]
    fn each_spoken_digit_begins_at_its_first_audible_sample() {
        let folder =
            Path::new(&std::env::var("VOXCHECK_OUTSIDE_FILES").unwrap()).join("audio/speech");
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        let digits = paths.filter(|path| path.to_string_lossy().contains("fsdd-"));
        let errors = digits.map(|path| {
            let mut clip = audio::read(&path).unwrap();
            // As loud as a bot would say it.
            let gain = 12_000.0 / f32::from(*clip.samples.iter().max().unwrap());
            clip.samples.iter_mut().for_each(|it| *it = (f32::from(*it) * gain) as i16);
            let first = millis(clip.audible_span().unwrap().0);
            (onset_error_ms(&clip, "none", ms(0)) - first, path)
        });
        let (right, wrong): (Vec<_>, Vec<_>) = errors.partition(|(error, _)| error.abs() < 0.2);
        assert!(right.len() >= 12 && wrong.is_empty(), "{wrong:?}");
    }
}
