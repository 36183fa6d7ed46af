use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use super::level::active_speech_level;
use super::{ImpairedLine, LineError, LineSettings};
use crate::audio::g711::{decode_mu_law, encode_mu_law};
use crate::audio::tests::{agreement_db, chord, rate, save, sox};
use crate::audio::{Pcm, SampleRate, read};

const RATE: SampleRate = SampleRate::WIDEBAND;
const FRAME: Duration = Duration::from_millis(20);

fn voice() -> Pcm {
    chord(16_000, &[220.0, 997.0])
}

fn try_line(settings: Value, rate: SampleRate) -> Result<ImpairedLine, LineError> {
    let settings: LineSettings = serde_json::from_value(settings).unwrap();
    ImpairedLine::new(&settings, rate, &[&voice()], &[&chord(22_050, &[330.0, 1_500.0])])
}

fn carried(settings: Value, mut pcm: Pcm) -> Pcm {
    let mut line = try_line(settings, pcm.rate).unwrap();
    for frame in pcm.samples.chunks_mut(pcm.rate.samples_in(FRAME)) {
        line.carry(frame);
    }
    pcm
}

fn noise_alone(kind: Value, seed: u64) -> Pcm {
    let settings = json!({"noise": {"kind": kind, "snr_db": 15}, "seed": seed});
    carried(settings, Pcm::silence(RATE, Duration::from_secs(12)))
}

/// The RMS level in decibels that sox measures after `effects`.
fn sox_level(pcm: &Pcm, effects: &str) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    save(&folder.path().join("in.wav"), pcm);
    let report = sox(folder.path(), &format!("in.wav -n {effects} stats").replace("  ", " "));
    let level = report.lines().find_map(|line| line.strip_prefix("RMS lev dB"));
    level.unwrap().trim().parse().unwrap()
}

#[test]
fn mu_law_agrees_with_sox_on_every_sample_and_code() {
    let folder = tempfile::tempdir().unwrap();
    let samples: Vec<i16> = (i16::MIN..=i16::MAX).collect();
    save(&folder.path().join("all.wav"), &Pcm { rate: rate(8_000), samples: samples.clone() });
    sox(folder.path(), "all.wav all.ul");
    let theirs = fs::read(folder.path().join("all.ul")).unwrap();
    assert!(samples.into_iter().map(encode_mu_law).eq(theirs));

    fs::write(folder.path().join("codes.ul"), Vec::from_iter(0..=u8::MAX)).unwrap();
    sox(folder.path(), "-r 8000 -c 1 codes.ul -e signed -b 16 codes.wav");
    let theirs = read(&folder.path().join("codes.wav")).unwrap().samples;
    assert!((0..=u8::MAX).map(decode_mu_law).eq(theirs));
}

#[test]
fn sox_measures_the_asked_snr_for_each_noise() {
    let folder = tempfile::tempdir().unwrap();
    let recording = folder.path().join("hum.wav");
    save(&recording, &chord(44_100, &[100.0]));
    let speech = sox_level(&voice(), "");
    for kind in [json!("white"), json!("pink"), json!("babble"), json!({"file": recording})] {
        let snr = speech - sox_level(&noise_alone(kind.clone(), 0), "");
        assert!((snr - 15.0).abs() < 0.15, "{kind}: {snr:.2} dB");
    }
}

#[test]
fn noise_is_added_to_speech_as_it_is_to_silence() {
    let noisy = carried(json!({"noise": {"kind": "white", "snr_db": 15}}), voice());
    let added = noisy.samples.iter().zip(voice().samples).map(|(noisy, clean)| noisy - clean);
    assert!(added.eq(noise_alone(json!("white"), 0).samples.into_iter().take(16_000)));
}

#[test]
fn pauses_do_not_lower_the_speech_level() {
    let mut paused = Pcm { rate: RATE, samples: voice().samples.repeat(4) };
    paused.samples.resize(20 * 16_000, 0);
    let ratio = active_speech_level(&[&paused]).unwrap() / 4_000.0;
    assert!((20.0 * ratio.log10()).abs() < 0.4, "{ratio}");
}

#[test]
fn white_noise_rises_by_the_octave_and_pink_stays_level() {
    for (kind, rise_db) in [("white", 9.0), ("pink", 0.0)] {
        let noise = noise_alone(json!(kind), 0);
        let octave = |band| sox_level(&noise, &format!("sinc -t 20 {band}"));
        let rise = octave("2000-4000") - octave("250-500");
        assert!((rise - rise_db).abs() < 1.0, "{kind}: {rise:.2} dB");
    }
}

#[test]
fn a_phone_passes_its_band_and_little_else() {
    for hertz in [8_000, 16_000, 48_000] {
        let expected_db = [
            (100, -60.0..-35.0),
            (300, -3.5..-2.5),
            (1_001, -0.2..0.2),
            (3_001, -1.0..0.2),
            (3_400, -4.5..-0.2),
        ];
        for (pitch, gain_db) in expected_db {
            let tone = chord(hertz, &[f64::from(pitch)]);
            let out = carried(json!({"preset": "phone"}), tone.clone());
            let gain = sox_level(&out, "trim 0.1") - sox_level(&tone, "");
            assert!(gain_db.contains(&gain), "{pitch} Hz at {hertz}: {gain:.1} dB");
        }
    }
    let tone = chord(16_000, &[5_000.0]);
    let out = carried(json!({"preset": "phone"}), tone.clone());
    assert!(out.samples[1_000..].iter().all(|sample| sample.abs() < 40));
}

#[test]
fn a_phone_quantizes_as_coarsely_as_mu_law() {
    let phone = |pcm| carried(json!({"preset": "phone"}), pcm).samples;
    let tone = chord(16_000, &[997.0]);
    let louder =
        Pcm { rate: RATE, samples: tone.samples.iter().map(|sample| sample * 3).collect() };
    let tripled: Vec<i16> = phone(tone).iter().map(|sample| sample * 3).collect();
    let agreement = agreement_db(&tripled, &phone(louder));
    assert!((30.0..42.0).contains(&agreement), "{agreement:.1} dB");
}

#[test]
fn a_phone_delays_a_click_by_under_two_milliseconds_and_keeps_silence() {
    let mut click = Pcm::silence(RATE, Duration::from_secs(1));
    click.samples[1_000] = 20_000;
    let out = carried(json!({"preset": "phone"}), click).samples;
    let peak = (0..out.len()).max_by_key(|&index| out[index].abs()).unwrap();
    assert!((1_000..1_032).contains(&peak), "{peak}");
    assert!(out[..1_000].iter().chain(&out[2_000..]).all(|&sample| sample == 0));
}

#[test]
fn losses_have_the_asked_share_and_come_in_bursts_of_100_ms() {
    let mut line = try_line(json!({"packet_loss": 0.1}), rate(4_000)).unwrap();
    let lost = [(); 100_000].map(|()| {
        let mut frame = [1; 80];
        line.carry(&mut frame);
        frame == [0; 80]
    });
    let frames = lost.iter().filter(|&&lost| lost).count() as f64;
    let bursts = lost.windows(2).filter(|pair| pair == &[false, true]).count() as f64;
    assert!((frames / 100_000.0 - 0.1).abs() < 0.01, "{frames}");
    assert!((frames / bursts * 20.0 - 100.0).abs() < 7.0, "{frames} in {bursts}");
}

#[test]
fn jitter_spans_its_range_and_keeps_frames_in_order() {
    let mut line = try_line(json!({"jitter_ms": 50}), RATE).unwrap();
    let holds = [(); 2_000].map(|()| line.carry(&mut [0; 320]));
    assert!(holds.windows(2).all(|pair| pair[1] + FRAME >= pair[0]));
    let millis = holds.map(|hold| hold.as_millis());
    assert_eq!((millis.iter().min(), millis.iter().max()), (Some(&0), Some(&49)));
}

#[test]
fn the_seed_decides_and_the_default_changes_nothing() {
    assert!(noise_alone(json!("pink"), 7) == noise_alone(json!("pink"), 7));
    assert!(noise_alone(json!("pink"), 7) != noise_alone(json!("pink"), 8));
    assert!(carried(json!({}), voice()) == voice());
    assert_eq!(try_line(json!({}), RATE).unwrap().carry(&mut [0; 320]), Duration::ZERO);
}

#[test]
fn a_line_that_cannot_be_made_says_why() {
    let refusal = |settings, hertz| try_line(settings, rate(hertz)).err().unwrap().to_string();
    assert!(refusal(json!({"packet_loss": 2}), 16_000).contains("0.02 is 2%"));
    assert!(refusal(json!({"jitter_ms": 60_000}), 16_000).contains("jitter_ms"));
    assert!(refusal(json!({"preset": "phone"}), 22_050).contains("multiple of 8000"));
    let missing = json!({"noise": {"kind": {"file": "missing.wav"}, "snr_db": 5}});
    assert!(refusal(missing, 16_000).contains("missing.wav"));

    let babble = serde_json::from_value(json!({"noise": {"kind": "babble", "snr_db": 5}})).unwrap();
    assert!(matches!(
        ImpairedLine::new(&babble, RATE, &[], &[&voice()]),
        Err(LineError::SilentCaller)
    ));
    assert!(matches!(
        ImpairedLine::new(&babble, RATE, &[&voice()], &[]),
        Err(LineError::SilentNoise)
    ));
}
