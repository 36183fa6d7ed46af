//! A bot that never answers, never reads, or never stops.

use std::io::{self, Write};
use std::time::Duration;

use tokio_tungstenite::tungstenite::accept;

use super::*;

const FRAME: Duration = Duration::from_millis(40);

#[test]
fn silence_fails_at_its_own_stage() {
    Trial::of(ASK)
        .flags("--connect-timeout 1")
        .against(|mut stream| drop(io::copy(&mut stream, &mut io::sink())))
        .fails("connect_failed", "no answer within 2000 ms");
    Trial::of(ASK)
        .flags("--bot-ready-timeout 1")
        .against(|stream| Bot(accept(stream).unwrap()).stay())
        .fails("handshake_timeout", "not ready within 1000 ms");
    Trial::of(&ASK.replace("Berlin", "Berlin, within_ms: 300"))
        .once_asked(Bot::stay)
        .fails("timeout", "no 'response' came within 300 ms");
}

#[test]
fn a_message_that_never_ends_is_a_timeout() {
    let drip = |mut bot: Bot| {
        let stream = bot.0.get_mut();
        stream.write_all(b"\x81\x7e\xff\xff").unwrap();
        while stream.write_all(b" ").is_ok() {
            thread::sleep(FRAME);
        }
    };
    Trial::of(&ASK.replace("Berlin", "Berlin, within_ms: 300"))
        .once_asked(drip)
        .fails("timeout", "within 300 ms");
}

#[test]
fn an_llm_that_writes_forever_is_a_timeout() {
    let ramble = |mut bot: Bot| {
        bot.send("bot-llm-started", json!({}));
        while bot.0.send(message("bot-llm-text", json!({"text": "and "}))).is_ok() {
            thread::sleep(FRAME);
        }
    };
    Trial::of(&ASK.replace("Berlin", "Berlin, within_ms: 300"))
        .once_asked(ramble)
        .fails("timeout", "within 300 ms");
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_bot_that_talks_forever_is_hung_up_on() {
        let _alone = support::real_time();
        let words =
            speech("and then there was another thing that I wanted to tell you about", 16_000);
        let loud = |sample: &i16| sample.unsigned_abs() > 1_000;
        let unbroken = words.iter().position(loud).unwrap()..words.iter().rposition(loud).unwrap();
        let talk = move |mut bot: Bot| {
            bot.send("bot-started-speaking", json!({}));
            for frame in words[unbroken].chunks(640).cycle() {
                let Ok(()) = bot.0.send(audio(frame, 16_000)) else { return };
                thread::sleep(FRAME / 2);
            }
        };
        let scenario = ASK.replace("Berlin", "Berlin, within_ms: 1500");
        Trial::of(&format!("judge: {{modality: audio}}\n{scenario}"))
            .within_mebibytes(768)
            .once_asked(talk)
            .fails("timeout", "had not paused");
    }

    #[test]
    #[ignore = "slow"]
    fn a_bot_that_stops_reading_is_named() {
        let trial = Trial::of(&ASK.replace("user:", "image: a.png, user:")).within_mebibytes(256);
        // More than the two sockets' buffers hold.
        trial.sandbox.write("a.png", vec![0; 15 << 20]);
        let deaf = |stream| {
            let _kept_open = Bot::ready(stream);
            thread::sleep(Duration::from_secs(120));
        };
        trial.against(deaf).fails("protocol_error", "read nothing for 10 s");
    }
}
