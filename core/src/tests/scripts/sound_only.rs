//! A bot that reports nothing of itself, as on a phone line.

use super::*;
use crate::scenario::Measure;
use crate::timeline::{Closing, Report};

fn call(turns: &str, replies: impl IntoIterator<Item = Act>) -> Played {
    case(AUDIO, turns, replies).greeting(Act::at(0).report(Report::PickedUp)).play()
}

fn expecting(expect: &str, reply: Act) -> Played {
    call(&format!("[{{user: Hello, expect: [{expect}]}}]"), [reply])
}

/// Its voice lasts from 2,000 to 3,000 ms after the send, within audio that starts sooner.
fn reply() -> Act {
    Act::at(1_500).silence(500).sound("Good day.", 1_000).silence(5_000)
}

#[test]
fn speaking_meets_its_deadlines_by_the_sound() {
    for (event, at) in [("bot_started_speaking", 2_000), ("bot_stopped_speaking", 3_000)] {
        let check = |within, absent| {
            expecting(
                &format!("{{event: {event}, within_ms: {within}, absent: {absent}}}"),
                reply(),
            )
        };
        check(at + 1, false).passes();
        check(at - 1, false).fails(FailureKind::Timeout, event);
        check(at + 1, true).fails(FailureKind::UnexpectedEvent, event);
        check(at - 1, true).passes();
    }
}

#[test]
fn a_response_may_be_listed_anywhere_among_the_events_of_its_speech() {
    let [started, stopped] = ["event: bot_started_speaking", "event: bot_stopped_speaking"];
    for order in [[started, "event: response", stopped], [started, stopped, "event: response"]] {
        expecting(&order.join(", "), reply()).passes();
    }
}

#[test]
fn silence_is_no_speaking() {
    expecting("event: bot_started_speaking", Act::at(1_500).silence(3_000))
        .fails(FailureKind::Timeout, "bot_started_speaking");
    expecting("event: response", Act::at(1_500).silence(3_000))
        .fails(FailureKind::Timeout, "sent silence");
}

#[test]
fn speech_is_finished_by_a_hang_up_and_not_by_a_crash() {
    let ending = |closing| {
        expecting("event: bot_stopped_speaking", Act::at(1_500).sound("Bye.", 500).closes(closing))
    };
    ending(Closing::HungUp).passes();
    ending(Closing::Crashed("1006".into())).fails(FailureKind::BotEnded, "crashed");
}

#[test]
fn a_timed_send_counts_from_the_last_sound() {
    let after = "{event: bot_stopped_speaking, delay_ms: 1500}";
    let turns = format!("[{{user: Hello}}, {{user: More, send_after: {after}}}]");
    let played = call(&turns, [reply()]);
    assert_eq!(played.passes().sent_at(1) - played.sent_at(0), 4_500);
}

#[test]
fn a_barge_in_is_exercised_only_while_the_bot_still_speaks() {
    let barge_in = |delay: u64, pause: u64| {
        let turns = format!(
            "[{{user: Hello, expect: [event: bot_started_speaking]}},
              {{user: Wait, send_after: {{event: bot_started_speaking, delay_ms: {delay}}},
                expect: [event: bot_interrupted]}}]"
        );
        call(&turns, [Act::at(1_500).sound("A long story.", 3_000).silence(pause)])
    };
    let timings = barge_in(1_000, 0).passes().outcome.timings.clone();
    assert!((timings[1].get(Measure::BargeInStop).unwrap() - 300.0).abs() < 1.0, "{timings:?}");
    // The stretch is still open, and the bot clears the speaker as it does at every turn.
    for (delay, pause) in [(3_100, 0), (3_100, 200), (3_400, 0), (3_400, 900)] {
        barge_in(delay, pause).fails(FailureKind::NotExercised, "made no sound");
    }
    barge_in(3_100, 900).passes();
}

#[test]
fn a_stall_counts_however_long_it_is() {
    for gap in [400, 1_600] {
        let stalling = Act::at(1_500).sound("The capital", 500).wait(gap).sound("is Rome.", 500);
        let turns = "[{user: Hello, budgets: {stall_ms: 200}, expect: [event: response]}]";
        call(turns, [stalling]).fails(FailureKind::OverBudget, &format!("stall_ms was {gap}"));
    }
}

#[test]
fn no_stage_is_given_the_time_of_those_before_it() {
    let timing = &expecting("event: response", reply()).outcome.timings[0];
    let taken = timing.measures.iter().filter_map(|(measure, ms)| Some((*measure, (*ms)?)));
    let expected = [
        (Measure::VoiceToVoice, 1_000.0),
        (Measure::LeadingSilence, 500.0),
        (Measure::TalkOver, 0.0),
        (Measure::Stall, 0.0),
    ];
    assert_eq!(Vec::from_iter(taken), expected);
}
