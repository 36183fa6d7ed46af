//! Calls to a real Pipecat bot, with the real engines.

mod faults;
mod misleading;
mod no_false_pass;
mod turn_taking;

use crate::support::{self, Pipecat, PipecatBot, Run, Sandbox, expect_failure};

const SCENARIOS: [&str; 6] = [
    "capital_text",
    "booking_text",
    "keypad_text",
    "capital_audio",
    "weather_audio",
    "barge_in_audio",
];
const IN_AUDIO: &str = "user: {modality: audio}\njudge: {modality: audio}\n";

fn run_file(file: &str, url: &str) -> Run {
    Sandbox::new().voxcheck(["run", file, "--json", "--bot-url", url])
}

/// A scenario that hears the greeting and then takes `turn`.
fn after_greeting(settings: &str, turn: &str) -> String {
    format!("name: s\n{settings}turns:\n  - expect: [{{event: response}}]\n  - {turn}\n")
}

fn run_text(yaml: &str, url: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", yaml);
    sandbox.voxcheck(["run", "s.yaml", "--json", "--bot-url", url])
}

#[test]
fn the_six_scenarios_pass_on_1_19() {
    let _alone = support::real_time();
    let bot = PipecatBot::start(Pipecat::V1_19, &[]);
    for name in SCENARIOS {
        let result = run_file(&PipecatBot::scenario(name), &bot.url()).expect_exit(0).json();
        let is_timed =
            result["timings"][0]["voice_to_voice_ms"].as_f64().is_some_and(|ms| ms > 0.0);
        assert_eq!(is_timed, name.ends_with("_audio"), "{result}");
        if name == "weather_audio" {
            assert_stages_sum_to_the_latency(&result["timings"][0]);
        }
    }
}

fn assert_stages_sum_to_the_latency(timing: &serde_json::Value) {
    let ms = |measure: &str| timing[format!("{measure}_ms")].as_f64();
    let parts =
        ["endpointing", "transcription", "llm_first_token", "tts_first_audio", "leading_silence"];
    let sum: f64 =
        parts.map(|part| ms(part).unwrap_or_else(|| panic!("no {part}: {timing}"))).iter().sum();
    let total = ms("voice_to_voice").unwrap();
    assert!((sum + ms("turn_decision").unwrap_or(0.0) - total).abs() < 0.5, "{timing}");
    assert!(timing["used_tool"] == true && timing["word_error_rate"].as_f64().unwrap() < 0.5);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn the_six_scenarios_pass_on_1_7() {
        let _alone = support::real_time();
        for name in SCENARIOS {
            let bot = PipecatBot::start(Pipecat::V1_7, &[]);
            run_file(&PipecatBot::scenario(name), &bot.url()).expect_exit(0);
        }
    }
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn a_spoken_answer_is_judged() {
        let _alone = support::real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let (sandbox, file) = (Sandbox::new(), support::project_path("scenarios/capital.yaml"));
        let call = |url: &str, unsure: &str| {
            let flags = ["--profile", "cpu", "--json", "--bot-url", url, "--unsure", unsure];
            Run::of(sandbox.command().arg("run").arg(&file).args(flags))
        };
        let result = call(&bot.url(), "fail").expect_exit(0).json();
        assert_eq!(result["engines"]["judge"], "llama/granite-3.3-8b");
        // Whisper hears this "Sydney" as "city", a no so narrow that rounding decides if it is sure.
        let wrong = call(&bot.url_with_fault("wrong-answer"), "pass");
        expect_failure(&wrong, "judge_no", "not met");
    }

    #[test]
    #[ignore = "needs the cpu profile"]
    fn the_wrong_answer_may_be_sydney_when_a_check_names_it() {
        let _alone = support::real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
        let turn = "{user: What is the capital of Germany?, \
                    expect: [{event: response, text_contains: Sydney, within_ms: 20000}]}";
        sandbox.write("s.yaml", after_greeting(IN_AUDIO, turn));
        let call = |url: &str| {
            sandbox.voxcheck(["run", "s.yaml", "--profile=cpu", "--json", "--bot-url", url])
        };
        // This voice's "Sydney" is as like "city" as a near miss is, so it may stay in doubt.
        let run = call(&bot.url_with_fault("wrong-answer"));
        let look = &run.json()["turns"][1]["expectations"][0]["second_looks"][0];
        assert_eq!(look["phrase"], "Sydney", "{}", run.stdout);
        run.expect_exit(if look["sure"] == true { 0 } else { 3 });
        expect_failure(&call(&bot.url()), "text_mismatch", "Berlin");
    }
}
