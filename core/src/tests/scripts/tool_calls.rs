//! When a tool call counts as made: cancelled, repeated, or left open.

use serde_json::json;

use super::*;
use crate::outcome::FailureKind::*;
use crate::timeline::Closing;

#[test]
fn a_cancelled_call_counts_if_it_is_made_again_or_the_scenario_expects_that() {
    let cancelled = || Act::at(10).calls("f", json!({})).wait(800).ends_call_to("f", true);
    let played = one_turn(TEXT, "{event: function_call}", cancelled());
    assert_eq!(played.fails(MissingFunctionCall, "cancelled the call by itself").ended, ms(1_810));
    one_turn(
        TEXT,
        "{event: function_call}, {event: response}",
        call(cancelled().wait(500), "f").writes("Hi"),
    )
    .passes();
    let end = |name| {
        format!(
            "{{event: function_call, name: f}}, {{event: function_call_stopped, name: {name}, args: {{cancelled: true}}}}"
        )
    };
    one_turn(TEXT, &end("f"), cancelled()).passes();
    let other = cancelled().calls("g", json!({})).ends_call_to("g", true);
    assert_eq!(one_turn(TEXT, &end("g"), other).kinds()[0], MissingFunctionCall);
    let first_of_two = call(cancelled().wait(100), "g");
    one_turn(TEXT, "{event: function_call, calls: [f, g]}", first_of_two)
        .fails(MissingFunctionCall, "cancelled");
}

#[test]
fn a_call_that_the_callers_next_turn_cancels_was_still_made() {
    let turns = "[{user: A, expect: [event: function_call]}, {user: B, expect: [event: function_call_stopped]}]";
    case(TEXT, turns, [Act::at(10).calls("f", json!({})), Act::at(10).ends_call_to("f", true)])
        .play()
        .passes();
}

#[test]
fn a_vague_listed_call_gives_way_to_an_exact_one() {
    let reply = || call(Act::at(10), "f").calls("f", json!({"n": 2})).ends_call_to("f", false);
    one_turn(TEXT, "{event: function_call, calls: [f, {name: f, args: {n: 1}}]}", reply()).passes();
    one_turn(TEXT, "{event: function_call, calls: [f, f, {name: f, args: {n: 1}}]}", reply())
        .fails(MissingFunctionCall, "");
}

#[test]
fn a_tool_call_that_an_earlier_turn_left_open_holds_back_no_later_turn() {
    let turns = "[{user: A, expect: [event: response]}, {user: B, expect: [{event: response, text_excludes: sunny}]}]";
    let played = |second| {
        case(TEXT, turns, [Act::at(10).calls("job", json!({})).writes("Begun."), second]).play()
    };
    assert_eq!(played(Act::at(10).writes("Hi")).passes().ended.as_millis(), 5_040);
    played(written_weather(9_000)).fails(TextPresent, "sunny");
}

#[test]
fn a_call_that_the_bot_cancels_at_once_fails_before_another_turn_too() {
    let turns = "[{user: A, expect: [event: function_call]}, {user: B}]";
    let played = |cancelled| {
        case(
            TEXT,
            turns,
            [Act::at(10).calls("f", json!({})).wait(800).ends_call_to("f", cancelled)],
        )
        .play()
    };
    played(true).fails(MissingFunctionCall, "cancelled");
    assert_eq!(played(false).passes().sent_at(1), 810);
}

#[test]
fn a_bot_that_is_expected_to_hang_up_may_cancel_its_call_as_it_goes() {
    let leaving = |pause, how| {
        Act::at(10)
            .calls("end", json!({}))
            .wait(50)
            .ends_call_to("end", true)
            .wait(pause)
            .closes(how)
    };
    let expect = "{event: function_call}, {event: bot_ended}";
    one_turn(TEXT, expect, leaving(300, Closing::HungUp)).passes();
    assert_eq!(
        one_turn(TEXT, expect, leaving(3_000, Closing::HungUp)).kinds(),
        [MissingFunctionCall]
    );
    assert!(
        !one_turn(TEXT, "{event: function_call}", leaving(300, Closing::HungUp)).outcome.passed()
    );
}
