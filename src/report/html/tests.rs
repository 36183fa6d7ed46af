//! Pages from results that a test bot cannot be made to give.

use super::*;
use crate::measure::Clock;
use crate::outcome::{FailureKind, Outcome};
use crate::report::PlanEnding;
use crate::report::files::Artifacts;
use crate::report::record::Record;
use crate::report::tests::{close_call, failing, half_met, result};
use crate::scenario::Scenario;
use crate::suite::{Conclusion, RunId};

fn page(runs: impl IntoIterator<Item = (String, Outcome)>, conclusion: Conclusion) -> String {
    let mut report = Report::default();
    for (name, outcome) in runs {
        let id = RunId::only("bot.py", &Scenario::scripted(&name, Vec::new()));
        let line = Record::new(&id, &result(outcome), Artifacts::default()).line();
        report.add_record(&line, None).unwrap();
    }
    report.add_ending(PlanEnding { conclusion, ..PlanEnding::unknown() });
    let mut bytes = Vec::new();
    report.write(&[], &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_in_order(page: &str, parts: &[&str]) {
    let mut rest = page.split_once("<main>").unwrap().1;
    for part in parts {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {rest}")).1;
    }
}

#[test]
fn runs_are_listed_by_their_need_for_a_look() {
    let late = Clock { trusted: false, cause: Some("a late frame".into()), ..Clock::default() };
    let runs = [
        ("a-skipped", Outcome { skipped: Some("needs audio".into()), ..Outcome::default() }),
        ("b-passed", Outcome::default()),
        ("c-unsure", Outcome { clock: late, ..close_call() }),
        ("d-undecided", failing(&[FailureKind::NoJudge])),
        ("e-failed", failing(&[FailureKind::Error, FailureKind::Timeout])),
    ];
    let page = page(runs.map(|(name, outcome)| (name.into(), outcome)), Conclusion::Failed);
    let top = ["1 of 5 runs failed", "unsure in 1 run", "ran late in 1 run"];
    let troubled = ["e-failed", "a timeout", "d-undecided", "Other runs"];
    let others = ["c-unsure", "a late frame", "is polite", "0.55", "It is curt.", "b-passed"];
    assert_in_order(&page, &[&top[..], &troubled, &others, &["a-skipped", "needs audio"]].concat());
}

#[test]
fn each_finding_is_shown_with_its_turn_and_words_as_text() {
    let page = page([("a".into(), half_met())], Conclusion::Failed);
    let parts =
        ["<b>met</b> “greets”", "bot turn 2: “&lt;b&gt;Hi", "<b>not met</b> “gives a price”"];
    assert_in_order(&page, &parts);
}

#[test]
fn a_crowd_of_runs_is_counted_whole_and_its_one_failure_is_shown() {
    let passes = (0..4_500).map(|number| (format!("s{number}"), Outcome::default()));
    let failure = ("the-one".to_owned(), failing(&[FailureKind::Timeout]));
    let page = page([failure].into_iter().chain(passes), Conclusion::Failed);
    let parts = ["1 of 4501 runs failed", "the-one", "2501 runs counted, but not listed"];
    assert_in_order(&page, &parts);
}

#[test]
fn a_plan_that_checked_nothing_or_was_cut_off_reads_as_no_pass() {
    let one = || [("a".to_owned(), Outcome::default())];
    assert_in_order(&page([], Conclusion::NothingRan), &["Nothing was checked"]);
    assert_in_order(&page(one(), Conclusion::Interrupted), &["Incomplete: 1 of 1 run passed"]);
}
