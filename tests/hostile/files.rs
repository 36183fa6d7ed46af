//! Files at a limit of docs/limits.md, and past it.

use std::fs::File;

use super::*;

const CHECK: &str = "expect: [event: response]";

/// Checks `s.yaml`. The cap on processor time is far above need, and stops only a runaway.
fn check(sandbox: &Sandbox) -> Run {
    let caps = format!("ulimit -d {}; ulimit -t 20", 192 << 10);
    Run::of(after_shell(sandbox, &caps).args(["check", "s.yaml"]))
}

fn check_text(yaml: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("name: s\n{yaml}"));
    check(&sandbox)
}

fn sparse(sandbox: &Sandbox, name: &str, bytes: u64) {
    File::create(sandbox.path(name)).unwrap().set_len(bytes).unwrap();
}

#[test]
fn a_file_of_a_terabyte_is_not_read() {
    let sandbox = Sandbox::new();
    sparse(&sandbox, "s.yaml", 1 << 40);
    check(&sandbox).expect_exit(2).expect_output("larger than the limit");

    sparse(&sandbox, "huge", 1 << 40);
    for (turn, words) in [
        ("!include huge", "larger than the limit"),
        ("{user: Hi, image: huge}", "larger than 16 MiB"),
    ] {
        sandbox.write("s.yaml", format!("name: s\nturns: [{turn}]"));
        check(&sandbox).expect_exit(2).expect_output(words);
    }
}

#[test]
fn a_file_is_taken_at_each_limit_and_refused_just_past_it() {
    type Shape = fn(usize) -> String;
    let shapes: [(Shape, usize, &str); 5] = [
        (|bytes| format!("{ASK}\n{}", "#".repeat(bytes - ASK.len() - 9)), 4 << 20, "larger than"),
        (
            |turns| format!("turns: [{}{{{CHECK}}}]", "user: Hi,".repeat(turns - 1)),
            10_000,
            "more than 10000 items",
        ),
        (
            |letters| format!("turns: [{{user: {}, {CHECK}}}]", "é".repeat(letters)),
            10_000,
            "10000 characters",
        ),
        (
            |keys| format!("turns: [{{dtmf: {}, {CHECK}}}]", "1".repeat(keys)),
            256,
            "more than 256 keys",
        ),
        (|ms| ASK.replace("Berlin", &format!("a, within_ms: {ms}")), 3_600_000, "3600000"),
    ];
    for (shape, most, words) in shapes {
        check_text(&shape(most)).expect_exit(0);
        check_text(&shape(most + 1)).expect_exit(2).expect_output(words);
    }
}

#[test]
fn includes_are_taken_16_deep_and_no_deeper() {
    for (depth, exit) in [(16, 0), (17, 2)] {
        let sandbox = Sandbox::new();
        sandbox.write("s.yaml", "name: s\nturns: !include 1.yaml");
        for level in 1..depth {
            sandbox.write(&format!("{level}.yaml"), format!("!include {}.yaml", level + 1));
        }
        sandbox.write(&format!("{depth}.yaml"), format!("[{CHECK}]"));
        check(&sandbox).expect_exit(exit);
    }
}

#[test]
fn a_small_file_that_would_take_much_memory_is_refused() {
    let doubled = |level: usize| format!("l{}: &l{0} [*l{level}, *l{level}]\n", level + 1);
    let keys: String = (0..50_000).map(|key| format!("k{key}: 1,")).collect();
    for (yaml, words) in [
        (format!("l0: &l0 a\n{}", String::from_iter((0..60).map(doubled))), "expands to more"),
        (format!("a: &a {{{keys}}}\nb: [{}]", "{<<: *a},".repeat(10_000)), "expands to more"),
        (format!("a: {{<<: [{}]}}", "{},".repeat(1_000_000)), "expands to more"),
        (format!("context: [{}]", "a,".repeat(2_000_000)), "expands to more"),
        (format!("context: {}", "[".repeat(4_000_000)), "nest"),
        (format!("context:\n{}", "- ".repeat(2_000_000)), "nest"),
        ("a: 1\n".repeat(200_000), "the first 200 problems"),
    ] {
        check_text(&yaml).expect_exit(2).expect_output(words);
    }
}

#[test]
fn a_script_with_too_much_sound_to_hold_is_refused_before_its_call() {
    let turn = |index| format!("- user: [Hi, pause_ms: {}]\n", 60_000 - index);
    let turns: String = (0..1_000).map(turn).collect();
    let trial = Trial::of(&format!("user: {{modality: audio}}\nturns:\n{turns}- {CHECK}"));
    let url = relapsing(|stream| answer(asked(stream)));
    trial.run(capped(&trial.sandbox, 768), &url).fails("error", "more than 256 MiB");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_turn_of_3000_characters_is_spoken_under_the_cap_of_a_short_one() {
        let sandbox = Sandbox::new();
        let text = "I would like some more coffee and a newspaper and ".repeat(60);
        Run::of(capped(&sandbox, 512).args(["say", &text, "--speed", "4", "-o", "a.wav"]))
            .expect_exit(0);
        assert!(hound::WavReader::open(sandbox.path("a.wav")).unwrap().duration() > 30 * 16_000);
    }
}
