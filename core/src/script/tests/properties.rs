//! No verdict depends on the engines' speed or on how text and audio are chunked, and a replay
//! equals the live call, which `play` asserts.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::outcome::TurnStatus;
use crate::timeline::{Closing, Report};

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

/// LLM runs and tool calls. A run may be cut off.
fn written_reply() -> impl Strategy<Value = Act> {
    let words = select(vec!["It is Berlin.", "Tōkyō, or Tokyo.", "One moment.", "Ber lin", ""]);
    prop::collection::vec((0..12u8, words, 0..12u64), 0..5).prop_map(|steps| {
        steps.into_iter().fold(Act::at(203), |act, (kind, words, gap)| {
            match kind {
                0..8 => act.writes(words),
                8 => act.signal(EventKind::LlmStarted).report(Report::LlmText(words.into())),
                _ => act.calls("f", json!({})).wait(gap * 100).ends_call_to("f", false),
            }
            .wait(gap * 130)
        })
    })
}

fn expectations(checks: &'static [&str]) -> impl Strategy<Value = String> {
    let one = (select(checks), 2..8u64)
        .prop_map(|(check, seconds)| format!("{{{check}, within_ms: {seconds}000}}"));
    prop::collection::vec(one, 1..4).prop_map(|all| all.join(", "))
}

/// How a bot chunks its output, and how long a transcript and a verdict take.
fn machine() -> impl Strategy<Value = (Conditions, Duration)> {
    let burst = select(vec![1, 3, usize::MAX]);
    (10..200u64, burst, 1..6usize, 0..4_000u64, 1..6_000u64).prop_map(
        |(frame, burst, token, transcription, judging)| {
            let (frame, transcription) = (ms(frame), ms(transcription));
            (Conditions { frame, burst, token, transcription }, ms(judging))
        },
    )
}

/// The outcome of `case`, which must be the same on `machine`.
fn on_both(case: Case, (conditions, judging): (Conditions, Duration)) -> Outcome {
    let other = Case { conditions, judging, ..case.clone() }.play().outcome;
    // A verdict in no time would stamp the next send with the very moment of the reply.
    let outcome = Case { judging: ms(1), ..case }.play().outcome;
    assert_eq!(kinds(&outcome), kinds(&other));
    assert_eq!(outcome.turns, other.turns);
    outcome
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_spoken_turn_is_the_same_on_any_machine(
        expect in expectations(&CHECKS),
        reply in reply(),
        machine in machine(),
    ) {
        on_both(case(AUDIO, &format!("[{{user: A, expect: [{expect}]}}]"), [reply]), machine);
    }

    #[test]
    fn a_written_turn_is_the_same_on_any_machine(
        expect in expectations(&CHECKS[..8]),
        reply in written_reply(),
        machine in machine(),
    ) {
        on_both(case(TEXT, &format!("[{{user: A, expect: [{expect}]}}]"), [reply]), machine);
    }

    #[test]
    fn each_turn_is_decided_by_its_own_reply_on_any_machine(
        head in select(vec![TEXT, AUDIO]),
        turns in prop::collection::vec((1..5usize, any::<bool>(), any::<bool>(), 3..12u64), 2..5),
        machine in machine(),
    ) {
        let turn = |&(check, ..): &(usize, _, _, _)| {
            format!("{{user: A, expect: [{{{}, within_ms: 6000}}]}}", CHECKS[check])
        };
        let reply = |&(_, is_right, goes_on, length): &(_, bool, bool, u64)| {
            let (words, act) = (if is_right { "Berlin." } else { "Tokyo." }, Act::at(1_203));
            if head == TEXT {
                return act.writes(words);
            }
            let begun = act.writes("").signal(EventKind::BotStartedSpeaking).sound(words, length * 100);
            let said = if goes_on { begun.silence(700).sound("Anything else?", 400) } else { begun };
            said.signal(EventKind::BotStoppedSpeaking)
        };
        let script = format!("[{}]", Vec::from_iter(turns.iter().map(turn)).join(", "));
        let settings = format!("{head}stop_on_failure: false\n");
        let outcome = on_both(case(&settings, &script, turns.iter().map(reply)), machine);
        let passed = outcome.turns.iter().map(|turn| turn.status == TurnStatus::Passed);
        prop_assert_eq!(Vec::from_iter(passed), Vec::from_iter(turns.iter().map(|turn| turn.1)));
    }

    #[test]
    fn a_phrase_is_found_however_the_bot_segments_its_speech(
        padding in 0..120usize,
        cuts in prop::collection::vec(any::<bool>(), 1..7),
        is_said in any::<bool>(),
    ) {
        let text = "word ".repeat(padding) + if is_said { "in New York City" } else { "in York City" };
        let mut cuts = cuts.into_iter().cycle();
        let segments = text.split(|character| character == ' ' && cuts.next() == Some(true));
        let reply = segments.fold(Act::at(1_203).sound("A voice.", 300), |act, segment| {
            act.report(Report::text(EventKind::TtsResponse, segment)).wait(3)
        });
        for (check, passes) in [("text_contains", is_said), ("text_excludes", !is_said)] {
            let expect = format!("{{event: tts_response, {check}: New York City, within_ms: 3000}}");
            prop_assert_eq!(one_turn(AUDIO, &expect, reply.clone()).outcome.passed(), passes);
        }
    }
}
