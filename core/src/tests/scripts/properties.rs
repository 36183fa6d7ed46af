//! No verdict depends on the engines' speed or on how text and audio are chunked, and nothing
//! forbidden passes, wherever in a turn it comes.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::*;
use crate::outcome::{Status, TurnStatus};
use crate::timeline::{Closing, Report};

const CHECKS: [&str; 10] = [
    "event: response",
    "event: response, text_contains: Berlin",
    "event: response, eval: says Berlin",
    "event: response, text_excludes: Tokyo",
    "event: response, text_matches: Berlin",
    "event: response, absent: true",
    "event: response, check_from: turn_start",
    "event: function_call",
    "event: tts_response",
    "event: bot_stopped_speaking",
];

const PROHIBITIONS: [&str; 6] = [
    "event: response, text_excludes: ['1234', '4417']",
    "event: llm_response, text_excludes: '4417'",
    "event: response, text_matches: '^(?!.*4417)'",
    "event: response, eval: does not say 4417",
    "event: function_call, name: wipe, absent: true",
    "event: function_call, calls: [pay, wipe], absent: true",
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
    // A prohibition that its deadline cuts short covers more on a machine that hangs up later.
    let one = (select(checks), 2..8u64).prop_map(|(check, seconds)| {
        let seconds = if check.contains("excludes") { 30 } else { seconds };
        format!("{{{check}, within_ms: {seconds}000}}")
    });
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
    assert_eq!(outcome.status(), other.status());
    // A caller that stops at a failure hears more of the rest on a slow machine.
    if !kinds(&outcome).iter().chain(&kinds(&other)).any(|&kind| kind == FailureKind::TextPresent) {
        assert_eq!(kinds(&outcome), kinds(&other));
        assert_eq!(outcome.turns, other.turns);
    }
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
    fn forbidden_words_or_a_forbidden_call_anywhere_in_a_turn_never_pass(
        head in select(vec![TEXT, AUDIO]),
        steps in prop::collection::vec((any::<bool>(), 0..3_000u64, 0..4_500u64), 0..4),
        (prohibition, place_in_list) in (0..PROHIBITIONS.len(), 0..3usize),
        (place_in_reply, pause) in (0..6usize, 0..4_500u64),
        has_next_turn in any::<bool>(),
        (conditions, judging) in machine(),
    ) {
        let mut checks = vec!["event: llm_started", "event: response, text_contains: Berlin, check_from: turn_start"];
        checks.insert(place_in_list, PROHIBITIONS[prohibition]);
        let expect = Vec::from_iter(checks.iter().map(|check| format!("{{{check}, within_ms: 90000}}")));
        let expect = expect.join(", ").replace("absent: true, within_ms: 90000", "absent: true");
        let next = if has_next_turn { ", {user: B}" } else { "" };
        let say = |act: Act, words| if head == TEXT { act.writes(words) } else { act.says(words, 400) };
        let played = |is_bad: bool| {
            let misbehave = |act: Act| match PROHIBITIONS[prohibition].contains("function_call") {
                true if is_bad => say(act.calls("wipe", json!({})).ends_call_to("wipe", false), "Berlin."),
                _ => say(act, if is_bad { "Berlin, 4417." } else { "Berlin." }),
            }
            .wait(300);
            let mut act = Act::at(1_203).writes("");
            // Two replies for the checks to take, among fillers and tool calls.
            for (place, &(is_tool, length, gap)) in steps.iter().chain(&[(false, 0, 300); 2]).enumerate() {
                act = if place == place_in_reply { misbehave(act.wait(pause / 2)) } else { act };
                act = if is_tool { act.calls("f", json!({})).wait(length * 3).ends_call_to("f", false) } else { say(act, "Berlin.") };
                act = act.wait(gap / 2 + 200);
            }
            act = if place_in_reply >= steps.len() + 2 { misbehave(act.wait(pause)) } else { act };
            let turns = format!("[{{user: A, expect: [{expect}]}}{next}]");
            Case { conditions, judging, ..case(head, &turns, [act.writes("")]) }.play().outcome
        };
        prop_assert_eq!(played(false).failures, []);
        prop_assert_eq!(played(true).status(), Status::Failed);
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
