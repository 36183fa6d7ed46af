//! Many calls, and a long one: a real call's files, multiplied and stretched.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;

use serde_json::{Value, json};

use super::{call_parrot, echo};
use crate::support::Sandbox;
use crate::support::browser::Browser;

/// The record of a failed call in `out`, whose recording is now `seconds` long.
fn recorded_call(sandbox: &Sandbox, seconds: u32) -> Value {
    let run = call_parrot(sandbox, &[echo("a", "Oslo", "Rome")], "--out out --json");
    let path = sandbox.path("out/calls/echo__a/call.wav");
    let format = hound::SampleFormat::Int;
    let spec = hound::WavSpec {
        channels: 2,
        sample_rate: 8000,
        bits_per_sample: 16,
        sample_format: format,
    };
    hound::WavWriter::create(&path, spec).unwrap().finalize().unwrap();
    let (file, bytes) = (File::options().write(true).open(&path).unwrap(), seconds * 8000 * 4);
    file.write_all_at(&bytes.to_le_bytes(), 40).unwrap();
    file.set_len(44 + u64::from(bytes)).unwrap();
    run.expect_exit(1).json()
}

fn open_report(sandbox: &Sandbox, most_bytes: u64) -> Browser {
    sandbox.voxcheck(["report", "out"]).expect_exit(0);
    let bytes = fs::metadata(sandbox.path("report.html")).unwrap().len();
    assert!(bytes < most_bytes, "{bytes}");
    let mut browser = Browser::start();
    browser.open(&sandbox.path("report.html"));
    browser
}

#[test]
fn of_200_calls_all_are_drawn_and_the_failures_have_their_sound() {
    let sandbox = Sandbox::new();
    let failed = recorded_call(&sandbox, 20);
    let records = (0..200).map(|number| {
        let mut record = failed.clone();
        record["scenario"] = format!("call-{number:03}").into();
        if number < 190 {
            (record["status"], record["failures"]) = (json!("passed"), json!([]));
        }
        format!("{record}\n")
    });
    sandbox.write("out/results.jsonl", String::from_iter(records));
    let summary = sandbox.read("out/summary.json");
    let counts = summary.replace(r#""passed":0,"failed":1"#, r#""passed":190,"failed":10"#);
    sandbox.write("out/summary.json", counts);

    let mut browser = open_report(&sandbox, 16_000_000);
    browser
        .expect_text("h1", "10 of 200 runs failed")
        .expect_text("#cuts", "155 calls without sound");
    let counts = [".wave.bot", "#troubled audio", ".run[open]"].map(|it| browser.texts(it).len());
    assert_eq!(counts, [200, 10, 3]);
    browser.type_into("#filter", "CALL-04");
    assert_eq!(browser.texts(".run:not([hidden])").len(), 10);
}

#[test]
fn a_half_hour_call_opens_at_its_failure_and_plays_around_it() {
    let sandbox = Sandbox::new();
    recorded_call(&sandbox, 1800);
    let timeline = "out/calls/echo__a/timeline.jsonl";
    let late = fancy_regex::Regex::new(r#"_ns":(\d+)"#).unwrap();
    let twenty_minutes_on = |found: &fancy_regex::Captures<'_, str>| {
        format!(r#"_ns":{}"#, found[1].parse::<u64>().unwrap() + 1_200_000_000_000)
    };
    sandbox.write(timeline, &*late.replace_all(&sandbox.read(timeline), twenty_minutes_on));

    let mut browser = open_report(&sandbox, 5_000_000);
    browser.expect_text("output", "between 19:00").expect_text("output", "and 24:00");
    let x = browser.number("document.querySelector('.turn.failed').getBoundingClientRect().x");
    assert!((0.0..1200.0).contains(&x), "{x}");
    assert_eq!(browser.play_by_click(".line.caller button", 0.5).round(), 60.0);
}
