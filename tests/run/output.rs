//! What a person reads, in the terminal and in JUnit.

use serde_json::json;

use super::Desk;
use crate::support::Run;

/// `text` with what changes from run to run blanked: ports and times.
fn steady(text: &str) -> String {
    let varying = fancy_regex::Regex::new(r"(?<=127\.0\.0\.1:)\d+|\b\d+\.\d+(?![.:\d])").unwrap();
    varying.replace_all(text, "N").into_owned()
}

#[test]
fn a_failure_explains_itself_alike_in_the_terminal_and_in_junit() {
    let desk = Desk::new();
    let run = desk.run("pass.yaml fail.yaml --out out");
    assert_eq!(steady(&run.expect_exit(1).stdout), include_str!("golden/terminal.txt"));
    assert_eq!(run.stderr, "");
    assert_eq!(steady(&desk.sandbox.read("out/junit.xml")), include_str!("golden/junit.xml"));
}

#[test]
fn verbose_shows_each_turn_and_check() {
    let run = Desk::new().run("pass.yaml -v");
    assert_eq!(steady(&run.expect_exit(0).stdout), include_str!("golden/verbose.txt"));
}

#[test]
fn hostile_names_and_replies_stay_text() {
    let desk = Desk::new();
    let hostile = "'\"\n\u{1b}[2J\u{202e}\u{ffff}]]></script><img onerror=x>&";
    let turns =
        json!([{"user": hostile, "expect": [{"event": "response", "text_excludes": "img"}]}]);
    let scenarios = [format!("../../{hostile}"), "x".repeat(400), "x".repeat(401)];
    let scenarios = scenarios.map(|name| json!({"name": name, "turns": turns}));
    let file = format!("{:#}", json!({"name": "..", "scenarios": scenarios}))
        .replace('\u{ffff}', "\\uffff");
    desk.sandbox.write("hostile.yaml", file);
    let mut command = desk.command("hostile.yaml -v -d --out deep/er/out");
    let run = Run::of(&mut command);

    let records = desk.sandbox.read_json_lines("deep/er/out/results.jsonl");
    assert_eq!(records.len(), 3, "{run}");
    assert_eq!(records[0]["scenario"], format!("../../../{hostile}"));
    let junit = desk.sandbox.read("deep/er/out/junit.xml");
    assert!(
        !junit.contains(['\u{ffff}']) && !junit.contains("<img") && !junit.contains("]]>"),
        "{junit}"
    );
    for text in [&run.expect_exit(1).stdout, &run.stderr, &junit] {
        assert!(!text.contains(['\u{1b}', '\u{202e}']), "{text}");
    }
    assert!(run.stdout.contains("[2J") && run.stdout.contains("</script><img onerror=x>"), "{run}");

    let files = desk.files("");
    for file in files.iter().filter(|file| !file.ends_with(".yaml")) {
        assert!(file.starts_with("deep/er/out/"), "{file}");
        assert!(file.chars().all(|c| c.is_ascii_alphanumeric() || "/._-= ".contains(c)), "{file}");
    }
    assert_eq!(files.iter().filter(|file| file.ends_with(".eval.log")).count(), 3);
    assert_eq!(std::fs::read_dir(desk.sandbox.path("deep/er/out/calls")).unwrap().count(), 3);
}
