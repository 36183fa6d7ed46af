//! No verdict depends on the engines' speed or on how audio is chunked, and a replay equals the
//! live call, which `play` asserts.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::timeline::Closing;

const CHECKS: [&str; 10] = [
    "event: response",
    "event: response, text_contains: Berlin",
    "event: response, eval: Berlin",
    "event: response, text_excludes: Tokyo",
    "event: response, text_matches: Berlin",
    "event: response, absent: true",
    "event: response, check_from: turn_start",
    "event: function_call",
    "event: tts_response",
    "event: bot_stopped_speaking",
];

/// Odd times, so that no event falls on a deadline.
fn reply() -> impl Strategy<Value = Act> {
    let words = select(vec!["Berlin.", "Tokyo.", "One moment.", ""]);
    prop::collection::vec((0..12u8, words, 1..12u64, 0..12u64), 0..4).prop_map(|steps| {
        let (mut act, last) = (Act::at(1_203), steps.len().saturating_sub(1));
        for (index, (kind, words, length, gap)) in steps.into_iter().enumerate() {
            act = match kind {
                0..6 => act.says(words, length * 100),
                6..9 => act.sound(words, length * 100),
                11 if index == last => act.closes(Closing::HungUp),
                _ => act.calls("f", json!({})).wait(length * 100).ends_call_to("f", false),
            }
            .wait(gap * 130);
        }
        act
    })
}

fn expectations() -> impl Strategy<Value = String> {
    let one = (select(CHECKS.to_vec()), 2..8u64)
        .prop_map(|(check, seconds)| format!("{{{check}, within_ms: {seconds}000}}"));
    prop::collection::vec(one, 1..4).prop_map(|all| all.join(", "))
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_outcome_is_the_same_on_any_machine(
        expect in expectations(),
        reply in reply(),
        frame in 10..200u64,
        transcription in 0..4_000u64,
        judging in 0..6_000u64,
    ) {
        let quick = case(AUDIO, &format!("[{{user: A, expect: [{expect}]}}]"), [reply]);
        let conditions = Conditions { frame: ms(frame), transcription: ms(transcription) };
        let slow = Case { conditions, judging: ms(judging), ..quick.clone() };
        let (quick, slow) = (quick.play().outcome, slow.play().outcome);
        prop_assert_eq!(kinds(&quick), kinds(&slow));
        prop_assert_eq!(quick.turns, slow.turns);
    }
}
