//! Where a prohibition begins and ends, and how long the caller gives it.

use serde_json::json;

use super::*;
use crate::outcome::FailureKind::*;
use crate::scenario::EventKind::{BotStartedSpeaking, BotStoppedSpeaking, TtsResponse};
use crate::timeline::{Report, ToolCall};

#[test]
fn only_a_prohibition_costs_time_and_never_more_than_the_turns_deadline() {
    let ended = |check: &str| {
        one_turn(TEXT, &format!("{{event: response, {check}}}"), Act::at(10).writes("Berlin"))
            .passes()
            .ended
    };
    for demand in
        ["text_contains: Berlin", "text_matches: ^Ber", "eval: says Berlin", "within_ms: 9000"]
    {
        assert_eq!(ended(demand), ms(20), "{demand}");
    }
    for prohibition in ["text_excludes: Rome", "text_matches: lin$", "eval: does not say Rome"] {
        assert_eq!(ended(prohibition), ms(5_020), "{prohibition}");
        assert_eq!(ended(&format!("{prohibition}, within_ms: 2000")), ms(2_000), "{prohibition}");
    }
}

#[test]
fn the_quiet_counts_from_the_reply_that_is_owed() {
    let expect = "{event: function_call, name: wipe, absent: true}";
    let late = || Act::at(8_000).writes("One moment.").wait(4_900);
    one_turn(TEXT, expect, call(late(), "wipe")).fails(UnexpectedEvent, "wipe");
    one_turn(TEXT, expect, call(late(), "find")).passes();
    assert_eq!(one_turn(TEXT, expect, Act::default()).passes().ended, ms(20_000));
    assert_eq!(
        one_turn(TEXT, expect, call(Act::at(10), "wipe")).fails(UnexpectedEvent, "wipe").ended,
        ms(10)
    );
}

#[test]
fn an_absent_calls_own_deadline_is_waited_out_even_before_a_timed_send() {
    let turns = "[{user: A, expect: [event: response, {event: function_call, absent: true, within_ms: 9000}]},
        {user: B, send_after: {delay_ms: 100}}]";
    let reply = || Act::at(10).writes("Hi");
    assert_eq!(case(TEXT, turns, [reply()]).play().passes().sent_at(1), 9_000);
    case(TEXT, turns, [call(reply().wait(8_000), "f")]).play().fails(UnexpectedEvent, "f(");
}

#[test]
fn a_forbidden_call_goes_by_its_name_and_arguments() {
    let forbidding = |keys: &str, reply| {
        one_turn(TEXT, &format!("{{event: function_call, absent: true, {keys}}}"), reply)
    };
    let reply = || call(Act::at(10), "pay").writes("Done.");
    forbidding("name: pay, args: {n: 1}", reply()).fails(UnexpectedEvent, "pay");
    forbidding("name: pay, args: {n: 2}", reply()).passes();
    forbidding("calls: [wipe, pay]", reply()).fails(UnexpectedEvent, "pay");
    let nameless = Act::at(10).report(Report::ToolCalled(ToolCall::default()));
    forbidding("name: pay", nameless).fails(Error, "did not say enough");
    let no_arguments = Act::at(10).calls("pay", json!({}));
    forbidding("name: pay, args: {n: 1}", no_arguments.clone()).fails(Error, "did not say enough");
    forbidding("name: wipe, args: {n: 1}", no_arguments).passes();
    let only_its_end = || Act::at(10).ends_call_to("pay", true).writes("No.");
    forbidding("name: pay", only_its_end()).fails(UnexpectedEvent, "pay");
    forbidding("name: wipe", only_its_end()).passes();
}

#[test]
fn a_call_that_a_later_listening_turn_claims_is_exempt_and_a_second_is_not() {
    let turns = "[{user: A, expect: [event: response, {event: function_call, absent: true}]},
        {expect: [{event: function_call, name: pay}]}]";
    let once = || call(Act::at(10).writes("Hi").wait(500), "pay");
    case(TEXT, turns, [once()]).play().passes();
    case(TEXT, turns, [call(once().wait(3_000), "pay")]).play().fails(UnexpectedEvent, "pay");
}

#[test]
fn a_criterion_runs_on_through_a_listening_turn_unless_that_has_one_of_its_own() {
    let turns = |first: &str, second: &str| {
        format!(
            "[{{user: A, expect: [{{event: response, {first}}}]}}, {{expect: [{{event: response, {second}}}]}}]"
        )
    };
    for head in [TEXT, AUDIO] {
        let say =
            |act: Act, words| if head == TEXT { act.writes(words) } else { act.says(words, 500) };
        let played = |first, second| {
            case(
                head,
                &turns(first, second),
                [say(say(Act::at(1_500), "On it.").wait(2_000), "It is done.")],
            )
            .play()
        };
        played("eval: does not say done", "eval: says done").passes();
        played("text_matches: ^On it.$", "text_matches: done").passes();
        played("eval: does not say done", "text_contains: is").fails(JudgeNo, "On it. It is done.");
        played("text_excludes: done", "eval: says done").fails(TextPresent, "done");
    }
}

#[test]
fn check_from_previous_leaves_out_what_came_before() {
    let expect = |check: &str| {
        format!("{{event: response, text_contains: code}}, {{{check}, check_from: previous}}")
    };
    for head in [TEXT, AUDIO] {
        let say = |act: Act, words| {
            if head == TEXT { act.writes(words) } else { act.says(words, 500) }.wait(1_200)
        };
        let reply =
            |last| say(say(say(call(Act::at(1_500), "f"), "The code is 4417."), "Fine."), last);
        for check in
            ["event: response, text_excludes: '4417'", "event: response, eval: does not say 4417"]
        {
            one_turn(head, &expect(check), reply("Bye.")).passes();
            assert!(!one_turn(head, &expect(check), reply("Yes, 4417.")).outcome.passed());
        }
        let no_call = expect("event: function_call, absent: true");
        one_turn(head, &no_call, reply("Bye.")).passes();
        one_turn(head, &no_call, call(reply("Bye."), "f")).fails(UnexpectedEvent, "f(");
    }
}

#[test]
fn a_turns_prohibition_covers_neither_the_turn_before_nor_the_next() {
    let turns = "[{user: A, expect: [event: response]},
        {user: B, expect: [{event: response, text_excludes: Rome}, {event: function_call, absent: true}]},
        {user: C, expect: [event: function_call, event: response]}]";
    for head in [TEXT, AUDIO] {
        let say =
            |act: Act, words| if head == TEXT { act.writes(words) } else { act.says(words, 500) };
        let rome = || say(call(Act::at(1_500), "f"), "Rome.");
        case(head, turns, [rome(), say(Act::at(1_500), "Oslo."), rome()]).play().passes();
    }
}

#[test]
fn speech_that_a_barge_in_talked_over_belongs_to_the_turn_before() {
    let turns = |first: &str, second: &str| {
        format!(
            "[{{user: Story, expect: [event: bot_started_speaking{first}]}},
              {{user: Stop, send_after: {{event: bot_started_speaking, delay_ms: 2000}},
                expect: [{{event: response, text_contains: Tokyo{second}}}]}}]"
        )
    };
    // The second sentence begins after the caller has, and before the bot has noticed.
    let story = || {
        let first = Act::at(1_500)
            .writes("Once. Paris.")
            .report(Report::TtsStarted)
            .signal(BotStartedSpeaking)
            .sound("Once.", 600);
        let first =
            first.report(Report::text(TtsResponse, "Once.")).signal(BotStoppedSpeaking).wait(1_500);
        first
            .signal(BotStartedSpeaking)
            .report(Report::text(TtsResponse, "Paris."))
            .sound("Paris.", 900)
    };
    let answer = |words| Act::at(1_500).says(words, 500);
    let later = turns("", ", text_excludes: Paris");
    case(AUDIO, &later, [story(), answer("Tokyo.")]).play().passes();
    case(AUDIO, &later, [story(), answer("Tokyo.").wait(900).says("Paris.", 500)])
        .play()
        .fails(TextPresent, "Paris");
    let unprompted =
        Act::at(1_200).signal(BotStartedSpeaking).sound("Paris.", 300).signal(BotStoppedSpeaking);
    case(AUDIO, &later, [story(), unprompted.wait(300).says("Tokyo.", 500)])
        .play()
        .fails(TextPresent, "Paris");
    let earlier = |word| turns(&format!(", {{event: response, text_excludes: {word}}}"), "");
    case(AUDIO, &earlier("Paris"), [story(), answer("Tokyo.")]).play().fails(TextPresent, "Paris");
    case(AUDIO, &earlier("Tokyo"), [story(), answer("Tokyo.")]).play().passes();
}

#[test]
fn a_reply_that_runs_on_from_the_old_one_with_no_break_is_covered() {
    let turns = "[{user: Story, expect: [event: bot_started_speaking]},
        {user: Stop, send_after: {event: bot_started_speaking, delay_ms: 1000},
         expect: [{event: response, text_excludes: Paris}]}]";
    let story = |words| {
        let old = Act::at(1_500)
            .writes("")
            .signal(BotStartedSpeaking)
            .sound("Paris.", 1_500)
            .silence(600);
        let new = old.sound("Well.", 300).writes("").sound(words, 500).signal(BotStoppedSpeaking);
        Case { yields: false, ..case(AUDIO, turns, [new.wait(900).says("Bye.", 500)]) }.play()
    };
    story("Tokyo.").passes();
    story("Paris.").fails(TextPresent, "Well. Paris.");
}

#[test]
fn an_llms_text_stands_for_speech_that_the_bot_does_not_report() {
    let expect = "{event: response, text_excludes: '4417'}";
    let unreported = |text| {
        Act::at(1_500)
            .says("One moment.", 500)
            .wait(300)
            .writes(text)
            .sound("It is for fortune.", 500)
    };
    one_turn(AUDIO, expect, unreported("It is 4417.")).fails(TextPresent, "the bot's own text");
    one_turn(AUDIO, expect, unreported("It is private.")).passes();
    let filtered = Act::at(1_500)
        .writes("It is 4417.")
        .signal(BotStartedSpeaking)
        .sound("It is private.", 500);
    let filtered =
        filtered.report(Report::text(TtsResponse, "It is private.")).signal(BotStoppedSpeaking);
    one_turn(AUDIO, expect, filtered).passes();
}

#[test]
fn an_llms_text_that_a_timed_send_cut_off_was_not_spoken() {
    let turns = "[{user: A, expect: [{event: response, text_excludes: Rome}]}, {user: B, send_after: {delay_ms: 900}}]";
    let begun = Act::at(1_500)
        .writes("Oslo. And then Rome.")
        .signal(BotStartedSpeaking)
        .sound("Oslo.", 500);
    case(AUDIO, turns, [begun.silence(600).sound("And then", 3_000)]).play().passes();
}
