use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const TOLERANCE: Tolerance = Tolerance::Milliseconds(100.0);

fn runs([passed, failed, errors]: [usize; 3], waits: &[f64]) -> Runs {
    let waits = Vec::from_iter(waits.iter().map(|&ms| (ms, 0.0)));
    let tally = Tally { passed, failed, errors, ..Tally::default() };
    Runs { tally, waits: [((1, "voice_to_voice_ms"), waits)].into(), ..Runs::default() }
}

/// The names of the lists that are not empty.
fn lists(old: Option<Runs>, new: Option<Runs>) -> String {
    let side = |bot: &str, own: Option<Runs>| {
        let named = [("a", own), ("steady", Some(runs([1, 0, 0], &[])))].into_iter();
        let runs = named.filter_map(|(name, runs)| Some(((bot.into(), name.into()), runs?)));
        Side { runs: runs.collect(), is_whole: true, shard: None }
    };
    let all =
        serde_json::json!(Comparison::of(side("ws://a", old), side("ws://b", new), TOLERANCE));
    let filled = all.as_object().unwrap().iter().filter(|(_, list)| !list[0].is_null());
    Vec::from_iter(filled.map(|(name, _)| name.as_str())).join(" ")
}

#[test]
fn each_scenario_is_in_the_list_that_its_counts_prove() {
    for (old, new, expected) in [
        (Some([1, 0, 0]), Some([0, 1, 0]), "newly_failed"),
        (Some([10, 0, 0]), Some([3, 7, 0]), "newly_failed"),
        (Some([5, 0, 0]), Some([1, 4, 0]), "newly_failed"),
        (Some([10, 0, 0]), Some([1, 1, 8]), "undecided"),
        (Some([1, 0, 0]), Some([0, 0, 0]), "undecided"),
        (None, Some([0, 1, 0]), "newly_failed"),
        (Some([0, 0, 1]), Some([0, 1, 0]), "newly_failed"),
        (Some([5, 0, 0]), Some([4, 1, 0]), "flaky"),
        (Some([2, 3, 0]), Some([5, 0, 0]), "flaky"),
        (Some([0, 2, 0]), Some([2, 0, 0]), "fixed"),
        (Some([0, 2, 0]), Some([0, 2, 0]), "still_failing"),
        (Some([1, 0, 0]), Some([0, 0, 1]), "undecided"),
        (Some([1, 0, 0]), None, "gone"),
        (None, Some([1, 0, 0]), "added"),
        (Some([3, 0, 0]), Some([1, 0, 0]), ""),
    ] {
        let [before, now] = [old, new].map(|counts| counts.map(|counts| runs(counts, &[])));
        assert_eq!(lists(before, now), expected, "{old:?} to {new:?}");
    }
    let [old, new] = [[5, 0, 0], [1, 4, 0]].map(|counts| runs(counts, &[]).tally);
    assert!((chance_of_so_many_failures(old, new) - 5.0 / 210.0).abs() < 1e-9);
}

#[test]
fn a_rise_is_told_from_noise_at_any_number_of_repeats() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (repeats, rise) in [(1, 800.0), (3, 400.0), (10, 250.0)] {
        let mut side = |ms: f64| {
            let waits =
                Vec::from_iter((0..repeats).map(|_| ms + random.random_range(-100.0..100.0)));
            Some(runs([repeats, 0, 0], &waits))
        };
        for _ in 0..10 {
            assert_eq!(lists(side(800.0), side(800.0)), "");
            assert_eq!(lists(side(800.0), side(800.0 + rise)), "slower");
        }
    }
}
