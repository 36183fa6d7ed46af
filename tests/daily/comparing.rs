//! Matrices, choosing among their scenarios, and `compare`.

use serde_json::{Value, json};

use super::voxcheck;
use crate::support::browser::Browser;
use crate::support::parrot::{IGNORED, Parrot};
use crate::support::{Run, Sandbox, real_time};

const MARKUP: &str = "<b>@all</b> | `x`";

/// Twenty scenarios, of which the seventh says `seventh`.
fn write_matrix(sandbox: &Sandbox, seventh: &str) {
    let row = |n: usize| {
        format!("{n};{};{}\r\n", ["even", "odd"][n % 2], if n == 7 { seventh } else { MARKUP })
    };
    sandbox.write("rows.csv", format!("N;Kind;Words\r\n{}", String::from_iter((1..=20).map(row))));
    let turns = "turns: [{user: '{{words}}', expect: [{event: response, within_ms: 1000}]}]";
    sandbox.write(
        "m.yaml",
        format!("name: 'm{{{{n}}}}'\nmatrix: rows.csv\ntags: '{{{{kind}}}}'\n{turns}"),
    );
}

fn names(records: &[Value]) -> String {
    Vec::from_iter(records.iter().map(|it| it["scenario"].as_str().unwrap())).join(" ")
}

#[test]
fn one_fault_in_twenty_is_named_alone_and_no_change_raises_no_alarm() {
    let _alone = real_time();
    let (bot, sandbox) = (Parrot::start(), Sandbox::new());
    let run = |flags: &str| Run::of(&mut bot.run_from(&sandbox, flags));
    write_matrix(&sandbox, MARKUP);
    for number in 0..=10 {
        run(&format!("m.yaml -c 10 -r 2 --out same{number}")).expect_exit(0);
        let compared = voxcheck(&sandbox, &format!("compare same0 same{number} --json"));
        assert_eq!(compared.expect_exit(0).json()["unchanged"], 20, "{compared}");
    }

    write_matrix(&sandbox, IGNORED);
    run("m.yaml -c 10 --out new").expect_exit(1).expect_output("9/10 (90%)  odd");
    let compared = voxcheck(&sandbox, "compare same0 new --json --out diff").expect_exit(1).json();
    assert_eq!(names(compared["newly_failed"].as_array().unwrap()), "m7");
    assert_eq!(
        json!([compared["slower"], compared["flaky"], compared["fixed"]]),
        json!([[], [], []])
    );
    voxcheck(&sandbox, "compare new same0").expect_exit(0).expect_output("│ bot: You said: <b>");
    assert!(sandbox.read("diff/compare.md").contains("`bot: You said: <b>@all</b> ¦ 'x'`"));
    voxcheck(&sandbox, "compare same0 new --out diff").expect_exit(2).expect_output("--overwrite");

    let mut browser = Browser::start();
    browser.open(&sandbox.path("diff/compare.html")).expect_text("#newly-failed td", MARKUP);
    browser.expect_sound_layout("compare");
    browser
        .open(&sandbox.path("new/report.html"))
        .expect_text("#matrix", "fails only with kind=odd");
    browser.expect_sound_layout("matrix");

    for (flags, expected) in [
        ("--failed new", "m7"),
        ("m.yaml -s m3 -r 2", "m3 m3"),
        ("m.yaml --tag ODD --skip-tag even --shard 1/5", "m1 m11"),
    ] {
        assert_eq!(names(&run(&format!("{flags} --json")).json_lines()), expected, "{flags}");
    }
    run("m.yaml --tag absent").expect_exit(2).expect_output("nothing to run");
}

#[test]
fn a_secret_in_a_matrix_does_not_name_a_file() {
    let (bot, sandbox) = (Parrot::start(), Sandbox::new());
    let turns = "turns: [{user: '{{card}}', expect: [{event: response}]}]";
    sandbox.write("m.yaml", format!("name: m\nmatrix: {{card: ['4539148803436467']}}\n{turns}"));
    let called = Run::of(&mut bot.run_from(&sandbox, "m.yaml --redact card --out out"));
    let saved = called.expect_exit(0).stdout.clone() + &sandbox.read("out/results.jsonl");
    assert!(!saved.contains("45391488"), "{saved}");
}
