//! How long a slow bot is waited for.

use super::*;
use crate::outcome::FailureKind::*;
use crate::scenario::EventKind::{BotStartedSpeaking, BotStoppedSpeaking, LlmStarted};
use crate::timeline::Report;

#[test]
fn a_reminder_after_a_long_quiet_is_no_stall() {
    let turns = "[{user: A, budgets: {stall_ms: 500}, expect: [event: response]}, {expect: [event: response]}]";
    let after = |pause| Act::at(1_500).says("Hi", 500).wait(pause);
    case(AUDIO, turns, [after(6_000).says("Still there?", 500)]).play().passes();
    case(AUDIO, turns, [after(6_000).sound("there", 500)])
        .play()
        .fails(OverBudget, "stall_ms was 6000");
}

#[test]
fn speech_that_is_announced_and_never_comes_fails_and_speech_that_is_slow_does_not() {
    let announced =
        || Act::at(1_500).signal(LlmStarted).report(Report::LlmStopped).signal(BotStartedSpeaking);
    for expect in ["{event: bot_started_speaking}", "{event: llm_started}"] {
        one_turn(AUDIO, expect, announced()).fails(NoContent, "reported speech");
        one_turn(
            AUDIO,
            expect,
            announced().wait(3_000).sound("Hi", 500).signal(BotStoppedSpeaking),
        )
        .passes();
    }
}

#[test]
fn a_short_deadline_does_not_cut_off_a_reply_that_is_under_way() {
    for (head, reply) in [(TEXT, written_weather as fn(u64) -> Act), (AUDIO, spoken_weather)] {
        let excluding =
            |word| format!("{{event: response, text_excludes: {word}, within_ms: 2500}}");
        one_turn(head, &excluding("sunny"), reply(3_000)).fails(TextPresent, "unny");
        one_turn(head, &excluding("rain"), reply(3_000)).passes();
        let played = one_turn(head, &excluding("sunny"), reply(60_000));
        assert_eq!(played.passes().ended.as_secs(), 7);
    }
}
