//! Saved calls, scored again with no bot.

use serde_json::Value;

use super::files::SPOKEN;
use super::{Desk, FAILING, PASSING, column};
use crate::support::{self, ClockBot, Run};

fn replay(desk: &Desk, arguments: &str) -> Run {
    desk.sandbox.voxcheck(["replay", "--json"].into_iter().chain(arguments.split(' ')))
}

fn assert_same_verdicts(live: &[Value], again: &[Value]) {
    assert_eq!(live.len(), again.len());
    for (live, again) in live.iter().zip(again) {
        for field in [
            "bot",
            "name",
            "scenario",
            "attempt",
            "status",
            "failures",
            "turns",
            "timings",
            "greeting_ms",
        ] {
            assert_eq!(live[field], again[field], "{field}");
        }
    }
}

#[test]
fn a_moved_run_folder_gives_the_live_verdicts_with_no_bot_and_no_scenario_file() {
    let desk = Desk::new();
    let live = desk.run("pass.yaml fail.yaml --json --out out").expect_exit(1).json_lines();
    std::fs::rename(desk.sandbox.path("out"), desk.sandbox.path("moved")).unwrap();
    std::fs::remove_file(desk.sandbox.path("fail.yaml")).unwrap();
    let calls = desk.bot.seen();

    assert_same_verdicts(&live, &replay(&desk, "moved --out again").expect_exit(1).json_lines());
    assert_eq!(desk.files("again"), ["junit.xml", "report.html", "results.jsonl", "summary.json"]);
    assert_eq!(
        replay(&desk, "moved/calls/echo__right").expect_exit(0).json()["scenario"],
        "echo/right"
    );
    assert_eq!(desk.bot.seen(), calls);
}

#[test]
fn edited_checks_change_the_verdict() {
    let desk = Desk::new();
    desk.run("pass.yaml fail.yaml --out out").expect_exit(1);

    desk.sandbox.write("stricter.yaml", PASSING.replace("text_contains", "text_excludes"));
    let record = replay(&desk, "out --scenario stricter.yaml").expect_exit(1).json();
    assert_eq!(record["failures"][0]["kind"], "text_present");

    let mended = FAILING.replace("Berlin", "Sydney");
    desk.sandbox.write(
        "mended.yaml",
        mended.split("      - user: Never").next().unwrap().replace("wrong", "renamed"),
    );
    replay(&desk, "out/calls/echo__wrong --scenario mended.yaml").expect_exit(0);
    replay(&desk, "out --scenario mended.yaml").expect_exit(2).expect_output("nothing to replay");

    // The saved call ended before its second turn, so that turn cannot be decided.
    desk.sandbox.write("longer.yaml", mended);
    assert_eq!(
        column(&replay(&desk, "out --scenario longer.yaml").expect_exit(3).json_lines(), "status"),
        ["error"]
    );
}

#[test]
fn a_run_is_never_overwritten_by_its_replay() {
    let desk = Desk::new();
    desk.run("pass.yaml --out out").expect_exit(0);
    let files = desk.files("out");
    replay(&desk, "out --out ./out --overwrite").expect_exit(2);
    replay(&desk, "out/calls/echo__right --out out --overwrite").expect_exit(2);
    assert_eq!(desk.files("out"), files);
}

#[test]
fn a_missing_or_damaged_run_is_no_pass() {
    let desk = Desk::new();
    replay(&desk, "nowhere").expect_exit(2).expect_output("--out");
    desk.run("pass.yaml --out out").expect_exit(0);
    std::fs::remove_dir_all(desk.sandbox.path("out/calls")).unwrap();
    replay(&desk, "out").expect_exit(3);
    desk.sandbox.write("out/results.jsonl", "{\"bot\": ");
    replay(&desk, "out").expect_exit(2).expect_output("cannot read");
}

#[test]
fn a_part_of_a_plan_does_not_replay_as_the_whole() {
    let desk = Desk::new();
    desk.run("pass.yaml fail.yaml --shard 1/2 --out out").expect_exit(0);
    replay(&desk, "out --out again").expect_exit(0);
    desk.sandbox.voxcheck(["report", "again"]).expect_output("Incomplete");

    desk.run("pass.yaml fail.yaml --out cut").expect_exit(1);
    desk.sandbox.write("cut/results.jsonl", desk.sandbox.read("out/results.jsonl"));
    replay(&desk, "cut").expect_exit(2).expect_output("copy it again");

    // As a voxcheck that was killed leaves it.
    std::fs::remove_file(desk.sandbox.path("out/summary.json")).unwrap();
    replay(&desk, "out").expect_exit(3).expect_output("did not come to its end");
    replay(&desk, "out --scenario pass.yaml").expect_exit(3);
    replay(&desk, "out/calls/echo__right").expect_exit(0);
}

#[test]
fn two_edits_of_one_name_are_refused() {
    let desk = Desk::new();
    desk.run("pass.yaml --out out").expect_exit(0);
    desk.sandbox.write("stricter.yaml", PASSING.replace("text_contains", "text_excludes"));
    replay(&desk, "out --scenario stricter.yaml --scenario pass.yaml")
        .expect_exit(2)
        .expect_output("two edited scenarios");
}

#[test]
fn a_spoken_call_gives_the_live_timings() {
    let _alone = support::real_time();
    let (desk, bot) = (Desk::new(), ClockBot::start(&["--delay-ms", "400"]));
    desk.sandbox.write("spoken.yaml", SPOKEN);
    let live = desk.sandbox.voxcheck([
        "run",
        "spoken.yaml",
        "--json",
        "--out",
        "out",
        "--bot-url",
        &bot.url(),
    ]);
    drop(bot);
    assert_same_verdicts(
        &live.expect_exit(0).json_lines(),
        &replay(&desk, "out").expect_exit(0).json_lines(),
    );

    desk.sandbox.write("tight.yaml", format!("{SPOKEN}budgets: {{ voice_to_voice_ms: 100 }}\n"));
    let record = replay(&desk, "out --scenario tight.yaml").expect_exit(1).json();
    assert_eq!(record["failures"][0]["kind"], "over_budget");
}

#[test]
fn a_token_in_an_older_result_is_not_copied_onward() {
    let desk = Desk::new();
    desk.run("pass.yaml --out out").expect_exit(0);
    let older = desk.sandbox.read("out/results.jsonl").replace("/ws\"", "/s3cret/ws\"");
    assert!(older.contains("s3cret"));
    desk.sandbox.write("out/results.jsonl", older);
    let replayed = replay(&desk, "out");
    desk.sandbox.voxcheck(["report", "out"]).expect_exit(0);
    for text in [&replayed.expect_exit(0).stdout, &desk.sandbox.read("report.html")] {
        assert!(text.contains("127.0.0.1") && !text.contains("s3cret"), "{text}");
    }
}
