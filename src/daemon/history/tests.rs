use super::*;
use crate::outcome::Outcome;
use crate::scenario::Scenario;
use crate::session::harness_error;

const ROOMY: Retention = Retention { age: Duration::from_secs(100), bytes: i64::MAX };

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

/// A run with a folder. One that has only begun is an error, and a finished one a pass.
fn put(history: &History, plan: i64, number: u32, stage: Stage) {
    let failures =
        Vec::from_iter(matches!(stage, Stage::Begun).then(|| harness_error("cut short")));
    let result = RunResult {
        outcome: Outcome { failures, ..Outcome::default() },
        started_at: at(0),
        duration_ms: 0,
        call_dir: None,
        bot_log: None,
        bot_log_tail: Vec::new(),
    };
    let id = RunId::only("bot", &Scenario::scripted("a", Vec::new()));
    fs::create_dir_all(history.call_dir(plan, number)).unwrap();
    history.put_run(plan, number, &id, &result, stage).unwrap();
}

fn pass(history: &History, check: &str, second: i64, call_bytes: i64) -> i64 {
    let plan = history.begin(check, at(second)).unwrap();
    put(history, plan, 0, Stage::Finished { call_bytes });
    history.end(plan, &Ending::new(Conclusion::Passed, None), at(second)).unwrap();
    plan
}

fn kept(history: &History) -> Vec<i64> {
    let plans = Vec::from_iter(history.plans(None, None, 100).unwrap().iter().map(|it| it.id));
    let folders = fs::read_dir(history.calls_dir()).unwrap().count();
    assert_eq!(folders, plans.iter().filter(|id| history.plan_dir(**id).exists()).count());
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
    let metrics = history.metrics().unwrap().render();
    assert!(metrics.contains("{check=\"a\",result=\"passed\"} 2\n"), "{metrics}");
    assert!(!metrics.contains("retired"), "{metrics}");
}

#[test]
fn the_oldest_go_until_the_rest_fit_but_never_the_newest() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), Retention { bytes: 250_000, ..ROOMY }).unwrap();
    let plans = [1, 2, 3, 4].map(|second| pass(&history, "a", second, 100_000));
    history.prune(at(5)).unwrap();
    assert_eq!(kept(&history), [plans[3], plans[2]]);
    let huge = pass(&history, "a", 6, 900_000);
    history.prune(at(7)).unwrap();
    assert_eq!(kept(&history), [huge]);
}

#[test]
fn a_plan_that_was_cut_short_keeps_its_finished_runs() {
    let dir = tempfile::tempdir().unwrap();
    let history = History::open(dir.path(), ROOMY).unwrap();
    let plan = history.begin("a", at(0)).unwrap();
    put(&history, plan, 0, Stage::Begun);
    put(&history, plan, 0, Stage::Finished { call_bytes: 0 });
    put(&history, plan, 1, Stage::Begun);
    fs::create_dir_all(history.plan_dir(99)).unwrap();
    assert!(matches!(History::open(dir.path(), ROOMY), Err(HistoryError::Taken)));
    drop(history);

    let history = History::open(dir.path(), ROOMY).unwrap();
    let summary = history.plan(plan).unwrap().unwrap().summary.unwrap();
    assert_eq!(summary.conclusion, Conclusion::Undecided);
    assert_eq!(summary.total, Tally { passed: 1, errors: 1, ..Tally::default() });
    assert_eq!(kept(&history), [plan]);
    assert_eq!([0, 1].map(|run| history.call_dir(plan, run).exists()), [true, false]);
}

#[test]
fn a_migration_is_whole_or_not_at_all_and_a_newer_schema_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    pass(&History::open(dir.path(), ROOMY).unwrap(), "a", 1, 0);
    let mut db = Connection::open(dir.path().join(DATABASE)).unwrap();
    let next = [schema::STEPS, &["ALTER TABLE plans ADD note INTEGER DEFAULT 7"]].concat();
    assert!(schema::migrate(&mut db, &[&next[..], &["no such statement"]].concat()).is_err());
    assert!(ids(&db, "SELECT note FROM plans", []).is_err());

    schema::migrate(&mut db, &next).unwrap();
    schema::migrate(&mut db, &next).unwrap();
    assert_eq!(ids(&db, "SELECT note FROM plans", []).unwrap(), [7]);
    assert!(matches!(History::open(dir.path(), ROOMY), Err(HistoryError::Newer(_))));
}
