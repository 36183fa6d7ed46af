//! The pages of a benchmark, a simulation, a repeated suite and a replay.

use super::{call_parrot, echo};
use crate::support::browser::Browser;
use crate::support::{ClockBot, Pipecat, PipecatBot, Sandbox, free_port, project_path, real_time};

const ASK: &str = "\
name: ask
user: {modality: audio}
judge: {modality: audio}
scenarios: [{name: once, turns: [{user: Hello there., expect: [{event: response}]}]}]
";

#[test]
fn a_replay_shows_the_call_that_it_scored() {
    let sandbox = Sandbox::new();
    call_parrot(&sandbox, &[echo("city", "Sydney", "Sydney")], "--out out").expect_exit(0);
    sandbox.voxcheck(["replay", "out", "--out", "again"]).expect_exit(0);
    let mut browser = Browser::start();
    browser.open(&sandbox.path("again/report.html")).expect_text("h1", "1 run passed");
    browser.expect_text(".run[open] .line.bot", "You said: Sydney");
    assert_eq!(browser.texts("audio, .waterfall"), [""; 0]);
}

#[test]
fn repeats_give_a_rate_and_a_call_that_never_began_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("ask.yaml", "{name: ask, persona: A guest., goal: Eat., success: fed, runs: 3}");
    let nobody = format!("ws://127.0.0.1:{}/ws", free_port());
    let flags =
        "run ask.yaml --allow-small-judge --connect-timeout 0.1 --out out --bot-url".split(' ');
    sandbox.voxcheck(flags.chain([nobody.as_str()])).expect_exit(1);
    let mut browser = Browser::start();
    browser.open(&sandbox.path("out/report.html")).expect_text("h1", "3 of 3 runs failed");
    browser.expect_text("#rates tbody", "0% to 56%").expect_text(".failure", "connect_failed");
    assert_eq!(browser.texts(".run[open] .name"), ["ask #1"]);
    assert_eq!(browser.texts(".strip, .simulation .failed"), [""; 0]);
    browser.expect_sound_layout("rates");
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn a_simulation_shows_its_goal_metrics_and_conversation() {
        let _alone = real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
        let capital = project_path("scenarios/simulated/capital.yaml");
        let flags = "run --profile cpu --json --out out --bot-url".split(' ');
        let run = sandbox.voxcheck(flags.chain([bot.url().as_str(), capital.to_str().unwrap()]));
        let record = run.expect_exit(0).json();

        let mut browser = Browser::start();
        browser.open(&sandbox.path("out/report.html")).expect_text("h1", "1 run passed");
        browser.expect_text(".simulation p:has(.passed)", record["success"].as_str().unwrap());
        browser.expect_text(".simulation p:has(.passed)", "function_calls");
        browser.expect_text(".simulation .facts", record["ended_by"].as_str().unwrap());
        browser.expect_text(".line.bot", "Berlin").expect_text(".line.caller", "Germany");
        browser.expect_sound_layout("simulation");
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_benchmark_shows_its_distribution_and_its_gates() {
        let _alone = real_time();
        let (bot, sandbox) = (ClockBot::start(&["--no-greeting"]), Sandbox::new());
        sandbox.write("ask.yaml", ASK);
        let bench = |delay: &str, flags: &str| {
            let url = bot.url_with("", &format!("delay_ms={delay}"));
            let fixed = "bench ask.yaml -n 8 -c 8 --warmup 0 --settle-ms 300 --json --bot-url";
            sandbox.voxcheck(fixed.split(' ').chain([url.as_str()]).chain(flags.split(' ')))
        };
        bench("200", "--out before").expect_exit(0);
        let run = bench("900", "--out after --baseline before --max voice_to_voice_ms.p95=300");
        let p50 = run.expect_exit(1).json()["voice_to_voice_ms"]["p50"].as_f64().unwrap();

        let mut browser = Browser::start();
        browser.open(&sandbox.path("after/report.html")).expect_text("h1", "The benchmark failed");
        browser.expect_text("table.figures", &format!("voice_to_voice_ms8 {p50:.1}"));
        browser.expect_text(".limits tr:has(.failed)", "voice_to_voice_ms.p95");
        browser.expect_text(".changes tr:has(.failed)", "voice_to_voice_ms.p50");
        browser.expect_text(".histogram:first-child .marker", &format!("p50 {p50:.0}"));
        let bins = browser.texts(".histogram:first-child .bin");
        let counts = bins.iter().map(|bin| bin.rsplit(' ').next().unwrap().parse::<u32>().unwrap());
        assert_eq!(counts.sum::<u32>(), 8);
        browser.expect_sound_layout("bench");

        let nobody = format!("ws://127.0.0.1:{}/ws", free_port());
        let flags = "bench ask.yaml --connect-timeout 0.1 --out unreached --bot-url";
        sandbox.voxcheck(flags.split(' ').chain([nobody.as_str()])).expect_exit(1);
        browser
            .open(&sandbox.path("unreached/report.html"))
            .expect_text("h1", "The benchmark failed");
        browser.expect_text(".bench .notice", "connect_failed");
    }
}
