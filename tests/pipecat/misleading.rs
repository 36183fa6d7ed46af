//! Inputs on which Pipecat's own harness fails wrongly, or says little of use.

use std::process::Command;

use super::*;

#[test]
fn written_replies_and_their_failures_are_plain() {
    let _alone = support::real_time();
    let bot = PipecatBot::start(Pipecat::V1_19, &[]);
    let asking = |question: &str, check: &str| {
        after_greeting("", &format!("{{user: {question}, expect: [{{event: response, {check}}}]}}"))
    };
    let weather = asking("What is the weather in Paris?", "text_contains: 72");
    run_text(&weather, &bot.url()).expect_exit(0);
    let utf_16 = ["\u{feff}", &weather]
        .concat()
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    let sandbox = Sandbox::new();
    run_file(sandbox.write("wide.yaml", utf_16).to_str().unwrap(), &bot.url()).expect_exit(0);

    let lower = asking("The capital of Germany?", "text_contains: berlin, within_ms: 1500");
    let failure = expect_failure(&run_text(&lower, &bot.url()), "text_mismatch", "is Berlin");
    assert!(failure["hint"].as_str().unwrap().contains("letter case") && failure["line"] == 4);

    let root = bot.url().trim_end_matches("/ws").to_owned();
    let failure = expect_failure(&run_text(&weather, &root), "connect_failed", "403");
    assert!(failure["hint"].as_str().unwrap().contains("/ws"));
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_float_recording_a_number_in_words_and_a_spoken_farewell_pass() {
        let _alone = support::real_time();
        let bot = PipecatBot::start(Pipecat::V1_19, &[]);
        let sandbox = Sandbox::new();
        sandbox.voxcheck(["say", "What is the meaning of life?", "-o", "plain.wav"]).expect_exit(0);
        let as_float =
            ["plain.wav", "-e", "float", "-b", "32", "-r", "48000", "-c", "2", "float.wav"];
        Run::of(Command::new("sox").current_dir(sandbox.dir()).args(as_float)).expect_exit(0);
        let turns = "{user: What is the meaning of life?, audio: float.wav, \
                 expect: [{event: response, text_contains: forty-two, within_ms: 20000}]}
  - {user: Goodbye., expect: [event: response, {event: bot_ended, within_ms: 20000}]}";
        let file = sandbox.write("s.yaml", after_greeting(IN_AUDIO, turns));
        run_file(file.to_str().unwrap(), &bot.url()).expect_exit(0);
    }
}
