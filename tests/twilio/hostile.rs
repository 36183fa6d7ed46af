//! A phone bot that breaks the protocol or floods it, against a caller with little memory.

use std::process::Command;

use serde_json::json;
use tokio_tungstenite::tungstenite::Message;

use super::phone_bot::{PhoneBot, answering};
use super::{call_mock, calling, with_turns};
use crate::support::{Run, expect_failure, real_time};

const MOST_MEMORY: usize = 400 << 20;
const UNTIL_THE_END: &str = "[expect: [{event: bot_ended, within_ms: 50000}]]";

fn call_with_little_memory(act: impl FnOnce(PhoneBot) + Send + 'static) -> Run {
    let ((url, _), sandbox) = (answering(act), with_turns(UNTIL_THE_END));
    let mut command = Command::new("prlimit");
    command.arg(format!("--data={MOST_MEMORY}")).arg(env!("CARGO_BIN_EXE_voxcheck"));
    // Each thread's stack counts, and there is one for each core.
    command.env("TOKIO_WORKER_THREADS", "2").current_dir(sandbox.dir());
    Run::of(command.args(calling("s.yaml", &url)).arg("--any-sound"))
}

type Composer = fn(&PhoneBot) -> Message;

#[test]
fn a_message_outside_the_protocol_or_its_limits_ends_the_call() {
    let _alone = real_time();
    let cases: [(Composer, &str); 7] = [
        (|_| Message::binary(vec![0xff; 160]), "binary"),
        (|_| Message::text("{'event': 'clear'}"), "not JSON"),
        (|_| Message::text(r#"{"event": "clear", "stream_sid": "MZ"}"#), "`streamSid`"),
        (|bot| bot.message("media", json!({"payload": "b'//8='"})), "not base64"),
        (|_| Message::text(format!("{{\"event\": {}", "[".repeat(50_000))), "not JSON"),
        (|bot| bot.tone(8_000 * 700), "700 s of audio ahead of time"),
        (|_| Message::text("x".repeat(17 << 20)), "over 16 MiB"),
    ];
    for (compose, words) in cases {
        let run = call_with_little_memory(move |mut bot| {
            bot.send(compose(&bot));
            bot.stay();
        });
        expect_failure(&run, "protocol_error", words);
    }
}

#[test]
fn a_flood_of_any_message_ends_the_call() {
    let _alone = real_time();
    let floods: [Composer; 6] = [
        |bot| bot.tone(1),
        |bot| bot.tone(8_000),
        |bot| bot.mark("a"),
        |bot| bot.mark(&"a".repeat(1 << 20)),
        |bot| bot.clear(),
        |bot| bot.message("log", json!("a")),
    ];
    for compose in floods {
        let run = call_with_little_memory(move |mut bot| {
            let message = compose(&bot);
            // Behind a minute of audio, all that follows must be held.
            bot.send(bot.tone(480_000));
            while bot.send(message.clone()) {}
        });
        let reason = expect_failure(&run, "protocol_error", "")["reason"].to_string();
        let limits = ["flooded the call", "ahead of time", "faster than they can be read"];
        assert!(limits.iter().any(|limit| reason.contains(limit)), "{run}");
    }
}

#[test]
fn a_crash_is_no_hang_up_and_a_foreign_message_is_only_noted() {
    let _alone = real_time();
    expect_failure(&call_with_little_memory(drop), "bot_ended", "crashed");
    let (url, _) = answering(|mut bot| {
        bot.send(bot.message("playAudio", json!({})));
        bot.send(bot.message("checkpoint", json!({})));
        bot.hang_up();
    });
    let result = call_mock(&with_turns(UNTIL_THE_END), &url, &[]).expect_exit(0).json();
    let noted = "Twilio would drop its message with the event `playAudio`";
    assert_eq!(result["bot_errors"], json!([noted]));
}
