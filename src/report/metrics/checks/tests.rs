use super::*;
use crate::report::metrics::MetricsFile;

fn run(scenario: &str, status: Status, latencies_ms: &[f64]) -> RunDigest {
    let latencies_ms = latencies_ms.iter().map(|&ms| (Measure::VoiceToVoice, ms)).collect();
    RunDigest { scenario: scenario.into(), status, latencies_ms }
}

/// `text` with one more result, by way of reading it back.
fn added(text: &str, check: &str, conclusion: Conclusion, at: i64, runs: &[RunDigest]) -> String {
    let mut metrics = Metrics::default();
    metrics.read(text).unwrap();
    let (ended_at, duration) = (Timestamp::from_second(at).unwrap(), Duration::from_secs(2));
    metrics.add(&CheckResult { check, conclusion, ended_at, duration, runs });
    metrics.render()
}

#[test]
fn counters_go_on_and_a_failure_keeps_the_last_success() {
    let text = added("", "a", Conclusion::Passed, 10, &[run("x", Status::Passed, &[800.0, 801.0])]);
    let text = added(&text, "b", Conclusion::Interrupted, 15, &[]);
    let text = added(&text, "a", Conclusion::Failed, 20, &[run("y", Status::Failed, &[20_000.0])]);
    for line in [
        r#"voxcheck_check_up{check="a"} 0"#,
        r#"voxcheck_check_last_run_timestamp_seconds{check="a"} 20"#,
        r#"voxcheck_check_last_success_timestamp_seconds{check="a"} 10"#,
        r#"voxcheck_check_last_success_timestamp_seconds{check="b"} 0"#,
        r#"voxcheck_check_results_total{check="a",result="passed"} 1"#,
        r#"voxcheck_check_results_total{check="b",result="undecided"} 1"#,
        r#"voxcheck_runs_total{check="a",status="failed"} 1"#,
        r#"voxcheck_scenario_up{check="a",scenario="y"} 0"#,
        r#"voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="0.8"} 1"#,
        r#"voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="10.0"} 2"#,
        r#"voxcheck_latency_seconds_bucket{check="a",measure="voice_to_voice",le="+Inf"} 3"#,
        r#"voxcheck_latency_seconds_sum{check="a",measure="voice_to_voice"} 21.601"#,
    ] {
        assert!(text.lines().any(|it| it == line), "no {line} in\n{text}");
    }
    assert!(!text.contains(r#"scenario="x""#), "{text}");
}

#[test]
fn any_name_stays_inside_its_label() {
    let runs = [run("a\"} 1\nfake 2\\\r\x1b", Status::Passed, &[])];
    let once = added("", "q\" \\", Conclusion::Passed, 1, &runs);
    let twice = added(&once, "q\" \\", Conclusion::Passed, 1, &runs);
    let line = r#"voxcheck_scenario_up{check="q\" \\",scenario="a\"} 1\nfake 2\\\\r\\u{1b}"} 1"#;
    assert!(twice.lines().any(|it| it == line), "{twice}");
    assert_eq!(once.lines().count(), twice.lines().count());
}

#[test]
fn a_file_of_other_things_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("node.prom");
    std::fs::write(&path, "# a comment\nnode_load1 0.5\n").unwrap();
    let refusal = MetricsFile::new(&path).err().unwrap().to_string();
    assert!(refusal.contains("line 2 is not voxcheck's"), "{refusal}");
    assert!(MetricsFile::new(folder.path()).is_err());
    assert!(MetricsFile::new(&folder.path().join("missing/a.prom")).is_err());
}
