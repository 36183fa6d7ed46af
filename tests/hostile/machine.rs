//! A disk that fills up, a damaged model or cache, and Ctrl-C.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::*;

/// The binary on a disk that takes no more than `kibibytes` of any file.
fn on_a_small_disk(sandbox: &Sandbox, kibibytes: u32) -> Command {
    after_shell(sandbox, &format!("trap '' XFSZ; ulimit -f {}", 2 * kibibytes))
}

/// From the first to the last sound on a recording's right channel.
pub fn seconds_of_bot(recording: &Path) -> f64 {
    let wav = hound::WavReader::open(recording).unwrap();
    let hertz = f64::from(wav.spec().sample_rate);
    let bot = Vec::from_iter(wav.into_samples::<i16>().map(Result::unwrap).skip(1).step_by(2));
    let loud = |sample: &i16| sample.unsigned_abs() > 300;
    (bot.iter().rposition(loud).unwrap() - bot.iter().position(loud).unwrap()) as f64 / hertz
}

#[test]
fn a_recording_that_fills_the_disk_is_our_error_and_no_pass() {
    let trial = Trial::of(LISTEN).flags("--any-sound");
    let url = relapsing(|stream| {
        let mut bot = asked(stream);
        bot.play(&[5_000; 16_000]);
        bot.send("bot-stopped-speaking", json!({}));
        bot.stay();
    });
    let ending = trial.run(on_a_small_disk(&trial.sandbox, 64), &url);
    ending.fails("error", "the call could not be saved");
}

#[test]
fn results_that_fill_the_disk_stop_the_run_and_stay_whole_lines() {
    let sandbox = Sandbox::new();
    let scenarios: String = (0..40).map(|number| format!("- name: s{number}\n")).collect();
    sandbox.write("s.yaml", format!("name: s\n{ASK}\nscenarios:\n{scenarios}"));
    let url = relapsing(|stream| answer(asked(stream)));
    let arguments = ["run", "s.yaml", "--out", "out", "--settle-ms", "20", "--bot-url", &url];
    let run = Run::of(on_a_small_disk(&sandbox, 8).args(arguments));
    run.expect_exit(3).expect_output("cannot write").expect_output("results.jsonl");
    let records = sandbox.read_json_lines("out/results.jsonl");
    assert!((1..40).contains(&records.len()) && records[0]["status"] == "passed", "{run}");
    sandbox.voxcheck(["report", "out"]).expect_exit(0).expect_output("Incomplete");
}

#[test]
fn output_that_cannot_be_written_is_exit_3_and_no_panic() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("name: s\n{ASK}"));
    sandbox.voxcheck(["say", "Good morning to you all.", "-o", "a.wav"]).expect_exit(0);
    for command in ["check s.yaml", "models list", "hear a.wav", "say Hello -o /dev/full"] {
        let mut onto_a_full_disk = after_shell(&sandbox, "exec >/dev/full");
        Run::of(onto_a_full_disk.args(command.split(' '))).expect_exit(3).expect_output("No space");
    }
    Run::of(after_shell(&sandbox, "exec 2>/dev/full").args(["check", "none.yaml"])).expect_exit(2);
}

#[test]
fn a_cache_on_a_full_disk_only_misses_and_an_export_leaves_nothing() {
    let turn =
        "{user: Good morning to you all, expect: [{event: image, absent: true, within_ms: 100}]}";
    let trial = Trial::of(&format!("user: {{modality: audio}}\nturns: [{turn}]"));
    let url = relapsing(|stream| Bot::ready(stream).stay());
    let arguments = ["run", "first.yaml", "second.yaml", "--cache-dir", "cache", "--bot-url", &url];
    Run::of(on_a_small_disk(&trial.sandbox, 16).args(arguments)).expect_exit(0);
    assert_eq!(fs::read_dir(trial.sandbox.path("cache/speech-v1")).unwrap().count(), 0);

    let sandbox = Sandbox::new();
    let export = ["models", "export", "models.tar", "whisper-tiny"];
    Run::of(on_a_small_disk(&sandbox, 64).args(export)).expect_exit(3).expect_output("too large");
    assert_eq!(fs::read_dir(sandbox.dir()).unwrap().count(), 0);
}

#[test]
fn a_damaged_model_fails_only_the_scenario_that_needs_it() {
    let judged = ASK.replace("text_contains", "eval");
    let cases = [
        (
            "smollm2-135m",
            "own.gguf",
            "no_judge",
            "judge: {eval: {service: llama, model: own.gguf}}",
        ),
        (
            "whisper-tiny",
            "own.bin",
            "error",
            "judge: {modality: audio, transcription: {service: whisper, model: own.bin}}",
        ),
    ];
    for (model, file, kind, settings) in cases {
        let turns = if kind == "no_judge" { &judged } else { ASK };
        let trial = Trial::of(&format!("{settings}\n{turns}")).flags("--allow-small-judge");
        let whole = fs::read(support::installed_model(model)).unwrap();
        let scribbled = [&whole[..8], &[0xab; 4096], &whole[4104..]].concat();
        for damaged in [&whole[..0], &whole[..whole.len() / 2], &scribbled] {
            trial.sandbox.write(file, damaged);
            let url = relapsing(|stream| answer(asked(stream)));
            trial.run(capped(&trial.sandbox, 768), &url).fails(kind, file);
        }
    }
}

#[test]
fn ctrl_c_keeps_the_part_of_a_call_that_was_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("name: s\n{LISTEN}"));
    let (played, has_played) = mpsc::channel();
    let url = relapsing(move |stream| {
        let mut bot = asked(stream);
        bot.play(&[5_000; 960_000]);
        thread::sleep(Duration::from_millis(1_500));
        played.send(()).unwrap();
        bot.stay();
    });
    let arguments = ["run", "s.yaml", "--out", "out", "--any-sound", "--bot-url", &url];
    let mut child = capped(&sandbox, 64).args(arguments).stdout(Stdio::null()).spawn().unwrap();
    has_played.recv().unwrap();
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();

    assert_eq!(child.wait().unwrap().code(), Some(3));
    let record = sandbox.read_json_lines("out/results.jsonl").remove(0);
    assert_eq!(record["failures"][0]["reason"], "the run was interrupted");
    assert!((1.0..30.0).contains(&seconds_of_bot(&sandbox.path("out/calls/s/call.wav"))));
    sandbox.voxcheck(["replay", "out"]).expect_exit(3);
}
