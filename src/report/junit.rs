//! `junit.xml`. The bot's fault is a `<failure>`, and ours an `<error>`.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::explain;
use crate::outcome::Status;
use crate::suite::{RunId, RunResult, Summary};

/// The finished runs, by their place in the plan.
#[derive(Default)]
pub(super) struct Junit {
    cases: BTreeMap<usize, TestCase>,
}

impl Junit {
    pub(super) fn add(&mut self, run: usize, id: &RunId, result: &RunResult) {
        let mut case = case(id, status(result));
        case.set_time(Duration::from_millis(result.duration_ms));
        let notes =
            [explain::timings(&result.outcome), explain::cautions(&result.outcome)].concat();
        if !notes.is_empty() {
            case.set_system_out(xml(&notes.join("\n")));
        }
        self.cases.insert(run, case);
    }

    /// A suite for each bot, in plan order. A run that was never made is an error, so that an
    /// interrupted plan does not read as a pass.
    pub(super) fn report(&mut self, runs: &[RunId], summary: &Summary) -> Report {
        let mut suites = Vec::new();
        let mut places = HashMap::new();
        for (run, id) in runs.iter().enumerate() {
            let place = *places.entry(&id.label).or_insert_with(|| {
                suites.push(TestSuite::new(xml(&explain::shown(&id.label))));
                suites.len() - 1
            });
            let case = self.cases.remove(&run).unwrap_or_else(|| case(id, not_run()));
            let suite = &mut suites[place];
            suite.set_time(suite.time.unwrap_or_default() + case.time.unwrap_or_default());
            suite.add_test_case(case);
        }
        let mut report = Report::new("voxcheck");
        report.set_time(summary.duration).add_test_suites(suites);
        report
    }
}

fn case(id: &RunId, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml(&explain::title(id)), status);
    // CI services follow a test by its class, and a URL changes with the port or the deployment.
    let file = id.scenario.split('/').next().unwrap_or_default();
    case.set_classname(xml(&explain::shown(if id.label.contains("://") {
        file
    } else {
        &id.label
    })));
    case
}

fn status(result: &RunResult) -> TestCaseStatus {
    let outcome = &result.outcome;
    let mut status = match outcome.status() {
        Status::Passed => return TestCaseStatus::success(),
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    if let Some(why) = &outcome.skipped {
        status.set_message(xml(&explain::shown(why)));
    } else if let Some(failure) = explain::deciding_failure(outcome) {
        status.set_type(failure.kind.name()).set_message(xml(&explain::headline(failure)));
        status.set_description(xml(&explain::failures(result).join("\n")));
    }
    status
}

fn not_run() -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_type("not_run").set_message("voxcheck was interrupted before this run began");
    status
}

/// XML forbids these two characters outright, and quick-junit lets them through.
fn xml(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
