//! Each way in which a call ends.

use serde_json::json;

use super::*;
use crate::outcome::Ending;
use crate::outcome::FailureKind::{Backstop, BotEnded, Error, JudgeNo, JudgeNoVerdict, NoContent};
use crate::scenario::EventKind;
use crate::timeline::{Closing, Report};

fn ending(held: &Held) -> (Ending, u128, bool, Vec<FailureKind>) {
    (held.simulated.ended_by, held.end(), held.simulated.assessment.succeeded, held.kinds())
}

#[test]
fn a_caller_who_hangs_up_hears_the_last_reply_out() {
    let last = writes("Noted.").calls("save", json!({})).wait(3_000).ends_call_to("save", false);
    let held = case("", [("Goodbye.#", last.writes("Berlin."))]).hold();
    assert_eq!(ending(&held), (Ending::EndCall, 5_230, true, vec![]));
}

#[test]
fn a_goodbye_needs_no_reply() {
    let turns = || [("Which city?", writes("Berlin.")), ("Goodbye.#", Act::default())];
    assert_eq!(ending(&case("", turns()).hold()), (Ending::EndCall, 17_220, true, vec![]));
    for (keys, end) in [("max_silence_s: 2", 4_220), ("max_duration_s: 3", 3_000)] {
        assert_eq!(ending(&case(keys, turns()).hold()), (Ending::EndCall, end, true, vec![]));
    }
}

#[test]
fn a_caller_may_hang_up_without_a_word() {
    let held = case("", [("Which city?", writes("Paris.")), ("#", Act::default())]).hold();
    assert_eq!(ending(&held), (Ending::EndCall, 2_220, false, vec![JudgeNo]));
    assert_eq!(held.simulated.turns, 1);
}

#[test]
fn a_bot_that_hangs_up_ends_the_call_unless_the_caller_had() {
    let last = || writes("Berlin.").closes(Closing::HungUp);
    assert_eq!(ending(&case("", [("Hi.", last())]).hold()), (Ending::Bot, 1_220, true, vec![]));
    let after_goodbye = case("", [("Goodbye.#", last())]).hold();
    assert_eq!(ending(&after_goodbye), (Ending::EndCall, 1_220, true, vec![]));
}

#[test]
fn the_last_words_of_a_bot_that_hangs_up_are_judged() {
    let conditions = Conditions { transcription: ms(3_000), ..Conditions::default() };
    let last = Act::at(1_500).says("Berlin.", 500).closes(Closing::HungUp);
    let held = Case { conditions, ..case(AUDIO, [("Hi.", last)]) }.hold();
    assert_eq!((held.simulated.ended_by, held.kinds()), (Ending::Bot, vec![]));
    assert!(ending(&held).1 > 5_000, "the call is held until they are transcribed");
}

#[test]
fn a_bot_that_crashes_has_not_succeeded() {
    let crash = writes("Berlin.").closes(Closing::Crashed("reset".into()));
    let held = case("", [("Goodbye.#", crash)]).hold();
    assert_eq!(ending(&held), (Ending::Bot, 1_220, false, vec![BotEnded]));
}

#[test]
fn the_last_turn_gets_its_reply_and_then_fails_whatever_the_judge_says() {
    let held = case("max_turns: 2", [("A?", writes("Berlin.")), ("B?", writes("Yes."))]).hold();
    assert_eq!(ending(&held), (Ending::MaxTurns, 3_330, false, vec![Backstop]));
    assert!(held.simulated.assessment.goal.unwrap().verdict.passed());
}

#[test]
fn a_goodbye_on_the_last_turn_is_in_time() {
    let held = asking("max_turns: 2", writes("Berlin.")).hold();
    assert_eq!(ending(&held), (Ending::EndCall, 3_330, true, vec![]));
}

#[test]
fn a_bot_that_talks_on_runs_out_the_time() {
    let keys = format!("{AUDIO}max_duration_s: 10\nmax_silence_s: 2");
    let held = asking(&keys, Act::at(1_500).says("Berlin.", 60_000)).hold();
    assert_eq!(ending(&held), (Ending::MaxDuration, 10_000, false, vec![Backstop]));
}

#[test]
fn time_that_the_caller_thought_away_is_no_fault_of_the_bots() {
    let held = Case { thinking: ms(60_000), ..asking("max_duration_s: 10", writes("")) }.hold();
    assert_eq!(ending(&held), (Ending::MaxDuration, 10_000, false, vec![Error]));
    assert!(held.failures[0].reason.ends_with("the caller took 8.9 s to think"));
}

#[test]
fn a_bot_that_never_greets_ends_in_silence_with_no_question_to_the_judge() {
    let held = Case { greeting: Act::default(), ..case("", []) }.hold();
    assert_eq!(ending(&held), (Ending::Silence, 30_000, false, vec![Backstop, NoContent]));
    assert_eq!(held.questions, []);
    let unheard = Case { greeting: Act::default(), ..case(AUDIO, []) }.hold();
    assert!(unheard.failures[0].hint.as_ref().unwrap().contains("speak first"));
}

#[test]
fn a_mute_bot_ends_in_silence_though_it_reports_speech() {
    let speaking = Act::at(100).writes("Hello.").signal(EventKind::BotStartedSpeaking);
    let greeting = speaking.silence(500).signal(EventKind::BotStoppedSpeaking);
    let held = Case { greeting, ..case(AUDIO, []) }.hold();
    assert_eq!(ending(&held), (Ending::Silence, 30_610, false, vec![Backstop, NoContent]));
    assert!(held.failures[0].hint.as_ref().unwrap().contains("no words could be heard"));
}

#[test]
fn tokens_break_a_lull_and_metrics_do_not() {
    let begun = Act::at(0).signal(EventKind::LlmStarted).wait(1_500);
    let stuck = begun.report(Report::LlmText("Ber".into())).wait(1_500).signal(EventKind::Metrics);
    let held = asking("max_silence_s: 2", stuck).hold();
    assert_eq!(ending(&held), (Ending::Silence, 4_610, false, vec![Backstop, JudgeNo]));
}

#[test]
fn a_tool_that_never_returns_ends_in_silence() {
    let held = asking("", writes("One moment.").calls("look_up", json!({}))).hold();
    assert_eq!(ending(&held), (Ending::Silence, 31_220, false, vec![Backstop, JudgeNo]));
}

#[test]
fn a_goal_with_no_verdict_is_no_fault_of_the_bots() {
    assert_eq!(asking("", writes("mumble")).hold().kinds(), [JudgeNoVerdict]);
    let unsure = || asking("", writes("Berlin, perhaps."));
    assert_eq!(unsure().hold().kinds(), [JudgeNoVerdict]);
    assert_eq!(Case { accepts_unsure: true, ..unsure() }.hold().kinds(), []);
}

#[test]
fn a_call_that_we_broke_off_is_not_scored() {
    let case = asking("metrics: [{measure: turns, max_value: 1}]", writes("Paris."));
    let end = CallEnd::BrokenOff(Failure::new(Error, "", "interrupted"));
    let held = Case { end, ..case }.hold();
    assert_eq!((held.kinds(), held.simulated.turns), (vec![Error], 2));
    assert!(!held.simulated.assessment.succeeded && held.questions.is_empty());
}

#[test]
fn a_fatal_error_fails_a_call_that_went_on_to_meet_its_goal() {
    let error = |fatal| writes("Berlin.").report(Report::Error { text: "500".into(), fatal });
    let held = asking("", error(true)).hold();
    assert_eq!((held.kinds(), held.simulated.assessment.succeeded), (vec![BotEnded], false));
    assert_eq!(asking("", error(false)).hold().kinds(), []);
}

#[test]
fn an_answer_with_no_sound_fails_though_the_goal_was_met_aloud() {
    let second = |act: Act| {
        let turns = [("Which?", Act::at(1_500).says("Berlin.", 500)), ("Goodbye.#", act)];
        case(AUDIO, turns).hold().kinds()
    };
    assert_eq!(second(Act::at(1_500).mouths("Bye.", 500)), [NoContent]);
    assert_eq!(second(Act::at(1_500).says("Bye.", 500)), []);
}
