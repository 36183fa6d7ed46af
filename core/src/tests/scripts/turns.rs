//! When the caller takes its turns, and which output belongs to which.

use super::*;
use crate::outcome::FailureKind::{
    Error, NoContent, NotExercised, OverBudget, SendAfterTimeout, TextMismatch, TextPresent,
    Timeout,
};
use crate::outcome::TurnStatus::{self, Failed, NotRun, Passed};
use crate::scenario::EventKind::*;
use crate::scenario::{Budget, Measure, Turn};
use crate::timeline::{Closing, Report};

const BARGE_IN: &str = "[
    {user: Story, expect: [{event: bot_started_speaking}]},
    {user: Stop, send_after: {event: bot_started_speaking, delay_ms: 2000},
     expect: [{event: bot_interrupted, within_ms: 1000}, {event: response}]}]";

fn statuses(played: &Played) -> Vec<TurnStatus> {
    played.outcome.turns.iter().map(|turn| turn.status).collect()
}

fn three_sentences() -> Act {
    let first =
        Act::at(1_500).writes("").signal(BotStartedSpeaking).sound("Berlin.", 500).silence(700);
    first.sound("Or Tokyo.", 500).silence(700).sound("No.", 500).signal(BotStoppedSpeaking)
}

#[test]
fn the_caller_lets_the_bot_finish_and_the_tail_stays_with_its_turn() {
    let turns = "[{user: A, expect: [{event: response, text_contains: Berlin}]}, {user: B, expect: [{event: response, text_contains: Tokyo}]}]";
    let played = case(AUDIO, turns, [three_sentences(), Act::at(1_500).says("Paris.", 500)]).play();
    played.fails(TextMismatch, r#""Paris." does not"#);
    assert_eq!(played.sent_at(1) - played.sent_at(0), 4_610);
}

#[test]
fn a_turn_that_only_listens_gets_what_the_bot_says_next() {
    let turns = "[{user: A, expect: [{event: response, text_contains: Berlin}]}, {expect: [{event: response}]}]";
    let played = case(AUDIO, turns, [three_sentences().wait(200).says("Still there?", 500)]).play();
    assert_eq!(played.passes().matched(1, 0), "Still there?");
}

#[test]
fn a_greeting_that_the_first_turn_cut_off_is_no_reply() {
    let turns = "[{user: A, expect: [{event: response}]}]";
    let played = case(AUDIO, turns, []).play();
    let cut_off = Act::at(50).says("Hello.", 200);
    case(AUDIO, turns, [cut_off]).play().fails(Timeout, "had begun before");
    played.fails(Timeout, "no 'response' came");
}

#[test]
fn a_run_begun_before_the_send_is_no_reply() {
    let turns =
        "[{user: A, send_after: {event: llm_started, delay_ms: 100}, expect: [{event: response}]}]";
    let slow_run = Act::at(10)
        .signal(LlmStarted)
        .wait(500)
        .report(Report::LlmText("Hello.".into()))
        .report(Report::LlmStopped);
    Case { yields: false, ..case(TEXT, turns, []).greeting(slow_run) }.play().fails(Timeout, "");
}

#[test]
fn turns_after_a_failure_are_not_run_unless_asked() {
    let turns = format!(
        "[{}]",
        ["{user: A, expect: [{event: response, text_contains: ok, within_ms: 99}]}"; 4].join(", ")
    );
    let replies = ["ok", "bad", "ok", "ok"].map(|text| Act::at(10).writes(text));
    assert_eq!(
        statuses(&case(TEXT, &turns, replies.clone()).play()),
        [Passed, Failed, NotRun, NotRun]
    );
    assert_eq!(
        statuses(&case("stop_on_failure: false\n", &turns, replies).play()),
        [Passed, Failed, Passed, Passed]
    );
}

#[test]
fn an_open_tool_call_holds_back_only_the_send_after_a_prohibition() {
    let turns = |check| format!("[{{user: A, expect: [{{event: response{check}}}]}}, {{user: B}}]");
    assert_eq!(case(TEXT, &turns(""), [written_weather(9_000)]).play().passes().sent_at(1), 110);
    let played = case(TEXT, &turns(", text_excludes: rain"), [written_weather(9_000)]).play();
    assert_eq!(played.passes().sent_at(1), 9_125 + 5_000);
    let played = case(TEXT, &turns(", text_excludes: sunny"), [written_weather(9_000)]).play();
    assert_eq!(statuses(played.fails(TextPresent, "sunny")), [Failed, NotRun]);
}

#[test]
fn a_turn_with_no_check_gets_its_reply_before_the_next() {
    let turns = "[{user: A}, {user: B}, {user: C, expect: [event: response]}]";
    let played = case(
        TEXT,
        turns,
        [written_weather(3_000), Act::at(700).writes("b"), Act::at(5).writes("c")],
    )
    .play();
    assert_eq!((played.passes().sent_at(1), played.sent_at(2)), (3_125 + 1_000, 4_125 + 1_710));
    let played =
        case(AUDIO, turns, [2_500, 4_000, 1_500].map(|delay| Act::at(delay).says("Yes.", 500)))
            .play();
    assert_eq!(played.passes().outcome.conversation.len(), 6);
    let unanswered = [Act::default(), Act::at(5).writes("b"), Act::at(5).writes("c")];
    assert_eq!(case(TEXT, turns, unanswered).play().passes().sent_at(1), 11_000);
    let keys = "[{dtmf: '1'}, {dtmf: '2', expect: [event: response]}]";
    assert_eq!(
        case(TEXT, keys, [Act::default(), Act::at(5).writes("12")]).play().passes().sent_at(1),
        6_000
    );
}

#[test]
fn a_scenario_with_no_check_does_not_pass() {
    let unchecked = Scenario::scripted("s", vec![Turn::saying("A")]);
    Case { scenario: unchecked, ..case(TEXT, "[{user: A}]", [Act::at(5).writes("Hi")]) }
        .play()
        .fails(NotExercised, "no check");
}

#[test]
fn text_excludes_covers_speech_that_a_timed_send_cut_off() {
    let turns = "[{user: A, expect: [{event: response, text_excludes: Tokyo}]}, {user: B, send_after: {delay_ms: 800}}]";
    let played = case(AUDIO, turns, [three_sentences()]).play();
    assert_eq!(played.fails(TextPresent, "Tokyo").sent_at(1) - played.sent_at(0), 2_810);
}

#[test]
fn a_bare_delay_counts_from_the_last_match_or_else_the_send() {
    let turns = "[{user: A, expect: [{event: llm_started}]}, {user: B, send_after: {delay_ms: 500}}, {user: C, send_after: {delay_ms: 70}}]";
    let played = case(TEXT, turns, [Act::at(200).writes("Hi")]).play();
    assert_eq!((played.passes().sent_at(1), played.sent_at(2)), (700, 770));
}

#[test]
fn a_send_gives_up_on_a_cue_that_never_comes_or_a_bot_that_is_gone() {
    let turns = "[{user: A}, {user: B, send_after: {event: function_call}}]";
    assert_eq!(
        case(TEXT, turns, []).play().fails(SendAfterTimeout, "'function_call'").ended,
        ms(30_000)
    );
    let hang_up = || [Act::at(10).writes("Bye").closes(Closing::HungUp)];
    case(TEXT, turns, hang_up())
        .play()
        .fails(FailureKind::BotEnded, "hung up before 'function_call'");
    let turns = "[{user: A, expect: [{event: bot_ended}]}, {user: B}]";
    case(TEXT, turns, hang_up()).play().fails(FailureKind::BotEnded, "before this turn was sent");
}

#[test]
fn the_caller_does_not_wait_forever_for_the_floor() {
    let turns = "[{expect: [{event: llm_started}]}, {user: A}]";
    let stuck = Act::at(0).signal(LlmStarted);
    assert_eq!(case(AUDIO, turns, []).greeting(stuck).play().sent_at(1), 30_100);
    let endless = Act::at(0).signal(LlmStarted).sound("and so on", 130_000);
    assert_eq!(case(AUDIO, turns, []).greeting(endless).play().sent_at(1), 120_100);
}

#[test]
fn a_barge_in_is_timed_from_its_cue_and_matches_only_the_new_reply() {
    let played = case(
        AUDIO,
        BARGE_IN,
        [Act::at(1_500).says("Once upon a time", 9_000), Act::at(1_500).says("Tokyo.", 500)],
    )
    .play();
    assert_eq!(
        (played.passes().sent_at(1) - played.sent_at(0), played.matched(1, 1)),
        (3_510, "Tokyo.")
    );
}

#[test]
fn a_barge_in_that_overlaps_no_sound_is_not_exercised() {
    let answer = || Act::at(1_500).says("Tokyo.", 500);
    let silent_start = |length| {
        Act::at(1_500).writes("").signal(BotStartedSpeaking).silence(length).sound("Once", 5_000)
    };
    case(AUDIO, BARGE_IN, [silent_start(2_100), answer()]).play().passes();
    case(AUDIO, BARGE_IN, [silent_start(7_100), answer()]).play().fails(NoContent, "only silence");
    case(AUDIO, BARGE_IN, [Act::at(1_500).says("Short.", 1_950), answer()])
        .play()
        .fails(NotExercised, "made no sound");
    let between_words = Act::at(1_500)
        .writes("")
        .signal(BotStartedSpeaking)
        .sound("Once", 1_900)
        .silence(500)
        .sound("more", 500);
    case(AUDIO, BARGE_IN, [between_words, answer()]).play().passes();
}

#[test]
fn a_failure_after_a_late_timed_send_is_ours() {
    let turns = "[{user: A, expect: [{event: response, eval: says Hi}]}, {user: B, send_after: {delay_ms: 200}, expect: [{event: image}]}]";
    let slow = |judging| {
        Case { judging: ms(judging), ..case(TEXT, turns, [Act::at(10).writes("Hi")]) }.play()
    };
    assert!(slow(300).fails(Timeout, "").outcome.clock.trusted);
    let late = slow(301);
    assert!(!late.fails(Error, "voxcheck sent turn 1 101 ms late").outcome.clock.trusted);
    assert_eq!(late.outcome.timings[1].caller_wait_ms, 101.0);
}

#[test]
fn a_budget_waits_for_the_reply_and_fails_on_none() {
    let head = format!("{AUDIO}budgets: {{voice_to_voice_ms: 800}}\n");
    let reply_after = |gap: u64| Act::at(990 + gap).says("Hi", 500);
    case(&head, "[{user: A}]", [reply_after(800)]).play().passes();
    case(&head, "[{user: A}]", [reply_after(801)])
        .play()
        .fails(OverBudget, "was 801, over its budget of 800");
    case(&head, "[{user: A, budgets: {voice_to_voice_ms: 900}}]", [reply_after(801)])
        .play()
        .passes();
    case(&head, "[{user: A}]", []).play().fails(OverBudget, "no spoken reply began");
    case(&head, "[{user: A, expect: [{event: response, absent: true, within_ms: 3000}]}]", [])
        .play()
        .passes();
}

#[test]
fn a_reply_that_the_next_send_cut_off_fails_its_budget_only_if_it_was_late_by_then() {
    let turns = |delay| {
        format!(
            "[{{user: A, budgets: {{voice_to_voice_ms: 500}}}}, {{user: B, send_after: {{delay_ms: {delay}}}}}]"
        )
    };
    case(AUDIO, &turns(1_400), []).play().fails(NotExercised, "no spoken reply began");
    case(AUDIO, &turns(1_600), []).play().fails(OverBudget, "no spoken reply began");
}

#[test]
fn no_turn_begins_after_a_day() {
    let hour = "{expect: [{event: image, absent: true, within_ms: 3600000}]}";
    let scenario = scenario(TEXT, &format!("[{}]", [hour; 27].join(", ")));
    let (script, rules) = parts(&scenario);
    let (mut timeline, end) = (Timeline::default(), ms(30 * 3_600_000));
    let mut caller = ScriptedCaller::new(script, &[], rules, HearingOut::Speech, Duration::ZERO);
    assert_eq!(caller.poll(&timeline, end), ScriptedAction::HangUp);
    timeline.hung_up = Some(end);
    let outcome = replay(&scenario, &timeline);
    assert_eq!(kinds(&outcome), [Error]);
    assert_eq!([24, 25, 26].map(|turn| outcome.turns[turn].status), [Passed, Failed, NotRun]);
}

#[test]
fn a_budget_of_any_figure_asks_only_for_an_answer() {
    let played = |reply| {
        let mut case = case(AUDIO, "[{user: A}]", [reply]);
        case.scenario.budgets.push(Budget::new(Measure::VoiceToVoice, Budget::ANY_FIGURE));
        case.play()
    };
    played(Act::at(15_000).says("Hi", 500)).passes();
    played(Act::default()).fails(Timeout, "went unanswered");
}
