//! `bench --sweep`, `--shard` and `merge`.

use std::process::Stdio;
use std::time::{SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::voxcheck;
use crate::support::browser::Browser;
use crate::support::parrot::{IGNORED, Parrot};
use crate::support::{ClockBot, Run, Sandbox, real_time};

const SPOKEN: &str =
    "name: ask\nuser: {modality: audio}\njudge: {modality: audio}\nturns: [{user: Hello there.}]";

#[test]
fn a_benchs_shards_are_pooled_if_all_are_there_and_ran_together() {
    let _alone = real_time();
    let (bot, sandbox) = (ClockBot::start(&["--no-greeting"]), Sandbox::new());
    sandbox.write("ask.yaml", SPOKEN);
    let start = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs() + 2;
    let shard = |task: usize, out: &str| {
        let flags = format!(
            "-n 7 -c 7 --warmup 0 --ramp 0.2 --settle-ms 100 --start-at {start} --out {out}"
        );
        let url = bot.url_with(out, &format!("delay_ms={}", 300 + 400 * task));
        let mut command = sandbox.command();
        command.args(format!("bench ask.yaml --shard auto {flags} --bot-url {url}").split(' '));
        command.env("SLURM_PROCID", task.to_string()).env("SLURM_NTASKS", "2");
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in [shard(0, "a"), shard(1, "b")] {
        assert!(child.wait().unwrap().success());
    }
    let figures = |dir: &str| {
        let saved: Value =
            serde_json::from_str(&sandbox.read(&format!("{dir}/bench.json"))).unwrap();
        let calls = saved["calls"].as_array().unwrap().iter();
        Vec::from_iter(calls.map(|call| call["figures"]["voice_to_voice_ms"][0].as_f64().unwrap()))
    };
    let mut pooled = [figures("a"), figures("b")].concat();
    pooled.sort_by(f64::total_cmp);
    let merged = voxcheck(&sandbox, "merge b a --out all --json").expect_exit(0).json();
    let (waits, at_once) = (&merged["voice_to_voice_ms"], &merged["settings"]["concurrency"]);
    assert_eq!(json!([waits["p50"], waits["p95"], at_once]), json!([pooled[3], pooled[6], 7]));
    assert_eq!(figures("all").len(), 7);

    assert!(shard(1, "late").wait().unwrap().success());
    for (arguments, code, words) in [
        ("a b --max voice_to_voice_ms.p95=500", 1, "FAIL"),
        ("a", 3, "shard 2/2 is missing"),
        ("a b late", 2, "both shard 2/2"),
        ("a late", 3, "--start-at"),
        ("all", 2, "not made with --shard"),
    ] {
        let merged = voxcheck(&sandbox, &format!("merge {arguments} --out other --overwrite"));
        merged.expect_exit(code).expect_output(words);
    }
    std::fs::remove_file(sandbox.path("b/bench.json")).unwrap();
    voxcheck(&sandbox, "merge a b --out partial").expect_exit(3).expect_output("has no bench.json");
}

#[test]
fn a_runs_shards_become_one_folder_that_is_gated_as_a_whole() {
    let (bot, sandbox) = (Parrot::start(), Sandbox::new());
    let turns = "turns: [{user: '{{words}}', expect: [{event: response, within_ms: 2000}]}]";
    sandbox.write("m.yaml", format!("name: m\nmatrix: {{words: [a, b, c, '{IGNORED}']}}\n{turns}"));
    for (number, code) in [(1, 0), (2, 1)] {
        let flags = format!("m.yaml --shard {number}/2 --min-pass-rate 0.7 --out s{number}");
        Run::of(&mut bot.run_from(&sandbox, &flags)).expect_exit(code);
    }
    Run::of(&mut bot.run_from(&sandbox, "m.yaml -r 2 --shard 1/2 --out other")).expect_exit(0);
    voxcheck(&sandbox, "merge other s2 --out all").expect_exit(2).expect_output("other scenarios");
    voxcheck(&sandbox, "compare s1 other").expect_exit(0);
    voxcheck(&sandbox, "merge s1 s2 --out strict --min-pass-rate 1").expect_exit(1);
    voxcheck(&sandbox, "merge s1 s2 --out all").expect_exit(0).expect_output("3 passed, 1 failed");
    voxcheck(&sandbox, "compare all s1").expect_exit(3).expect_output("only a part");
    std::fs::remove_dir_all(sandbox.path("s2")).unwrap();
    assert_eq!(voxcheck(&sandbox, "replay all --json").expect_exit(1).json_lines().len(), 4);
    assert_eq!(sandbox.read("all/junit.xml").matches("<testcase").count(), 4);
    for record in sandbox.read_json_lines("all/results.jsonl") {
        let files =
            record["artifacts"].as_object().unwrap().values().map(|it| it.as_str().unwrap());
        files.for_each(|file| {
            assert!(file.starts_with("all/") && sandbox.path(file).is_file(), "{file}")
        });
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_sweep_finds_the_knee() {
        let _alone = real_time();
        let bot = ClockBot::start(&["--no-greeting", "--delay-ms", "500", "--knee", "16"]);
        let sandbox = Sandbox::new();
        sandbox.write("ask.yaml", SPOKEN);
        let flags = "--sweep 8,16,32 -n 8 --warmup 0 --ramp 0.3 --settle-ms 100 --json --out out";
        let swept = voxcheck(&sandbox, &format!("bench ask.yaml {flags} --bot-url {}", bot.url()));
        let summary = swept.expect_exit(0).json();
        assert_eq!(
            json!([summary["capacity"], summary["steps"][2]["calls"]]),
            json!([16, 32]),
            "{swept}"
        );

        let mut browser = Browser::start();
        browser.open(&sandbox.path("out/sweep.html")).expect_text("h1", "up to 16 at once");
        browser.expect_sound_layout("sweep");
        browser.follow("#steps a").expect_text("h2", "Benchmark of ask");
    }
}
