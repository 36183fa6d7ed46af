//! Each rule of the judged and the measured metrics.

use serde_json::json;

use super::*;
use crate::assess::assess_conversation;
use crate::outcome::FailureKind::{
    FunctionCalls, JudgeNo, JudgeNoVerdict, NoContent, NotExercised, OutOfRange, OverBudget,
};
use crate::scenario::{Budget, EventKind, Measure, Rubric};
use crate::timeline::{Report, Words};

/// The score and failure of "says please" on the greeting, "Berlin, please" and `replies`.
fn politeness(gate: &str, replies: [&str; 2]) -> (Option<f64>, Vec<FailureKind>) {
    let keys = format!("metrics: [{{name: polite, criterion: says please, {gate}}}]");
    let [first, second] = replies.map(writes);
    let turns = [("A?", first), ("B?", second), ("Goodbye.#", writes("Berlin, please."))];
    let held = Case { greeting: writes("Speak, please."), ..case(&keys, turns) }.hold();
    (held.metric().score, held.kinds())
}

/// The value and failure of a measured metric on a call with one question.
fn measured(head: &str, metric: &str, reply: Act) -> (Option<f64>, Option<FailureKind>) {
    let held = asking(&format!("{head}metrics: [{{measure: {metric}}}]"), reply).hold();
    assert_eq!(
        held.metric().failure_kind.is_some(),
        held.failures.iter().any(|one| one.event_name == held.metric().name)
    );
    (held.metric().value, held.metric().failure_kind)
}

#[test]
fn a_judged_metric_is_the_share_of_yeses_and_gates_only_with_a_least_score() {
    assert_eq!(politeness("min_score: 0.75", ["please", "No."]), (Some(0.75), vec![]));
    assert_eq!(politeness("min_score: 0.76", ["please", "No."]), (Some(0.75), vec![JudgeNo]));
    assert_eq!(politeness("", ["No.", "No."]), (Some(0.5), vec![]));
    assert_eq!(politeness("min_score: 1", ["please", "anyway"]), (Some(1.0), vec![]));
}

#[test]
fn a_turn_with_no_verdict_scores_as_no_and_is_ours_if_it_alone_fails_the_run() {
    let replies = ["mumble", "No."];
    assert_eq!(politeness("min_score: 0.5", replies), (Some(0.5), vec![]));
    assert_eq!(politeness("min_score: 0.75", replies), (Some(0.5), vec![JudgeNoVerdict]));
    assert_eq!(politeness("min_score: 1", replies), (Some(0.5), vec![JudgeNo]));
}

#[test]
fn a_call_with_no_bot_turn_has_no_score_and_does_not_pass_a_judged_metric() {
    let keys = "metrics: [{name: polite, criterion: says please, min_score: 1}]";
    let held = Case { greeting: Act::default(), ..case(keys, []) }.hold();
    assert_eq!((held.metric().score, held.metric().failure_kind), (None, Some(NotExercised)));
}

#[test]
fn the_goal_is_judged_with_the_words_that_preceded_a_tool_call_before_it() {
    let called = |act: Act| act.wait(5).calls("pay", json!({}));
    let pays = |act| called(act).wait(5).ends_call_to("pay", false).wait(5);
    let call =
        Message::ToolCall { name: "pay".into(), arguments: Default::default(), cancelled: false };
    let writing = || Act::at(100).signal(EventKind::LlmStarted).wait(5);
    let token = |act: Act| act.report(Report::LlmText("Paid.".into()));
    let speaking = || Act::at(1_500);
    for (head, reply, was_early) in [
        ("", pays(writes("Paid.")), true),
        ("", pays(token(writing())).report(Report::LlmStopped), true),
        ("", token(pays(writing())).report(Report::LlmStopped), false),
        ("", pays(Act::at(100)).writes("Paid."), false),
        ("", called(writes("Paid.")).ends_call_to("pay", false).wait(5), false),
        (AUDIO, pays(speaking().says("Paid.", 500)), true),
        (AUDIO, pays(speaking()).says("Paid.", 500), false),
    ] {
        let more =
            if head == AUDIO { reply.silence(400).says("Bye.", 500) } else { reply.writes("Bye.") };
        let held = asking(head, more).hold();
        let turn = match was_early {
            true => vec![bot("Paid."), call.clone(), bot("Bye.")],
            false => vec![call.clone(), bot("Paid. Bye.")],
        };
        let goal = &held.questions.last().unwrap().conversation;
        assert_eq!(goal[2..goal.len() - 2], turn, "{head}");
        let words = if head == AUDIO { Words::Heard } else { Words::Written };
        assert_eq!(held.timeline.conversation(words)[2..4], [call.clone(), bot("Paid. Bye.")]);
    }
}

#[test]
fn a_cancelled_call_does_not_divide_a_turn() {
    let called = writes("Wait.").wait(5).calls("pay", json!({})).wait(5);
    let held = asking("", called.ends_call_to("pay", true).writes("Sorry.")).hold();
    assert_eq!(held.questions[0].conversation[2], bot("Wait. Sorry."));
}

#[test]
fn the_judge_sees_what_came_before_a_turn_and_no_cancelled_call() {
    let dropped = Act::at(100).calls("dropped", json!({})).ends_call_to("dropped", true);
    let reply = dropped.calls("find", json!({"of": "DE"})).ends_call_to("find", false);
    let held = asking("metrics: [{name: a, criterion: b}]", reply.writes("Berlin.")).hold();
    let arguments = json!({"of": "DE"}).as_object().unwrap().clone();
    let call = Message::ToolCall { name: "find".into(), arguments, cancelled: false };
    let whole = [
        bot("Hello."),
        caller("Which city?"),
        call,
        bot("Berlin."),
        caller("Goodbye."),
        bot("Bye."),
    ];
    let asked: Vec<_> =
        held.questions.iter().map(|one| (one.subject, &one.conversation[..])).collect();
    let turn = |length| (Subject::BotTurn, &whole[..length]);
    assert_eq!(asked, [turn(1), turn(4), turn(6), (Subject::Conversation, &whole[..])]);
}

#[test]
fn bounds_are_inclusive_on_both_sides() {
    let turns = |bounds: &str| measured("", &format!("turns, {bounds}"), writes("Berlin."));
    assert_eq!(turns("min_value: 2, max_value: 2"), (Some(2.0), None));
    assert_eq!(turns("min_value: 3"), (Some(2.0), Some(OutOfRange)));
    assert_eq!(turns("max_value: 1"), (Some(2.0), Some(OutOfRange)));
}

#[test]
fn duration_is_the_same_however_slowly_the_caller_thinks() {
    for thinking in [ms(0), ms(9_000)] {
        let keys = "metrics: [{measure: duration, max_value: 4}]";
        let held = Case { thinking, ..asking(keys, writes("Berlin.")) }.hold();
        assert_eq!((held.metric().value, held.kinds()), (Some(3.33), vec![]));
    }
}

#[test]
fn words_are_those_of_the_longest_whole_turn() {
    let words = |reply| measured("", "words, max_value: 4", reply);
    assert_eq!(words(writes("One moment.").writes("It is Berlin.")), (Some(5.0), Some(OutOfRange)));
    assert_eq!(words(writes("柏林。Berlin、です")), (Some(5.0), Some(OutOfRange)));
    let keys = "metrics: [{measure: words, max_value: 4}]";
    let held = Case { greeting: Act::default(), ..case(keys, []) }.hold();
    assert_eq!((held.metric().value, held.metric().failure_kind), (None, Some(NoContent)));
}

#[test]
fn latency_in_text_runs_from_the_send_to_the_first_token_of_words() {
    let silent_call = Act::at(50).writes("").calls("find", json!({})).wait(900);
    let reply = silent_call.ends_call_to("find", false).writes("Berlin.");
    let held = asking("metrics: [{measure: latency, max_value: 0.5}]", reply).hold();
    assert_eq!(
        held.failures[0].reason,
        "the slowest reply took 0.965 s from the caller's send to its first token; \
         expected at most 0.5"
    );
}

#[test]
fn latency_in_audio_runs_from_the_bot_noticing_the_stop_to_its_starting_to_speak() {
    let reply =
        Act::at(1_600).signal(EventKind::UserStoppedSpeaking).wait(290).says("Berlin.", 500);
    let held =
        asking(&format!("{AUDIO}metrics: [{{measure: latency, max_value: 1}}]"), reply).hold();
    assert_eq!(
        held.metric().reason,
        "the slowest reply took 0.3 s from the bot noticing the caller stop to the bot starting \
         to speak; expected at most 1"
    );
    let unreported = Act::at(1_500).says("Berlin.", 500);
    assert_eq!(measured(AUDIO, "latency, max_value: 1", unreported), (None, Some(NotExercised)));
}

#[test]
fn a_reply_that_was_owed_counts_with_its_wait_and_one_to_a_goodbye_does_not() {
    let metric = "latency, max_value: 5";
    assert_eq!(measured("", metric, Act::default()), (Some(30.0), Some(OutOfRange)));
    let turns = [("Which city?", writes("Berlin.")), ("Goodbye.#", Act::default())];
    let held = case(&format!("metrics: [{{measure: {metric}}}]"), turns).hold();
    assert_eq!((held.metric().value, held.kinds()), (Some(0.105), vec![]));
}

#[test]
fn a_measure_of_ours_bounds_every_reply() {
    let gap = |bounds: &str, reply| measured(AUDIO, &format!("voice_to_voice_ms, {bounds}"), reply);
    let slow = || Act::at(1_890).says("Berlin.", 500);
    assert_eq!(gap("max_value: 900", slow()), (Some(900.0), None));
    assert_eq!(gap("max_value: 899", slow()), (Some(900.0), Some(OutOfRange)));
    assert_eq!(gap("min_value: 600", slow()), (Some(510.0), Some(OutOfRange)));
    assert_eq!(gap("max_value: 900", Act::default()), (None, Some(OutOfRange)));
    let paused = Act::at(1_500).pauses_caller(3_000).wait(3_000).says("Berlin.", 500);
    assert_eq!(gap("min_value: 200, max_value: 900", paused), (None, Some(FailureKind::Error)));
    assert_eq!(measured(AUDIO, "answer_ms, max_value: 900", slow()), (None, Some(NotExercised)));
}

#[test]
fn a_budget_fails_each_turn_that_is_over_it() {
    let keys = format!("{AUDIO}budgets: {{voice_to_voice_ms: 800}}");
    let held = asking(&keys, Act::at(1_890).says("Berlin.", 500)).hold();
    assert_eq!((held.kinds(), held.failures[0].turn_index), (vec![OverBudget], Some(0)));
}

#[test]
fn listed_calls_must_all_be_made_and_no_other() {
    let reply = || {
        let first = Act::at(100).calls("find", json!({"size": 4.0, "day": "Friday"}));
        let second = first.ends_call_to("find", false).calls("book", json!({}));
        let third = second.ends_call_to("book", false).calls("book", json!({}));
        third.ends_call_to("book", true).writes("Berlin.")
    };
    for (calls, failure) in [
        ("[book, {name: find, args: {size: 4}}]", None),
        ("[book, {name: find, args: {size: 5}}]", Some(FunctionCalls)),
        ("[book]", Some(FunctionCalls)),
        ("[book, find, book]", Some(FunctionCalls)),
        ("[]", Some(FunctionCalls)),
    ] {
        let metric = format!("function_calls, calls: {calls}");
        assert_eq!(measured("", &metric, reply()), (Some(2.0), failure), "{calls}");
    }
    assert_eq!(measured("", "function_calls, calls: []", writes("Berlin.")), (Some(0.0), None));
}

#[test]
fn a_call_is_made_as_often_as_it_is_listed_and_an_unlisted_one_not_even_tried() {
    let calling = |calls: &[(&str, bool)]| {
        let call =
            |act: Act, &(name, cancelled)| act.calls(name, json!({})).ends_call_to(name, cancelled);
        calls.iter().fold(Act::at(100), call).writes("Berlin.")
    };
    let failure =
        |listed, calls| measured("", &format!("function_calls, calls: {listed}"), calling(calls)).1;
    assert_eq!(failure("[x]", &[("x", false); 3]), Some(FunctionCalls));
    assert_eq!(failure("[x, x, x]", &[("x", false); 3]), None);
    assert_eq!(failure("[x]", &[("x", false), ("wipe", true)]), Some(FunctionCalls));
    assert_eq!(failure("[x]", &[("x", true), ("x", false)]), None);
}

#[test]
fn a_budget_that_applied_to_no_turn_does_not_pass() {
    for measure in [Measure::BargeInStop, Measure::Answer] {
        let mut case = asking(AUDIO, Act::at(1_500).says("Berlin.", 500));
        case.scenario.budgets.push(Budget::new(measure, ms(1)));
        assert_eq!(case.hold().kinds(), [NotExercised]);
    }
}

#[test]
fn an_unsure_turn_counts_in_the_score_and_decides_no_gate() {
    // The goal is unsure as well.
    let replies = ["please, perhaps", "please"];
    assert_eq!(politeness("min_score: 0.75", replies), (Some(1.0), vec![JudgeNoVerdict; 1]));
    assert_eq!(politeness("min_score: 1", replies), (Some(1.0), vec![JudgeNoVerdict; 2]));
}

#[test]
fn each_failure_says_where_its_check_stands_and_what_it_fell_short_of() {
    let keys = "max_turns: 1\nmetrics:\n  - {name: polite, criterion: says please, min_score: 1}";
    let held = case(keys, [("A?", writes("Rome, please."))]).hold();
    assert_eq!(held.kinds(), [FailureKind::Backstop, JudgeNo, JudgeNo]);
    let lines = held.failures.iter().map(|failure| failure.location.as_ref().unwrap().line);
    assert_eq!(Vec::from_iter(lines), [1, 1, 7]);
    assert_eq!(held.failures[1].expected.as_deref(), Some("names Berlin"));
    assert!(held.failures[2].reason.starts_with("scored 0.50, below 1: bot turn 1"));
    let unsure =
        Case { greeting: writes("perhaps, please"), ..case(keys, [("#", Act::default())]) }.hold();
    assert!(
        unsure.failures[1].reason.starts_with("bot turn 1 has no verdict"),
        "{:?}",
        unsure.failures
    );
}

#[test]
fn the_judge_is_told_whether_it_reads_a_transcript_and_is_asked_only_if_the_bot_took_part() {
    for (keys, reply) in [("", writes("Berlin.")), (AUDIO, Act::at(1_500).says("Berlin.", 500))] {
        let case = asking(keys, reply);
        assert_eq!(case.hold().questions[0].transcribed, keys == AUDIO);
        let rubric = Rubric {
            name: "r".into(),
            success: "names Berlin".into(),
            metrics: Vec::new(),
            budgets: Default::default(),
            is_borrowed: false,
            judge: case.scenario.judge.clone(),
            location: None,
        };
        for (messages, kinds) in
            [(vec![bot("Berlin.")], vec![]), (vec![caller("Berlin.")], vec![NoContent])]
        {
            let judge = WordJudge::default();
            let (_, failures) = assess_conversation(
                &rubric,
                &messages,
                Judging { judge: &judge, accepts_unsure: false },
            );
            assert_eq!(Vec::from_iter(failures.iter().map(|failure| failure.kind)), kinds);
            assert!(judge.0.lock().unwrap().iter().all(|one| one.transcribed == (keys == AUDIO)));
        }
    }
}

#[test]
fn latency_runs_from_the_last_stop_before_the_reply() {
    let stops = |act: Act| act.signal(EventKind::UserStoppedSpeaking);
    let reply = stops(stops(Act::at(1_600)).wait(500)).wait(290).says("Berlin.", 500);
    assert_eq!(measured(AUDIO, "latency, min_value: 0.5", reply), (Some(0.3), Some(OutOfRange)));
}

#[test]
fn a_name_in_a_criterion_is_listened_for_and_doubt_of_it_is_undecided() {
    let keys = format!("{AUDIO}metrics: [{{name: city, criterion: says Bonn, min_score: 0.1}}]");
    let kinds = |words| asking(&keys, Act::at(1_500).sound(words, 500)).hold().kinds();
    let unclear = FailureKind::UnclearSpeech;
    assert_eq!(kinds("It is [burling|Berlin], not [bon|Bonn]."), []);
    assert_eq!(kinds("It is [burling|Berlin?], not Bonn."), [unclear]);
    assert_eq!(kinds("It is Berlin, not [bon|Bonn?]."), [unclear]);
    assert_eq!(kinds("It is Dublin, not Bonn."), [JudgeNo]);
}

#[test]
fn a_name_that_the_text_of_the_bots_speech_contradicts_is_undecided() {
    let kinds = |spoken| {
        let reply = Act::at(1_500).writes("It is Berlin.").sound("It is [burling|Berlin].", 500);
        let text = crate::timeline::Report::text(EventKind::TtsResponse, spoken);
        asking(AUDIO, reply.report(text)).hold().kinds()
    };
    assert_eq!(kinds("It is Dublin."), [FailureKind::UnclearSpeech]);
    assert_eq!(kinds("It is Berlin."), []);
}
