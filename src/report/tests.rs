//! Outcomes that a test bot cannot be made to give: close calls, a late clock, a skip.

use std::time::Duration;

use serde_json::{Value, json};

use super::files::Artifacts;
use super::junit::Junit;
use super::record::Record;
use super::*;
use crate::judge::{Answer, Question, Subject, Verdict};
use crate::measure::{Clock, Timing};
use crate::outcome::{
    ExpectationOutcome, Failure, FailureKind, Judgement, Outcome, TurnOutcome, TurnStatus,
};
use crate::scenario::{EventKind, Measure, Scenario};
use crate::suite::{Conclusion, Gate, RunId, RunResult, Summary, Tally};

fn id() -> RunId {
    RunId::only("bot.py", &Scenario::scripted("a/b", Vec::new()))
}

pub(super) fn result(outcome: Outcome) -> RunResult {
    RunResult {
        outcome,
        started_at: jiff::Timestamp::UNIX_EPOCH,
        duration_ms: 1500,
        invalid: Vec::new(),
        call_dir: None,
        bot_log: None,
        bot_log_tail: Vec::new(),
    }
}

fn record(outcome: Outcome) -> Value {
    let line = Record::new(&id(), &result(outcome), Artifacts::default()).line();
    serde_json::from_str(&line).unwrap()
}

pub(super) fn failing(kinds: &[FailureKind]) -> Outcome {
    let failures = kinds.iter().map(|&kind| Failure::new(kind, "response", format!("a {kind}")));
    Outcome { failures: failures.collect(), ..Outcome::default() }
}

pub(super) fn close_call() -> Outcome {
    let question = Question {
        criterion: "is polite".into(),
        subject: Subject::BotTurn,
        conversation: Vec::new(),
        transcribed: false,
    };
    let probabilities = [(Answer::Yes, 0.6), (Answer::No, 0.4)].into();
    let verdict = Verdict { answer: Answer::Yes, probabilities, confidence: 0.55, unsure: true };
    let expectation = ExpectationOutcome {
        expectation_index: 0,
        event_name: EventKind::Response,
        passed: true,
        matched: "Sure.".into(),
        judgements: vec![Judgement {
            question,
            verdict,
            findings: Vec::new(),
            reason: Some("It is curt.".into()),
        }],
        second_looks: Vec::new(),
        own_text: None,
    };
    let turn = TurnOutcome {
        turn_index: 0,
        input: Some("Hello".into()),
        status: TurnStatus::Passed,
        expectations: vec![expectation],
        duration_ms: 900,
    };
    Outcome { turns: vec![turn], ..Outcome::default() }
}

/// A failed check whose criterion has a demand that was met, and one that was not.
pub(super) fn half_met() -> Outcome {
    let findings = json!([
        {"part": "demand", "text": "greets", "answer": "yes", "confidence": 0.9, "unsure": false,
         "by_code": false, "quote": {"source": "bot", "turn": 2, "words": "<b>Hi</b>\u{1b}[2J"}},
        {"part": "demand", "text": "gives a price", "answer": "no", "confidence": 0.9,
         "unsure": false, "by_code": false, "quote": null},
    ]);
    let mut outcome = close_call();
    let judgement = &mut outcome.turns[0].expectations[0].judgements[0];
    judgement.findings = serde_json::from_value(findings).unwrap();
    (judgement.verdict, judgement.reason) = (Verdict::certain(Answer::No), None);
    let failure = Failure::new(FailureKind::JudgeNo, "response", judgement.grounds());
    outcome.failures.push(Failure { turn_index: Some(0), expectation_index: Some(0), ..failure });
    outcome
}

#[test]
fn a_failure_names_the_unmet_demand_and_lists_every_finding_as_text() {
    let lines = explain::failures(&result(half_met()));
    assert_eq!(lines[0], r#"judge_no (turn 0, response): not met: "gives a price""#);
    assert!(lines[1].starts_with(r#"  met: "greets" (bot turn 2: "<b>Hi</b>"#), "{lines:?}");
    assert!(!lines[1].contains('\u{1b}') && lines[2].starts_with("  not met"), "{lines:?}");
    let record = record(half_met());
    let findings = &record["turns"][0]["expectations"][0]["judgements"][0]["findings"];
    assert_eq!(findings[0]["quote"]["turn"], 2);
}

#[test]
fn a_close_call_and_a_late_clock_are_marked() {
    let clock =
        Clock { trusted: false, cause: Some("a frame was late".into()), ..Clock::default() };
    let outcome = Outcome { clock, ..close_call() };
    let marks = [
        "unsure: turn 0: \"is polite\" judged met, with confidence 0.55: It is curt.",
        "untrusted clock: a frame was late",
    ];
    assert_eq!(explain::cautions(&outcome), marks);

    let record = record(outcome);
    let judgement = json!({
        "criterion": "is polite",
        "verdict": "yes",
        "confidence": 0.55,
        "probabilities": {"yes": 0.6, "no": 0.4},
        "unsure": true,
        "findings": [],
        "reason": "It is curt.",
    });
    assert_eq!(record["turns"][0]["expectations"][0]["judgements"], json!([judgement]));
    assert_eq!([&record["unsure"], &record["clock"]["trusted"]], [true, false]);
}

#[test]
fn an_unanswered_spoken_turn_is_shown_with_its_reason() {
    let timing = Timing {
        measures: [(Measure::VoiceToVoice, None)].into(),
        missing: [(Measure::VoiceToVoice, "no reply".into())].into(),
        ..Timing::default()
    };
    let typed = Outcome { timings: vec![timing], ..close_call() };
    assert_eq!(explain::timings(&typed), [] as [&str; 0]);
    let spoken =
        Outcome { clock: Clock { mic_late_max_ms: Some(1.0), ..Clock::default() }, ..typed };
    assert_eq!(explain::timings(&spoken), ["turn 0  no voice_to_voice_ms (no reply)  \"Hello\""]);
}

#[test]
fn only_an_undecided_run_has_an_error() {
    assert_eq!(record(failing(&[FailureKind::NoJudge]))["error"], "a no_judge");
    assert_eq!(
        record(failing(&[FailureKind::NoJudge, FailureKind::Timeout]))["error"],
        Value::Null
    );
}

#[test]
fn junit_keeps_failures_errors_and_skips_apart() {
    let outcomes = [
        Outcome::default(),
        failing(&[FailureKind::Error, FailureKind::Timeout]),
        failing(&[FailureKind::JudgeNoVerdict]),
        Outcome { skipped: Some("needs audio".into()), ..Outcome::default() },
    ];
    let mut junit = Junit::default();
    for (run, outcome) in outcomes.into_iter().enumerate() {
        junit.add(run, &id(), &result(outcome));
    }
    let summary = Summary {
        conclusion: Conclusion::Interrupted,
        total: Tally::default(),
        pairs: Vec::new(),
        gate: Gate::AllPass,
        duration: Duration::ZERO,
    };
    let report = junit.report(&vec![id(); 5], &summary);
    assert_eq!([report.tests, report.failures, report.errors, report.skipped], [5, 1, 2, 1]);
    let xml = report.to_string().unwrap();
    for part in [
        r#"<failure message="timeout (response): a timeout" type="timeout">"#,
        r#"<error message="judge_no_verdict (response): a judge_no_verdict" type="judge_no_verdict">"#,
        r#"<skipped message="needs audio"/>"#,
        r#"type="not_run""#,
    ] {
        assert!(xml.contains(part), "no {part} in {xml}");
    }
}

#[test]
fn a_long_text_is_cut_between_characters() {
    assert_eq!(explain::clip("語\n語語", 3), "語\\n語...");
}
