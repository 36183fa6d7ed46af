//! A saved call under edited checks.

use super::*;
use crate::outcome::FailureKind::{Error, JudgeNo, TextMismatch, TextPresent, Timeout};

fn turns(first: &str, second: &str) -> String {
    format!("[{{user: A, expect: [{first}]}}, {{user: B, expect: [{second}]}}]")
}

fn replayed_with(turns_now: &str) -> Vec<FailureKind> {
    let replies = ["Berlin.", "Tokyo."].map(|text| Act::at(1_500).says(text, 500));
    let played = case(AUDIO, &turns("{event: response}", "{event: response}"), replies).play();
    kinds(&replay(&scenario(AUDIO, turns_now), &played.timeline))
}

#[test]
fn an_edited_check_is_decided_on_the_reply_that_was_saved() {
    let reply = |check: &str| format!("{{event: response, {check}}}");
    assert_eq!(
        replayed_with(&turns(&reply("text_contains: Berlin"), &reply("eval: says Tokyo"))),
        []
    );
    assert_eq!(
        replayed_with(&turns(&reply("text_excludes: Tokyo"), &reply("text_excludes: Tokyo"))),
        [TextPresent]
    );
    assert_eq!(replayed_with(&turns(&reply("eval: says Madrid"), "")), [JudgeNo]);
    assert_eq!(replayed_with(&turns("", &reply("within_ms: 1000"))), [Timeout]);
}

#[test]
fn the_next_turns_reply_meets_no_check_of_this_one() {
    assert_eq!(
        replayed_with(&turns("{event: response, text_contains: Tokyo}", "")),
        [TextMismatch]
    );
}

#[test]
fn what_the_saved_call_lacks_cannot_be_decided() {
    assert_eq!(replayed_with(&turns("{event: image, absent: true, within_ms: 9000}", "")), [Error]);
    assert_eq!(replayed_with(&turns("", "{event: function_call}")), [Error]);
    assert_eq!(replayed_with("[{user: A}, {user: B}, {user: C}]"), [Error]);
    assert_eq!(replayed_with("[{user: Other words}]"), [Error]);
    assert_eq!(replayed_with("[{expect: [{event: response}]}]"), [Error]);
}

#[test]
fn a_new_prohibition_is_undecided_if_the_saved_caller_cut_the_reply_off() {
    let replayed = |first: Act, check: &str| {
        let played = case(TEXT, &turns("{event: response}", ""), [first]).play();
        kinds(&replay(&scenario(TEXT, &turns(check, "")), &played.timeline))
    };
    let excludes = "{event: response, text_excludes: sunny}";
    assert_eq!(replayed(written_weather(3_000), excludes), [Error]);
    assert_eq!(replayed(Act::at(10).writes("Hi"), excludes), []);
    let no_call = "{event: function_call, absent: true, within_ms: 9000}";
    assert_eq!(replayed(Act::at(10).writes("Hi"), no_call), [Error]);
    assert_eq!(replayed(written_weather(3_000), no_call), [FailureKind::UnexpectedEvent]);
}
