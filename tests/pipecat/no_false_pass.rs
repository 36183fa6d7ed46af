//! Runs that Pipecat's own harness passes, though they checked nothing or the bot was wrong.

use std::thread;

use super::*;

#[test]
fn a_slip_in_a_file_is_refused_before_any_call() {
    let slips = [
        ("expect: [{event: response, text_contain: Madrid}]", "did you mean `text_contains`"),
        ("expects: [{event: response}]", "did you mean `expect`"),
        ("expect: [{event: response, within: 1}]", "did you mean `within_ms`"),
        ("expect: [{event: function_cal, absent: true}]", "did you mean `function_call`"),
        ("expect: [{event: reponse}]", "did you mean `response`"),
        ("expect: [{event: response, text_contains: a, text_contains: b}]", "twice"),
        ("budgets: {barge_in_stop_ms: 500}", "waits until the bot is quiet"),
        ("audio: missing.wav", "there is no audio file"),
    ];
    for (slip, message) in slips {
        let yaml = after_greeting(IN_AUDIO, &format!("{{user: Hello, {slip}}}"));
        let url = format!("ws://127.0.0.1:{}/ws", support::free_port());
        run_text(&yaml, &url).expect_exit(2).expect_output(message).expect_output("s.yaml:6");
    }
}

#[test]
fn a_forbidden_word_after_the_filler_and_speech_that_is_silence_fail() {
    let _alone = support::real_time();
    let bot = PipecatBot::start(Pipecat::V1_19, &[]);
    let turn =
        "{user: What is the weather in Paris?, expect: [{event: response, text_excludes: sunny}]}";
    expect_failure(&run_text(&after_greeting("", turn), &bot.url()), "text_present", "It is sunny");

    for event in ["tts_response", "bot_stopped_speaking"] {
        let yaml =
            format!("name: s\njudge: {{modality: audio}}\nturns: [expect: [event: {event}]]");
        expect_failure(&run_text(&yaml, &bot.url_with_fault("mute")), "no_content", "silence");
    }
}

#[test]
fn absent_fails_when_the_bot_is_killed() {
    let _alone = support::real_time();
    let mut bot = PipecatBot::start(Pipecat::V1_19, &[]);
    let turn =
        "{user: Thank you, expect: [{event: function_call, absent: true, within_ms: 50000}]}";
    let url = bot.url();
    let run = thread::spawn(move || run_text(&after_greeting("", turn), &url));
    support::wait_for("the turn", || {
        bot.server().log().contains("broadcasting interruption").then_some(())
    });
    drop(bot);
    expect_failure(&run.join().unwrap(), "bot_ended", "crashed");
}
