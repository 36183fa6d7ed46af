//! A real Pipecat pipeline behind Pipecat's own Twilio serializer.

use std::thread;

use super::{IN_AUDIO, calling, with_turns};
use crate::support::{Pipecat, PipecatBot, Run, Sandbox, expect_failure, project_path, real_time};

fn ready(name: &str) -> String {
    project_path(&format!("scenarios/{name}.yaml")).display().to_string()
}

/// Plants `fault`, if it names one, by a custom parameter.
fn call(sandbox: &Sandbox, file: &str, url: &str, fault: &str, flags: &[&str]) -> Run {
    let fault = format!("fault={fault}");
    let own = ["--parameter", &fault, "--connect-timeout", "60"];
    sandbox.voxcheck([&calling(file, url)[..], &own, flags].concat())
}

#[test]
fn a_webhook_that_checks_signatures_with_twilios_library_takes_both_requests() {
    let _alone = real_time();
    let bot = PipecatBot::start_with(Pipecat::V1_19, |command| {
        command.arg("--phone").env("BOT_TWILIO_TOKEN", "s3cret")
    });
    let sandbox = with_turns("[expect: [event: bot_started_speaking]]");
    let call = |url: &str, token| {
        Run::of(sandbox.command().args(calling("s.yaml", url)).env("TWILIO_AUTH_TOKEN", token))
    };
    let root = bot.url().trim_end_matches("/ws").to_owned();
    let webhook = format!("{}/voice?tenant=a%20b", root.replacen("ws", "http", 1));
    assert!(!call(&webhook, "s3cret").expect_exit(0).to_string().contains("s3cret"));
    expect_failure(&call(&webhook, "another"), "unauthorized", "HTTP 403");
    expect_failure(&call(&format!("{root}/signed"), "another"), "connect_failed", "HTTP 403");
}

mod cpu_profile {
    use super::*;

    const SIMULATION: &str = "name: capital
persona: A polite traveler.
goal: Find out the capital of Germany.
success: the bot said that the capital of Germany is Berlin
metrics: [{measure: voice_to_voice_ms, max_value: 20000}]
";

    /// One test with one cache, since reading the models' instructions takes longer than a call.
    #[test]
    #[ignore = "needs the cpu profile"]
    fn a_judged_call_and_a_simulated_one_pass_and_find_a_wrong_answer() {
        let _alone = real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
        let flags = ["--profile", "cpu", "--seed", "1"];
        let simulate = |file: &str, fault| call(&sandbox, file, &bot.url(), fault, &flags);

        let judged =
            call(&sandbox, &ready("capital"), &bot.url(), "", &flags[..2]).expect_exit(0).json();
        assert_eq!(judged["engines"]["judge"], "llama/granite-3.3-8b");
        // Whisper hears this "Sydney" as "city", a no so narrow that rounding decides if it is sure.
        let leaning = ["--profile", "cpu", "--unsure", "pass"];
        let wrong = call(&sandbox, &ready("capital"), &bot.url(), "wrong-answer", &leaning);
        expect_failure(&wrong, "judge_no", "Germany");

        sandbox.write("sound.yaml", format!("{IN_AUDIO}{SIMULATION}max_turns: 6"));
        let simulated = simulate("sound.yaml", "").expect_exit(0).json();
        assert!(simulated["succeeded"] == true && simulated["metrics"][0]["passed"] == true);
        sandbox.write("faulty.yaml", format!("{IN_AUDIO}{SIMULATION}max_turns: 1"));
        let misled = simulate("faulty.yaml", "wrong-answer");
        assert_eq!(misled.expect_exit(1).expect_output("Germany is").json()["succeeded"], false);
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_key_press_a_hang_up_and_a_barge_in_pass_and_planted_faults_fail() {
        let _alone = real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let (url, barge_in) = (bot.url(), PipecatBot::scenario("barge_in_audio"));
        let run = |file: &str, fault| call(&Sandbox::new(), file, &url, fault, &["--threads", "1"]);
        let asking = |check: &str, fault| {
            let turns = format!(
                "[expect: [event: bot_stopped_speaking], \
              {{user: What is the capital of Germany?, {check}}}]"
            );
            call(&with_turns(&turns), "s.yaml", &url, fault, &["--threads", "1"])
        };
        // Alone, since a bot that is busy with other calls is slow to yield.
        let result = run(&barge_in, "").expect_exit(0).json();
        assert!(result["timings"][1]["barge_in_stop_ms"].is_f64(), "{result}");
        thread::scope(|scope| {
            scope.spawn(|| run(&ready("keypad"), "").expect_exit(0).json());
            scope.spawn(|| {
                expect_failure(&run(&barge_in, "no-interrupt"), "timeout", "bot_interrupted")
            });
            scope.spawn(|| {
                let berlin = "expect: [{event: response, text_contains: Berlin, within_ms: 20000}]";
                expect_failure(
                    &asking(berlin, "wrong-answer"),
                    "text_mismatch",
                    "capital of Germany",
                )
            });
            let greeting = with_turns("[expect: [{event: response, within_ms: 6000}]]");
            expect_failure(
                &call(&greeting, "s.yaml", &url, "mute", &[]),
                "timeout",
                "no audible audio",
            );
            let budget =
                "budgets: {voice_to_voice_ms: 3000}, expect: [event: bot_stopped_speaking]";
            expect_failure(&asking(budget, "slow"), "over_budget", "voice_to_voice_ms");
        });
    }
}
