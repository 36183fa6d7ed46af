use std::fs;

use super::*;
use crate::outcome::Outcome;
use crate::report::html::TrendLatency;
use crate::report::metrics::{Metrics, RunDigest};
use crate::scenario::Scenario;
use crate::session::harness_error;
use crate::suite::Tally;

const ROOMY: Retention = Retention { age: Duration::from_secs(100), bytes: i64::MAX };

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// A run with a folder. One that has only begun is an error, and a finished one a pass.
fn put(history: &History, plan: i64, number: u32, stage: RunStage) {
    let failures =
        Vec::from_iter(matches!(stage, RunStage::Begun).then(|| harness_error("cut short")));
    let result = RunResult {
        outcome: Outcome { failures, ..Outcome::default() },
        started_at: at(0),
        duration_ms: 0,
        invalid: Vec::new(),
        call_dir: None,
        bot_log: None,
        bot_log_tail: Vec::new(),
    };
    let id = RunId::only("bot", &Scenario::scripted("a", Vec::new()));
    fs::create_dir_all(history.folder.call_dir(plan, number)).unwrap();
    history.put_run(plan, number, &id, &result, stage).unwrap();
}

fn pass(history: &History, check: &str, second: i64, call_bytes: i64) -> i64 {
    let plan = history.begin(check, at(second)).unwrap();
    put(history, plan, 0, RunStage::Finished { call_bytes });
    end(history, plan, check, second);
    plan
}

fn end(history: &History, plan: i64, check: &str, second: i64) {
    let (started_at, ended_at) = (at(second), at(second));
    let result = PlanResult::new(Conclusion::Passed, None);
    history
        .end(EndedPlan { id: Some(plan), check: check.into(), started_at, ended_at, result })
        .unwrap();
}

fn kept(history: &History) -> Vec<i64> {
    let plans = Vec::from_iter(
        history.reader().unwrap().plans(None, None, 100).unwrap().iter().map(|it| it.id),
    );
    let folders = fs::read_dir(history.folder.calls_dir()).unwrap().count();
    assert_eq!(folders, plans.iter().filter(|id| history.folder.plan_dir(**id).exists()).count());
    plans
}

#[test]
fn old_plans_go_and_their_counts_stay() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), ROOMY).unwrap();
    let under_way = history.begin("slow", at(0)).unwrap();
    pass(&history, "retired", 1, 0);
    pass(&history, "a", 2, 0);
    let young = pass(&history, "a", 150, 0);
    history.prune(at(200)).unwrap();
    assert_eq!(kept(&history), [young, under_way]);
    let checks = history.checks(at(200)).unwrap();
    let metrics = Metrics::from_iter(checks.into_iter().map(|check| check.metrics)).render();
    assert!(metrics.contains("{check=\"a\",result=\"passed\"} 2\n"), "{metrics}");
    assert!(!metrics.contains("retired"), "{metrics}");
}

#[test]
fn the_oldest_go_until_the_rest_fit_but_never_the_newest() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), Retention { bytes: 3_000_000, ..ROOMY }).unwrap();
    let plans = [1, 2, 3, 4].map(|second| pass(&history, "a", second, 1_000_000));
    history.prune(at(5)).unwrap();
    assert_eq!(kept(&history), [plans[3], plans[2]]);
    let huge = pass(&history, "a", 6, 9_000_000);
    history.prune(at(7)).unwrap();
    assert_eq!(kept(&history), [huge]);
    assert!(!history.folder.call_dir(huge, 0).exists());
    assert!(history.reader().unwrap().run(huge, 0).unwrap().is_some());
}

#[test]
fn a_plan_that_was_cut_short_keeps_its_finished_runs() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), ROOMY).unwrap();
    let plan = history.begin("a", at(0)).unwrap();
    put(&history, plan, 0, RunStage::Begun);
    put(&history, plan, 0, RunStage::Finished { call_bytes: 0 });
    put(&history, plan, 1, RunStage::Begun);
    fs::create_dir_all(history.folder.plan_dir(99)).unwrap();
    assert!(matches!(History::open(dir.path(), ROOMY), Err(HistoryError::Taken)));
    drop(history);

    let history = History::open(dir.path(), ROOMY).unwrap();
    let summary = history.reader().unwrap().plan(plan).unwrap().unwrap().summary.unwrap();
    assert_eq!(summary.conclusion, Conclusion::Undecided);
    assert_eq!(summary.total, Tally { passed: 1, errors: 1, ..Tally::default() });
    assert_eq!(kept(&history), [plan]);
    assert_eq!([0, 1].map(|run| history.folder.call_dir(plan, run).exists()), [true, false]);
}

#[test]
fn a_migration_is_whole_or_not_at_all_and_a_newer_schema_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    pass(&History::open(dir.path(), ROOMY).unwrap(), "a", 1, 0);
    let mut db = Connection::open(dir.path().join("history.sqlite3")).unwrap();
    let next = [schema::STEPS, &["ALTER TABLE plans ADD note INTEGER DEFAULT 7"]].concat();
    assert!(schema::migrate(&mut db, &[&next[..], &["no such statement"]].concat()).is_err());
    assert!(read::column::<i64>(&db, "SELECT note FROM plans", []).is_err());

    schema::migrate(&mut db, &next).unwrap();
    schema::migrate(&mut db, &next).unwrap();
    assert_eq!(read::column::<i64>(&db, "SELECT note FROM plans", []).unwrap(), [7]);
    assert!(matches!(History::open(dir.path(), ROOMY), Err(HistoryError::Newer(_))));
}

#[test]
fn a_plan_under_way_stays_within_the_size_and_is_still_counted_whole() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), Retention { bytes: 400_000, ..ROOMY }).unwrap();
    let plan = history.begin("a", at(0)).unwrap();
    for number in 0..1000 {
        put(&history, plan, number, RunStage::Finished { call_bytes: 0 });
        history.prune(at(1)).unwrap();
        let files = fs::read_dir(dir.path()).unwrap().map(|it| it.unwrap().metadata().unwrap());
        let bytes: u64 = files.map(|file| file.len()).sum();
        assert!(bytes <= 400_000, "{bytes} bytes after run {number}");
    }
    end(&history, plan, "a", 2);
    let reader = history.reader().unwrap();
    assert_eq!(reader.plan(plan).unwrap().unwrap().summary.unwrap().total.passed, 1000);
    assert!((100..1000).contains(&reader.digests(plan).unwrap().len()));
}

#[test]
fn a_check_is_overdue_after_twice_its_interval_and_an_hour_at_least() {
    const HOUR: i64 = 3600;
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), ROOMY).unwrap();
    for (check, second) in [("daily", 0), ("often", 24 * HOUR - 60)] {
        pass(&history, check, second, 0);
        pass(&history, check, 24 * HOUR, 0);
    }
    for (silent_seconds, expected) in [
        (HOUR, [false, false]),
        (HOUR + 1, [false, true]),
        (48 * HOUR, [false, true]),
        (48 * HOUR + 1, [true, true]),
    ] {
        let checks = history.checks(at(24 * HOUR + silent_seconds)).unwrap();
        assert_eq!(Vec::from_iter(checks.iter().map(|it| it.is_overdue)), expected);
    }
}

#[test]
fn a_summarys_percentiles_are_of_all_turns_or_a_benchs_own() {
    let turns = Vec::from_iter((1..=1001).map(|ms| ("voice_to_voice_ms", ms)));
    let digest = serde_json::json!({"scenario": "a", "status": "passed", "latencies_ms": turns});
    let runs: [RunDigest; 1] = [serde_json::from_value(digest).unwrap()];
    let mut result = PlanResult::new(Conclusion::Passed, None);
    let latency = |result: &_| summary::PlanSummary::new(result, &runs).latency.unwrap();
    assert_eq!(latency(&result), TrendLatency { count: 1001, p50: Some(501.0), p95: Some(951.0) });

    let figures = |count, p50| serde_json::json!({"count": count, "p50": p50, "p95": null});
    for (plain_turns, count, p50) in [(4, 4, 400.0), (0, 2, 900.0)] {
        let summary = serde_json::json!({
            "voice_to_voice_ms": figures(plain_turns, 400.0),
            "tool_turns": {"voice_to_voice_ms": figures(2, 900.0)},
        });
        result.bench = Some(crate::daemon::BenchFigures { summary, calls: Vec::new() });
        assert_eq!(latency(&result), TrendLatency { count, p50: Some(p50), p95: None });
    }
}
