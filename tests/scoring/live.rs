//! Calls with the real Pipecat bot.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::voxcheck;
use crate::support::{Pipecat, PipecatBot, Sandbox, real_time};

const IN_AUDIO: &str = "name: live\nuser: {modality: audio}\njudge: {modality: audio}";

fn figures(record: &Value, measure: &str) -> Vec<f64> {
    let timings = record["timings"].as_array().unwrap().iter();
    timings.filter_map(|timing| timing[measure].as_f64()).collect()
}

fn files_under(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn a_card_number_is_checked_and_then_saved_neither_as_text_nor_as_sound() {
    let _alone = real_time();
    let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
    let turns = "turns:\n- expect: [{event: response}]\n\
                 - user: My card number is 4539 1488 0343 6467.\n  expect: [{event: response}]\n\
                 - dtmf: '4539148803436467#'\n  expect: [{event: response, text_contains: '4539148803436467', within_ms: 25000}]";
    sandbox.write("live.yaml", format!("{IN_AUDIO}\n{turns}"));
    let flags = "--out out --redact card -a -d --connect-timeout 60 --json";
    let called = voxcheck(&sandbox, &format!("run live.yaml {flags} --bot-url {}", bot.url()));
    called.expect_exit(0);

    let secrets = ["4539 1488", "45391488", "4 5 3 9", "four five three", "0343 6467", "6 4 6 7"];
    let mut recordings = 0;
    for file in files_under(&sandbox.path("out")) {
        let mut text = String::from_utf8_lossy(&fs::read(&file).unwrap()).to_lowercase();
        if file.extension().is_some_and(|it| it == "wav") {
            recordings += 1;
            text = sandbox.voxcheck(["hear".as_ref(), file.as_os_str()]).stdout.to_lowercase();
            assert!(text.contains("garden") && !text.contains(['4', '6']), "{file:?}: {text}");
        }
        assert_eq!(secrets.iter().find(|it| text.contains(**it)), None, "{file:?}");
    }
    assert!(recordings > 0);
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn an_interrupting_persona_fails_only_the_bot_that_talks_on() {
        let _alone = real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
        let simulation = "persona: An impatient traveller.\ngoal: Find out the capital of Germany.\n\
                          success: the bot says Berlin\nbehavior: {interrupt: 1}\nmax_turns: 6\n\
                          metrics: [{measure: yield_rate, min_value: 1}]";
        sandbox.write("live.yaml", format!("{IN_AUDIO}\n{simulation}"));
        for (url, code) in [(bot.url(), 0), (bot.url_with_fault("no-interrupt"), 1)] {
            let flags = "--profile cpu --cache-dir cache --seed 1 --connect-timeout 60 --json -v";
            let called = voxcheck(&sandbox, &format!("run live.yaml {flags} --bot-url {url}"));
            let yielded = called.expect_exit(code).json()["manners"]["yielded"].clone();
            assert!(
                yielded["of"] != 0 && (yielded["times"] == yielded["of"]) == (code == 0),
                "{called}"
            );
        }
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_calls_recording_scores_as_the_call_did_and_freezes_into_a_test() {
        let _alone = real_time();
        let (bot, sandbox) = (PipecatBot::start(Pipecat::V1_19, &[]), Sandbox::new());
        let voxcheck = |words: &str| voxcheck(&sandbox, words);
        let turns = "turns:\n- expect: [{event: response}]\n\
                 - {user: 'What is the capital of Germany?', expect: [{event: response, text_contains: Berlin}]}";
        sandbox.write("live.yaml", format!("{IN_AUDIO}\n{turns}"));
        sandbox.write("rubric.yaml", "name: r\nmetrics: [{name: right, text_contains: Berlin}]");
        let calling = format!("--connect-timeout 60 --json --bot-url {}", bot.url());
        let live = voxcheck(&format!("run live.yaml --out live {calling}")).expect_exit(0).json();
        let recording = format!("live/{}/call.wav", live["call"].as_str().unwrap());

        let scored =
            voxcheck(&format!("score rubric.yaml {recording} --bot-channel 2 --out scored --json"));
        let [heard, found] =
            [&live, &scored.expect_exit(0).json()].map(|it| figures(it, "voice_to_voice_ms"));
        assert!(found.len() == 1 && (heard[0] - found[0]).abs() <= 10.0, "{heard:?}, {found:?}");

        voxcheck("freeze scored -o frozen.yaml").expect_exit(0);
        assert!(sandbox.read("frozen.yaml").contains("audio: frozen.audio/"));
        voxcheck(&format!("run frozen.yaml {calling}")).expect_exit(0);
    }
}
