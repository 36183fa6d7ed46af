use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{agreement_db, chord, rate, save, sox};
use crate::audio::{Pcm, Resampler, read};

const RATE_PAIRS: [(u32, u32); 7] = [
    (22_050, 16_000),
    (24_000, 16_000),
    (44_100, 16_000),
    (8_000, 16_000),
    (16_000, 8_000),
    (11_025, 48_000),
    (192_000, 16_000),
];

#[test]
fn a_click_keeps_its_time_even_at_the_very_end() {
    for (from, to) in RATE_PAIRS {
        let length = from as usize + 7;
        for click in [0, 1_234, length - 1] {
            let mut pcm = Pcm { rate: rate(from), samples: vec![0; length] };
            pcm.samples[click] = 20_000;
            let out = pcm.resampled(rate(to));
            assert_eq!(out.samples.len(), (length * to as usize).div_ceil(from as usize));
            let peak = (0..out.samples.len()).max_by_key(|&index| out.samples[index]).unwrap();
            let error = out.rate.duration_of(peak).abs_diff(pcm.rate.duration_of(click));
            assert!(error <= out.rate.duration_of(1), "{from} to {to}, at {click}: {error:?}");
        }
    }
}

#[test]
fn the_speech_band_agrees_with_sox() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in RATE_PAIRS {
        let pcm = chord(from, &[110.0, 997.0, 3_300.0]);
        save(&folder.path().join("in.wav"), &pcm);
        sox(folder.path(), &format!("in.wav out.wav rate {to}"));
        let theirs = read(&folder.path().join("out.wav")).unwrap().samples;
        let ours = pcm.resampled(rate(to)).samples;
        // The abrupt ends hold energy at the band's edge, where filters differ.
        let middle = to as usize / 10..to as usize * 9 / 10;
        let agreement = agreement_db(&theirs[middle.clone()], &ours[middle]);
        assert!(agreement > 70.0, "{from} to {to}: {agreement:.1} dB");
    }
}

#[test]
fn a_pitch_above_the_new_band_leaves_no_alias() {
    let out = chord(24_000, &[8_200.0]).resampled(rate(16_000));
    assert!(out.samples[1_000..15_000].iter().all(|sample| sample.abs() <= 1));
}

#[test]
fn nothing_and_the_same_rate_are_unchanged() {
    let pcm = chord(16_000, &[440.0]);
    assert_eq!(pcm.resampled(pcm.rate), pcm);
    assert!(Pcm { rate: rate(8_000), samples: vec![] }.resampled(pcm.rate).samples.is_empty());
}

proptest! {
    #![proptest_config(Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_stream_equals_the_whole_in_any_chunks_and_after_a_flush(
        (from, to) in proptest::sample::select(&RATE_PAIRS[..]),
        samples in proptest::collection::vec(any::<i16>(), 0..3_000),
        chunk in 1..1_000_usize,
    ) {
        let pcm = Pcm { rate: rate(from), samples };
        let mut resampler = Resampler::new(pcm.rate, rate(to));
        for _ in 0..2 {
            let mut streamed = Vec::new();
            pcm.samples.chunks(chunk).for_each(|piece| resampler.push(piece, &mut streamed));
            resampler.flush(&mut streamed);
            prop_assert_eq!(&streamed, &pcm.resampled(rate(to)).samples);
        }
    }
}
