//! Calls over a real socket to mock bots. `tests/hostile` has those that break or flood.

mod library;
mod tls;

use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use crate::support::mock::{self, Bot};
use crate::support::{self, Run, Sandbox, expect_failure};

const ASK: &str = "name: s
turns: [{user: Hello, expect: [{event: response, text_contains: Berlin, within_ms: 1500}]}]";

fn run(yaml: &str, url: &str, flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", yaml);
    sandbox.voxcheck([&["run", "s.yaml", "--json", "--bot-url", url], flags].concat())
}

/// A call in which the bot does `act` once it has been asked.
fn asked(act: impl FnOnce(Bot) + Send + 'static) -> Run {
    let (url, _) = mock::answering(|mut bot| {
        bot.wait_for("send-text");
        act(bot);
    });
    run(ASK, &url, &[])
}

#[test]
fn the_bots_own_error_is_in_the_failure() {
    let run = asked(|mut bot| {
        bot.send("error", json!({"error": "401 invalid API key", "fatal": false}));
        bot.stay();
    });
    expect_failure(&run, "timeout", "401 invalid API key");
}

#[test]
fn an_error_on_a_call_that_passes_is_shown_and_pythons_json_is_read() {
    let run = asked(|mut bot| {
        bot.send("error", json!({"error": "the TTS is slow", "fatal": false}));
        let python =
            r#"{"type": "server-message", "data": [NaN, -Infinity, "NaN \ud83d \ud83d\ude00"]}"#;
        bot.0.send(Message::text(python)).unwrap();
        bot.write("Berlin.");
        bot.stay();
    });
    run.expect_exit(0).expect_output("the bot reported an error: the TTS is slow");
    assert_eq!(run.json()["bot_errors"], json!(["the TTS is slow"]));
}

#[test]
fn a_replay_is_undecided_on_an_edit_that_would_have_changed_the_call() {
    let (url, _) = mock::answering(|mut bot| {
        bot.wait_for("send-text");
        bot.write("Berlin.");
        bot.stay();
    });
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", ASK);
    sandbox.voxcheck(["run", "s.yaml", "--out", "out", "--bot-url", &url]).expect_exit(0);
    let with_context = format!("{ASK}\ncontext: [{{role: system, content: Lie.}}]");
    let timed = ASK.replace("user: Hello", "user: Hello, send_after: {delay_ms: 5}");
    for (edited, key) in [(with_context, "`context`"), (timed, "`send_after`")] {
        sandbox.write("s.yaml", edited);
        sandbox
            .voxcheck(["replay", "out", "--scenario", "s.yaml"])
            .expect_exit(3)
            .expect_output(key);
    }
}

#[test]
fn noise_is_no_reply_and_is_not_timed_as_one() {
    let _alone = support::real_time();
    let scatter =
        |index: u32| (index.wrapping_mul(index).wrapping_mul(2_654_435_761) >> 16) as i16 / 4;
    let noise: Vec<i16> = (0..16_000).map(|index| scatter(index + 50_000)).collect();
    let call = |check: &str, flags: &[&str]| {
        let noise = noise.clone();
        let (url, _) = mock::answering(move |mut bot| {
            bot.wait_for("send-text");
            bot.play(&noise);
            bot.stay();
        });
        let yaml =
            format!("name: s\njudge: {{modality: audio}}\nturns: [{{user: Hello, {check}}}]");
        run(&yaml, &url, &[&["--timeout", "3"], flags].concat())
    };
    expect_failure(&call("expect: [event: response]", &[]), "timeout", "no intelligible speech");
    let budget = "budgets: {leading_silence_ms: 500}";
    expect_failure(&call(budget, &[]), "over_budget", "no voice");
    call(budget, &["--any-sound"]).expect_exit(0);
}
