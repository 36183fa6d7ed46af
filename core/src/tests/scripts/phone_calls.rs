//! What a SIP call adds to sound alone: its ring, transfers, and audio that goes one way.

use super::*;
use crate::scenario::EventKind::Transfer;
use crate::timeline::{Closing, PacketStats, Report};

fn answer() -> Act {
    Act::at(0).report(Report::Ringing).report(Report::Answered { rang: ms(700) })
}

fn expecting(expect: &str, reply: Act) -> Played {
    case(AUDIO, &format!("[{{user: Hello, expect: [{expect}]}}]"), [reply])
        .greeting(answer())
        .play()
}

fn to(target: &str) -> Report {
    Report::text(Transfer, format!("sip:{target}@pbx"))
}

/// The end of a call that was carried in packets.
fn packets() -> Report {
    Report::Packets(PacketStats::new((0, 0), (ms(0), ms(0))))
}

#[test]
fn a_transfer_is_expected_by_its_target_even_over_the_last_words() {
    let check = "event: response, {event: transfer, text_contains: sales, within_ms: 9000}";
    let reply = || Act::at(1_500).sound("One moment.", 300);
    expecting(check, reply().report(to("sales"))).passes();
    expecting(check, Act::at(1_500).report(to("sales")).sound("One moment.", 3_000)).passes();
    expecting(check, reply().report(to("billing"))).fails(FailureKind::TextMismatch, "billing");
    expecting(check, reply()).fails(FailureKind::Timeout, "transfer");
}

#[test]
fn a_forbidden_transfer_fails_wherever_in_the_turn_it_comes() {
    let check = "event: response, {event: transfer, absent: true}";
    let early = Act::at(100).report(to("sales")).wait(3_000).sound("Hello.", 500);
    let late = Act::at(1_500).sound("Hello.", 500).wait(3_000).report(to("sales"));
    for reply in [early, late] {
        expecting(check, reply).fails(FailureKind::UnexpectedEvent, "sip:sales@pbx");
    }
    expecting(check, Act::at(1_500).sound("Hello.", 500)).passes();
}

#[test]
fn one_target_can_be_forbidden() {
    let check = "{event: transfer, absent: true, text_contains: [Sales, '911']}";
    let reply = |target| Act::at(1_500).report(to(target)).closes(Closing::HungUp);
    expecting(check, reply("billing")).passes();
    expecting(check, reply("sales")).fails(FailureKind::UnexpectedEvent, "sales");
}

#[test]
fn a_check_on_sound_does_not_pass_where_none_could_come() {
    let quiet = "{event: response, absent: true, within_ms: 2000}";
    expecting(quiet, Act::at(10).report(packets()).silence(500)).passes();
    expecting(quiet, Act::at(10).report(packets())).fails(FailureKind::OneWayAudio, "no RTP");
    expecting("event: transfer", Act::at(10).report(packets()).report(to("sales"))).passes();
    let deaf = Act::at(10).report(Report::Unheard("it was on hold".into())).wait(1_500);
    expecting("event: response", deaf.sound("Hello.", 500))
        .fails(FailureKind::OneWayAudio, "on hold");
}

#[test]
fn a_turn_that_is_spoken_on_hold_fails_and_one_after_it_passes() {
    let call = |greeting| {
        let turns = "[{user: Hello, send_after: {delay_ms: 900}, expect: [event: response]}]";
        case(AUDIO, turns, [Act::at(1_500).sound("Hello.", 500)]).greeting(greeting).play()
    };
    let held = || answer().report(Report::Held(true));
    call(held()).fails(FailureKind::OneWayAudio, "turn 0");
    call(held().wait(500).report(Report::Held(false))).passes();
}

#[test]
fn an_announcement_before_the_answer_hides_neither_a_late_greeting_nor_a_dead_line() {
    let call = |after: fn(Act) -> Act| {
        let ringing =
            Act::at(0).report(Report::Ringing).report(packets()).sound("Please hold.", 500);
        let answered = ringing.wait(3_000).report(Report::Answered { rang: ms(3_000) });
        let quiet = "{event: response, absent: true, within_ms: 2000}";
        let turns = format!("[{{user: Hello, send_after: {{delay_ms: 9000}}, expect: [{quiet}]}}]");
        case(AUDIO, &turns, []).greeting(after(answered)).play()
    };
    let greeted = call(|answered| answered.wait(2_000).sound("Hello.", 500));
    assert_eq!(greeted.passes().outcome.greeting_ms, Some(2_000.0));
    call(|answered| answered).fails(FailureKind::OneWayAudio, "no RTP");
}
