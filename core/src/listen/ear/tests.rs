use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::audio::SampleRate;

const RATE: SampleRate = SampleRate::WIDEBAND;
const SAMPLE: Duration = Duration::from_nanos(62_500);
const LOUD: i16 = 5000;

/// Runs of one level, each some milliseconds long.
fn signal(runs: &[(i16, u64)]) -> Pcm {
    let samples = runs.iter().flat_map(|&(level, length)| vec![level; RATE.samples_in(ms(length))]);
    Pcm { rate: RATE, samples: samples.collect() }
}

fn sounds(ear: &mut Ear) -> Vec<(Duration, Sound)> {
    let heard = ear.listen(ms(1_000_000)).into_iter();
    heard
        .filter_map(
            |heard| if let Heard::Sound(at, sound) = heard { Some((at, sound)) } else { None },
        )
        .collect()
}

fn pieces(sounds: &[(Duration, Sound)]) -> Vec<(Duration, Duration)> {
    let spans = sounds.iter().filter_map(|(_, sound)| match sound {
        Sound::Piece { onset, end } => Some((*onset, *end + SAMPLE)),
        _ => None,
    });
    spans.collect()
}

#[test]
fn the_onset_is_the_first_audible_sample() {
    let mut ear = Ear::default();
    ear.audio(ms(50), signal(&[]));
    ear.audio(ms(100), signal(&[(0, 300), (327, 5), (-328, 400)]));
    let end = ms(805) - SAMPLE;
    let expected = [
        (ms(100), Sound::Queued),
        (ms(405), Sound::Began { first_sample: ms(100), arrived: ms(100) }),
        (ms(405), Sound::Voice { onset: ms(405) }),
        (end + ms(500), Sound::Piece { onset: ms(405), end }),
        (end + ms(1000), Sound::Ended { stalled: Duration::ZERO }),
        (end + ms(1000), Sound::Drained),
    ];
    assert_eq!(sounds(&mut ear), expected);
}

#[test]
fn silence_is_never_a_piece() {
    let mut ear = Ear::default();
    ear.audio(ms(0), signal(&[(100, 10_000)]));
    assert_eq!(sounds(&mut ear), []);

    ear = Ear::default();
    ear.audio(ms(0), signal(&[(0, 5_000), (LOUD, 400), (0, 10_000)]));
    let heard = ear.listen(ms(20_000)).into_iter();
    let lengths: Vec<_> = heard
        .filter_map(
            |one| if let Heard::PieceAudio(pcm) = one { Some(pcm.duration()) } else { None },
        )
        .collect();
    assert_eq!(lengths, [LEAD_IN + ms(400) + LONGEST_PAUSE_IN_PIECE]);
}

#[test]
fn a_quiet_bots_soft_words_stay_in_its_piece_but_hiss_does_not() {
    let piece_of = |loud, soft, floor| {
        let mut ear = Ear::default();
        ear.audio(ms(0), signal(&[(floor, 100), (loud, 300), (soft, 1_500), (floor, 3_000)]));
        pieces(&sounds(&mut ear))
    };
    assert_eq!(piece_of(800, 150, 10), [(ms(100), ms(1_900))]);
    assert_eq!(piece_of(800, 150, 100), [(ms(100), ms(400))]);
    assert_eq!(piece_of(LOUD, 300, 0), [(ms(100), ms(400))]);
}

#[test]
fn an_interruption_drops_what_has_not_played() {
    let mut ear = Ear::default();
    ear.audio(ms(0), signal(&[(LOUD, 5_000)]));
    ear.interrupt(ms(1_200));
    let heard = ear.listen(ms(9_000));
    assert!(heard.contains(&Heard::Played(ms(0), signal(&[(LOUD, 1_200)]))));
    let over = ms(1_200) - SAMPLE + GAP_AFTER_STOP;
    assert!(
        heard.contains(&Heard::Sound(over, Sound::Piece { onset: ms(0), end: ms(1_200) - SAMPLE }))
    );
    assert_eq!(heard.last(), Some(&Heard::Sound(over, Sound::Drained)));
}

#[test]
fn a_burst_is_one_stretch_although_its_stop_comes_at_once() {
    let mut ear = Ear::default();
    ear.bot_started(ms(0));
    ear.audio(ms(0), signal(&[(LOUD, 2_000), (0, 1_500), (LOUD, 500)]));
    ear.bot_stopped(ms(1));
    let sounds = sounds(&mut ear);
    assert_eq!(pieces(&sounds), [(ms(0), ms(2_000)), (ms(3_500), ms(4_000))]);
    assert_eq!(sounds.iter().filter(|sound| matches!(sound.1, Sound::Ended { .. })).count(), 1);
}

#[test]
fn only_underruns_inside_a_stretch_are_stalls() {
    let mut ear = Ear::default();
    ear.audio(ms(1_000), signal(&[(LOUD, 100)]));
    ear.audio(ms(1_350), signal(&[(LOUD, 100)]));
    ear.audio(ms(1_600), signal(&[(0, 100)]));
    assert!(sounds(&mut ear).iter().any(|sound| sound.1 == Sound::Ended { stalled: ms(250) }));
}

#[test]
fn unbroken_speech_is_cut_to_fit_whisper() {
    let mut ear = Ear::default();
    ear.audio(ms(0), signal(&[(LOUD, 70_000)]));
    let pieces = pieces(&sounds(&mut ear));
    assert_eq!(pieces, [(ms(0), ms(28_000)), (ms(28_000), ms(56_000)), (ms(56_000), ms(70_000))]);
}

#[test]
fn a_new_rate_within_a_piece_keeps_its_length() {
    let mut ear = Ear::default();
    ear.audio(ms(0), signal(&[(LOUD, 500)]));
    let rate = SampleRate::new(8_000).unwrap();
    ear.audio(ms(0), Pcm { rate, samples: vec![LOUD; 4_000] });
    let piece = ear
        .listen(ms(5_000))
        .into_iter()
        .find_map(|one| if let Heard::PieceAudio(pcm) = one { Some(pcm) } else { None });
    assert_eq!(piece.map(|pcm| pcm.duration()), Some(ms(1_000)));
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn paced_and_burst_audio_are_heard_alike(
        runs in prop::collection::vec((prop::sample::select(vec![0, LOUD]), 1..1_700u64), 1..8),
        frame in 50..3_000usize,
    ) {
        let (whole, mut burst, mut paced) = (signal(&runs), Ear::default(), Ear::default());
        burst.audio(ms(0), whole.clone());
        for (number, samples) in whole.samples.chunks(frame).enumerate() {
            paced.audio(RATE.duration_of(number * frame), Pcm { rate: RATE, samples: samples.to_vec() });
        }
        prop_assert_eq!(pieces(&sounds(&mut paced)), pieces(&sounds(&mut burst)));
    }
}
