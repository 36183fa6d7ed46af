//! Milliseconds, against a bot that logs its own true timing.

use std::fs::File;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{self, ClockBot, Run, Sandbox};

const IN_AUDIO: &str = "name: s\nuser: {modality: audio}\njudge: {modality: audio}\n";
const QUESTION: &str =
    "{user: What is the capital of Germany?, expect: [event: bot_stopped_speaking]}";
/// A virtual machine can be held up at any moment. A call that says so is made again.
const TRIES: usize = 6;

/// The result of a call on which voxcheck was punctual, and the tag under which the bot logged it.
fn punctual_call(bot: &ClockBot, yaml: &str, options: &str) -> (Value, String) {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", yaml);
    let wire = if options.contains("twilio=1") { "twilio" } else { "eval" };
    let mut calls = (0..TRIES).map(|_| {
        let tag = CALLS.fetch_add(1, Ordering::Relaxed).to_string();
        let url = bot.url_with(&tag, &format!("no_greeting=1&{options}"));
        let run = sandbox.voxcheck(["run", "s.yaml", "--json", "--wire", wire, "--bot-url", &url]);
        (run.expect_exit(0).json(), tag)
    });
    calls
        .find(|(result, _)| result["clock"]["error_ms"].as_f64().unwrap() <= 5.0)
        .expect("a punctual call")
}

/// The bot can be held up too, and does not say so. One miss is forgiven if two more calls hit.
#[track_caller]
fn assert_within(most: f64, what: &str, mut error_ms: impl FnMut() -> f64) {
    let first = error_ms();
    if first.abs() > most {
        let more = [error_ms(), error_ms()];
        assert!(more.iter().all(|error| error.abs() <= most), "{what}: {first}, {more:?} ms off");
    }
}

fn measure(result: &Value, turn: usize, name: &str) -> f64 {
    result["timings"][turn][name].as_f64().unwrap_or_else(|| panic!("no {name} in {result}"))
}

#[test]
fn voice_to_voice_is_within_5_ms_of_the_truth() {
    let _alone = support::real_time();
    let bot = ClockBot::start(&[]);
    let yaml = format!("{IN_AUDIO}turns: [{QUESTION}]");
    for options in [
        "delay_ms=800",
        "delay_ms=1200&user_stopped_late_ms=800&lead_ms=300",
        "delay_ms=500&burst=1&lead_ms=250",
        "delay_ms=700&bot_started_early_ms=400",
        "twilio=1&delay_ms=500&burst=1&lead_ms=250",
        "twilio=1&delay_ms=800&hiss=0",
    ] {
        assert_within(5.0, options, || {
            let (result, tag) = punctual_call(&bot, &yaml, options);
            measure(&result, 0, "voice_to_voice_ms") - bot.voice_to_voice_ms(&tag)[0]
        });
    }
}

#[test]
fn a_barge_in_counts_from_the_voice_and_its_stop_is_within_10_ms_of_the_truth() {
    let _alone = support::real_time();
    let bot = ClockBot::start(&[]);
    let yaml = format!(
        "{IN_AUDIO}turns:
  - {{user: Tell me a story., expect: [event: bot_started_speaking]}}
  - user: Wait a moment.
    send_after: {{event: bot_started_speaking, delay_ms: 300}}
    expect: [event: bot_interrupted, event: bot_started_speaking]"
    );
    // Counted from the bot's word, this barge-in would come before any sound.
    let options = "delay_ms=900&repeat=3&bot_started_early_ms=500&lead_ms=400&barge_stop_ms=250";
    let one_mic_frame = 20.0;
    for options in [options, "twilio=1&delay_ms=500&repeat=3&burst=1&barge_stop_ms=250"] {
        assert_within(10.0, options, || {
            let (result, tag) = punctual_call(&bot, &yaml, options);
            let last_audible = bot.truth(&tag, "barge_in")[0]["last_audible_ms"].as_f64().unwrap();
            measure(&result, 1, "barge_in_stop_ms") - (last_audible + one_mic_frame)
        });
    }
}

#[test]
fn a_reply_is_timed_though_the_last_check_came_before_it() {
    let _alone = support::real_time();
    let bot = ClockBot::start(&[]);
    let yaml = format!(
        "{IN_AUDIO}turns: [{{user: Hello there., expect: [event: user_stopped_speaking]}}]"
    );
    let (result, _) = punctual_call(&bot, &yaml, "delay_ms=1500");
    assert!(measure(&result, 0, "voice_to_voice_ms") >= 1_500.0);
}

#[test]
fn a_hold_up_of_50_ms_in_the_wait_for_a_reply_marks_the_clock_and_bounds_the_figure() {
    let _alone = support::real_time();
    let (bot, sandbox) = (ClockBot::start(&["--no-greeting"]), Sandbox::new());
    sandbox.write("s.yaml", format!("{IN_AUDIO}turns: [{QUESTION}]"));
    let mut run = sandbox.command();
    run.args(["run", "s.yaml", "--json", "--bot-url", &bot.url_with("", "delay_ms=900")]);
    let mut child = run.stdout(File::create(sandbox.path("result")).unwrap()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        for (signal, lasting_ms) in [(Signal::STOP, 50), (Signal::CONT, 600)] {
            kill_process(Pid::from_child(&child), signal).unwrap();
            thread::sleep(Duration::from_millis(lasting_ms));
        }
    }
    let result = &sandbox.read_json_lines("result")[0];
    let bound = result["timings"][0]["error_bounds"]["voice_to_voice_ms"].as_f64();
    assert!(result["clock"]["trusted"] == false && bound > Some(25.0), "{result}");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_bot_that_takes_a_pause_in_mid_sentence_fails() {
        let _alone = support::real_time();
        let bot = ClockBot::start(&[]);
        let (sandbox, file) =
            (Sandbox::new(), support::project_path("scenarios/turn-taking/pause.yaml"));
        let call = |options| {
            let flags = ["--json", "--bot-url", &bot.url_with("", options)];
            Run::of(sandbox.command().arg("run").arg(&file).args(flags))
        };
        let (patient, hasty) = thread::scope(|scope| {
            let patient = scope.spawn(|| call("delay_ms=2500"));
            let hasty = call("delay_ms=500");
            (patient.join().unwrap(), hasty)
        });
        patient.expect_exit(0);
        let failure = &hasty.expect_exit(1).json()["failures"][0];
        assert!(
            failure["kind"] == "over_budget" && failure["event_name"] == "talk_over_ms",
            "{failure}"
        );
    }

    #[test]
    #[ignore = "slow"]
    fn the_recording_holds_the_line_and_the_measures_do_not() {
        let _alone = support::real_time();
        let bot = ClockBot::start(&["--no-greeting", "--threshold", "2000"]);
        let sandbox = Sandbox::new();
        let line = "line: {noise: {kind: white, snr_db: 22}, seed: 7}";
        sandbox.write("s.yaml", format!("{IN_AUDIO}{line}\nturns: [{QUESTION}]"));
        let run =
            sandbox.voxcheck(["run", "s.yaml", "--json", "--out", "out", "--bot-url", &bot.url()]);
        let result = run.expect_exit(0).json();
        assert!(result["timings"][0]["word_error_rate"] == 0.0, "{result}");
        // Had the noise counted as the caller's speech, no reply would have come after it.
        assert!(measure(&result, 0, "voice_to_voice_ms") > 300.0, "{result}");

        let recording = sandbox.path(&format!("out/{}/call.wav", result["call"].as_str().unwrap()));
        let samples = hound::WavReader::open(recording).unwrap().into_samples::<i16>();
        let caller: Vec<i16> = samples.step_by(2).map(Result::unwrap).collect();
        let long_after_the_question = &caller[caller.len() - 24_000..][..8_000];
        assert!(long_after_the_question.iter().any(|sample| sample.abs() > 328));
    }
}
