//! What an outcome says beside its verdict: where, what was expected, and what was heard.

use serde_json::json;

use super::*;
use crate::outcome::Failure;
use crate::outcome::FailureKind::*;
use crate::scenario::EventKind::{Image, Metrics};

/// The first failure's turn, expectation, line in its file, and what was expected and heard.
fn account(played: &Played) -> String {
    let Failure { turn_index, expectation_index, location, expected, heard, .. } =
        &played.outcome.failures[0];
    let line = location.as_ref().map(|place| place.line);
    json!([turn_index, expectation_index, line, expected, heard]).to_string()
}

#[test]
fn a_failure_says_where_its_check_stands_and_sets_expected_beside_heard() {
    let reply = || {
        Act::at(10)
            .calls("f", json!({"n": 1}))
            .ends_call_to("f", false)
            .writes("One moment.")
            .writes("Rome.")
    };
    for (check, expected) in [
        ("event: response, text_contains: Oslo", r#""Oslo","One moment. Rome.""#),
        ("event: response, text_excludes: Rome", r#""no \"Rome\"","One moment. Rome.""#),
        ("event: response, text_matches: ^(?!.*Rome)", r#""^(?!.*Rome)","One moment. Rome.""#),
        (
            "event: response, eval: does not say Rome.",
            r#""does not say Rome.","One moment. Rome.""#,
        ),
        ("event: function_call, name: g", r#""g({})","f({\"n\":1})""#),
        ("event: function_call, eval: Oslo", r#""Oslo","f({\"n\":1})""#),
        ("event: function_call, absent: true", r#"null,"f({\"n\":1})""#),
        ("event: response, absent: true", r#"null,"One moment.""#),
    ] {
        let played =
            case(TEXT, &format!("[{{user: A, expect: [\n  {{{check}}}]}}]"), [reply()]).play();
        assert_eq!(account(&played), format!("[0,0,3,{expected}]"), "{check}");
    }
    let budgeted = |budget: &str| {
        let turns = format!("[{{user: A, budgets:\n  {{{budget}}}}}]");
        account(&case(AUDIO, &turns, [Act::at(1_490).says("Hi", 500)]).play())
    };
    assert_eq!(budgeted("voice_to_voice_ms: 100"), r#"[0,null,5,"at most 100 ms","500 ms"]"#);
    assert_eq!(budgeted("answer_ms: 100"), "[0,null,5,null,null]");
}

#[test]
fn a_judges_reason_goes_to_the_failure_that_rests_on_it() {
    let expect = "{event: image, absent: true, within_ms: 50}, {event: response, eval: says Oslo}, {event: response, eval: says Oslo}";
    let head = "stop_on_failure: false\n";
    let reply = Act::at(10).signal(Image).wait(100).writes("Rome.").wait(2_000).writes("Bern.");
    let played = one_turn(head, expect, reply);
    assert_eq!(played.kinds(), [UnexpectedEvent, JudgeNo, JudgeNo]);
    let reasons =
        played.outcome.failures.iter().map(|it| it.reason.matches("it is not so").count());
    assert_eq!(Vec::from_iter(reasons), [0, 1, 1]);
}

#[test]
fn an_outcome_lists_the_events_and_logs_the_call() {
    let outcome =
        one_turn(TEXT, "{event: response}", Act::at(10).signal(Metrics).writes("Hi")).outcome;
    let seen = Vec::from_iter(outcome.events_seen.iter().map(|event| event["type"].clone()));
    assert_eq!(seen, ["bot_interrupted", "llm_started", "llm_response"]);
    assert_eq!(outcome.debug_log[1], "   0.000  caller: turn 0: Hello");
}

#[test]
fn an_undecided_check_says_what_the_call_lacks() {
    let spoken = case(
        AUDIO,
        "[{user: A, expect: [event: llm_started]}]",
        [Act::at(1_500).says("Rome.", 500)],
    )
    .play();
    for (check, lack) in
        [("event: response", "no transcript"), ("event: image", "goes on, or ends")]
    {
        let edited =
            scenario(AUDIO, &format!("[{{user: A, expect: [event: llm_started, {check}]}}]"));
        let failure = replay(&edited, &spoken.timeline).failures.remove(0);
        assert_eq!((failure.kind, failure.expectation_index), (Error, Some(1)));
        assert!(failure.reason.contains(lack), "{}", failure.reason);
    }
}

#[test]
fn a_demand_is_told_as_it_is_decided_and_a_prohibition_once_it_has_had_its_time() {
    let turns = "[{user: A, expect: [event: llm_started, {event: response, text_excludes: x}]},
        {user: B, expect: [{event: response, text_excludes: x}]}]";
    let played = case(TEXT, turns, [Act::at(10).writes("a"), Act::at(10).writes("x")]).play();
    let news = [
        "0 turn 0",
        "10 llm_started true",
        "5020 llm_response true",
        "5020 turn 1",
        "5040 llm_response false",
        "5040 text_present",
    ];
    assert_eq!(played.news, news);
    assert_eq!(played.outcome.turns[1].duration_ms, 20);
}
