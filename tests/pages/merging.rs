//! `voxcheck report`, on shards and on folders that are not what they should be.

use std::fs;

use super::{call_parrot, echo};
use crate::support::Sandbox;
use crate::support::browser::Browser;

/// Shards `one` and `two` of four scenarios, of which the last fails.
fn shards() -> Sandbox {
    let sandbox = Sandbox::new();
    let scenarios = [("a", "Rome"), ("b", "Rome"), ("c", "Rome"), ("d", "Oslo")]
        .map(|(name, said)| echo(name, said, "Rome"));
    call_parrot(&sandbox, &scenarios, "--shard 1/2 --out one").expect_exit(0);
    call_parrot(&sandbox, &scenarios, "--shard 2/2 --out two").expect_exit(1);
    sandbox
}

#[test]
fn shards_merge_wherever_they_were_moved_and_a_missing_one_is_no_pass() {
    let sandbox = shards();
    fs::rename(sandbox.path("two"), sandbox.path("moved")).unwrap();
    let merged = sandbox.voxcheck(["report", "one", "moved", "-o", "new/all.html"]);
    assert_eq!(merged.expect_exit(0).stdout, "1 of 4 runs failed\nreport: new/all.html\n");
    assert_eq!(merged.stderr, "");
    let mut browser = Browser::start();
    browser.open(&sandbox.path("new/all.html")).expect_text("#run-1 .line.bot", "You said: Oslo");
    let names = browser.texts(".run .name");
    assert!(names.len() == 4 && names[0].starts_with("echo/d"), "{names:?}");

    browser.open(&sandbox.path("one/report.html")).expect_text("h1:has(.passed)", "2 runs passed");
    browser.expect_text("header", "shard 1/2");
    sandbox.voxcheck(["report", "one"]).expect_exit(0).expect_output("lacks shard 2/2");
    browser.open(&sandbox.path("report.html")).expect_text("h1:has(.undecided)", "Incomplete");
}

#[test]
fn a_folder_that_lacks_a_part_still_gives_a_page_that_says_so() {
    let sandbox = shards();
    fs::remove_file(sandbox.path("one/summary.json")).unwrap();
    sandbox.write("two/calls/echo__d/call.wav", "RIFF");
    fs::remove_dir_all(sandbox.path("two/calls/echo__b")).unwrap();
    let resaved =
        format!("\u{feff}{}\r\n", sandbox.read("one/results.jsonl").replace('\n', "\r\n"));
    sandbox.write("one/results.jsonl", resaved);

    let run = sandbox.voxcheck(["report", "one", "two"]);
    run.expect_exit(0).expect_output("Incomplete: 3 of 4 runs passed");
    run.expect_output("one has no summary.json").expect_output("2 calls could not be read");
    let mut browser = Browser::start();
    browser.open(&sandbox.path("report.html")).expect_text(".gap", "runs may be missing");
    browser.expect_text("#run-1 .notice", "call.wav").expect_text("#run-1 .failure", "Oslo");
}

#[test]
fn what_is_no_run_folder_is_refused_and_nothing_is_replaced() {
    let sandbox = shards();
    let (results, summary) = (sandbox.read("one/results.jsonl"), sandbox.read("one/summary.json"));
    let first_line = results.split_inclusive('\n').next().unwrap();
    for (name, results) in [
        ("torn", &results[..results.len() - 9]),
        ("short", first_line),
        ("newer", &results.replace("\"schema\":1", "\"schema\":2")),
    ] {
        sandbox.write(&format!("{name}/results.jsonl"), results);
        sandbox.write(&format!("{name}/summary.json"), &summary);
    }
    let earlier = sandbox.read("two/report.html");
    sandbox.write("report.html", &earlier);
    for (arguments, code, message) in [
        ("absent", 2, "absent: there is no such folder"),
        ("one/calls", 2, "it holds no results.jsonl"),
        ("one/results.jsonl", 2, "it is not a folder"),
        ("one ./one", 2, "named twice"),
        ("two torn", 2, "torn/results.jsonl:2: it is damaged"),
        ("short", 2, "it holds 1 result, and summary.json counts 2"),
        ("newer", 2, "a newer voxcheck"),
        ("one -o one/results.jsonl", 2, "end it in .html"),
        ("one two -o echo.yaml/all.html", 3, "cannot write"),
    ] {
        let run = sandbox.voxcheck(["report"].into_iter().chain(arguments.split(' ')));
        run.expect_exit(code).expect_output(message);
    }
    assert_eq!(sandbox.read("report.html"), earlier);
    assert_eq!(sandbox.read("one/results.jsonl"), results);
}

#[test]
fn a_record_cannot_put_a_call_from_outside_its_folder_on_the_page() {
    let sandbox = shards();
    let absolute = sandbox.path("two/calls/echo__d");
    let results = sandbox
        .read("one/results.jsonl")
        .replace("\"calls/echo__a\"", "\"../two/calls/echo__d\"")
        .replace("\"calls/echo__c\"", &format!("{absolute:?}"));
    assert_eq!(results.matches("echo__d").count(), 2);
    sandbox.write("one/results.jsonl", results);
    sandbox.voxcheck(["report", "one"]).expect_exit(0);
    assert!(!sandbox.read("report.html").contains("Oslo"));
}
