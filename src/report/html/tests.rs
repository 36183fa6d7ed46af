//! Pages from results that a test bot cannot be made to give.

use jiff::{SignedDuration, Timestamp};

use super::*;
use crate::measure::Clock;
use crate::outcome::{FailureKind, Outcome};
use crate::report::PlanEnding;
use crate::report::files::Artifacts;
use crate::report::record::Record;
use crate::report::tests::{close_call, failing, result};
use crate::scenario::Scenario;
use crate::suite::RunId;

const HOSTILE: &str = "</script><img onerror=x>\"'\n\0\u{202e}";
const ESCAPED: &str = "&lt;&#x2f;script&gt;&lt;img onerror=x&gt;&quot;&#x27;\\n\\u{0}\\u{202e}";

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

fn check(name: &str, conclusions: &[Conclusion]) -> Check {
    let point = |(hour, &conclusion): (i32, _)| TrendPoint {
        href: format!("runs-{hour}"),
        at: Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hour.into()),
        conclusion,
        tally: Tally::default(),
        latencies_ms: [900.0, 100.0, 500.0].map(|ms| ms + f64::from(hour)).into(),
    };
    let mut points = Vec::from_iter((0..).zip(conclusions).map(point));
    points.reverse();
    Check { name: name.into(), href: "trend".into(), points }
}

#[test]
fn the_index_leads_with_the_checks_whose_latest_run_did_not_pass() {
    use Conclusion::{Failed, Passed};
    let checks = [check("a-mended", &[Failed, Passed]), check("b-broken", &[Passed, Failed])];
    let parts = ["1 of 2 checks not passing", "b-broken", "last passed 1970-01-01 00:", "a-mended"];
    assert_in_order(&index_page(&checks), &parts);
    assert_in_order(&index_page(&[]), &["No check has run yet"]);
}

#[test]
fn a_trend_lists_its_latest_results_with_their_latency() {
    let page = trend_page(&check("hourly", &[Conclusion::Passed; 502]), &[]);
    let parts = ["500 of 500", "<table", "runs-501", "1001&nbsp;ms", "1401&nbsp;ms", "runs-500"];
    assert_in_order(&page, &[&parts[..], &["2 more results not shown"]].concat());
    assert_in_order(&trend_page(&check("new", &[]), &[]), &["it has not run yet"]);
}

#[test]
fn a_checks_name_and_links_stay_text() {
    let mut check = Check { href: HOSTILE.into(), ..check(HOSTILE, &[Conclusion::Failed]) };
    check.points[0].href = HOSTILE.into();
    let link = Link { text: HOSTILE.into(), href: HOSTILE.into() };
    for page in [trend_page(&check, &[link]), index_page(&[check])] {
        assert!(page.contains(ESCAPED), "{page}");
        assert!(!page.replace(ESCAPED, "").contains("onerror"), "{page}");
    }
}
