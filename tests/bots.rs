//! The test bots themselves are sound, by judges other than voxcheck.

mod support;

use support::{ClockBot, Pipecat, PipecatBot, Run};

#[test]
fn pipecats_own_harness_passes_the_bot_and_fails_its_fault() {
    let _alone = support::real_time();
    let bot = PipecatBot::start(Pipecat::V1_19, &[]);
    let scenario = PipecatBot::scenario("capital_text");
    Run::of(Pipecat::V1_19.eval_command(&bot.url()).arg(&scenario)).expect_exit(0);
    let faulty = bot.url_with_fault("wrong-answer");
    Run::of(Pipecat::V1_19.eval_command(&faulty).arg(&scenario)).expect_exit(1);
}

#[test]
fn the_older_pipecat_bot_stays_up() {
    let _alone = support::real_time();
    let mut bot = PipecatBot::start(Pipecat::V1_7, &["mute"]);
    assert!(bot.server().is_running());
    assert!(bot.server().log().contains("Pipecat 1.7.0"));
}

#[test]
fn the_clock_bot_logs_each_turn() {
    let _alone = support::real_time();
    let bot = ClockBot::start(&["--delay-ms", "100"]);
    let sandbox = support::Sandbox::new();
    let turn = "{user: Hello, expect: [{event: response, text_contains: Berlin}]}";
    let file = sandbox
        .write("ask.yaml", format!("{{name: a, scenarios: [{{name: b, turns: [{turn}]}}]}}"));
    let url = bot.url_with("typed", "no_greeting=1");
    Run::of(Pipecat::V1_19.eval_command(&url).arg(file)).expect_exit(0);
    let turns = bot.truth("typed", "turn");
    assert_eq!(turns.iter().map(|turn| &turn["input"]).collect::<Vec<_>>(), ["text"]);
}
