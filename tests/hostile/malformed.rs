//! A bot that sends what its protocol does not have.

use std::io::{Read, Write};

use super::*;

fn sound(audio: &str, rate: Value) -> Message {
    message("eval-bot-audio", json!({"audio": audio, "sampleRate": rate}))
}

#[test]
fn a_server_that_is_no_bot_is_a_failure_to_connect() {
    let trial = Trial::of(ASK);
    let endless_headers = ["HTTP/1.1 101 OK\r\n", &"X-More: more\r\n".repeat(100_000)].concat();
    for (reply, words) in [
        ("HTTP/1.1 502 Bad Gateway\r\nContent-Length: 99999999999\r\n\r\n".into(), "HTTP 502"),
        ("220 mail is ready\r\n".into(), "could not connect"),
        (endless_headers, "could not connect"),
    ] {
        let serve = move |mut stream: TcpStream| {
            while stream.read(&mut [0; 1024]).is_ok_and(|length| length > 0) {
                let _ = stream.write_all(String::as_bytes(&reply));
            }
        };
        trial.against(serve).fails("connect_failed", words);
    }
}

#[test]
fn a_message_outside_the_protocol_ends_the_call() {
    let deep = format!(r#"{{"type": "server-message", "data": {}}}"#, "[".repeat(50_000));
    let trial = Trial::of(ASK);
    for (message, words) in [
        (Message::binary(vec![1, 2, 3]), "a binary message"),
        (Message::text(""), "not RTVI"),
        (Message::text("{not json"), "not RTVI"),
        (Message::text("[1, 2]"), "not RTVI"),
        (Message::text(r#"{"type": 7}"#), "not RTVI"),
        (Message::text(deep), "not RTVI"),
        (sound("AAAA", json!(16_000)), "3 bytes are no whole 16-bit samples"),
        (sound("?!", json!(16_000)), "bad base64"),
        (sound("AAA=", json!(0)), "a sample rate of 0 Hz"),
        (sound("AAA=", json!("fast")), "audio that cannot be played"),
    ] {
        let act = |mut bot: Bot| {
            bot.0.send(message).unwrap();
            // Too late to count.
            answer(bot);
        };
        trial.once_asked(act).fails("protocol_error", words);
    }
}

#[test]
fn a_broken_frame_ends_the_call() {
    let trial = Trial::of(ASK);
    let frames: [(&[u8], _); 4] = [
        (b"\x81\x02\xff\xfe", "not UTF-8"),
        (b"\x81\x7f\x00\x00\x01\x00\x00\x00\x00\x00", "over 16 MiB"),
        (b"\xc1\x02{}", "broke the WebSocket protocol"),
        (b"\x80\x02{}", "broke the WebSocket protocol"),
    ];
    for (frame, words) in frames {
        let act = |mut bot: Bot| {
            bot.0.get_mut().write_all(frame).unwrap();
            bot.stay();
        };
        trial.once_asked(act).fails("protocol_error", words);
    }
}

#[test]
fn events_of_the_wrong_shape_and_order_do_no_harm() {
    let muddle = |mut bot: Bot| {
        let kinds = "bot-llm-stopped bot-llm-text bot-stopped-speaking llm-function-call-stopped \
            bot-output bot-llm-marker bot-tts-text bot-tts-stopped user-input metrics bot-ready \
            eval-bot-image flow-node-entered bot-interrupted from-a-later-version";
        for kind in kinds.split(' ') {
            for data in [json!(null), json!("text"), json!([1]), json!({"text": 5, "version": 2})] {
                bot.send(kind, data);
            }
        }
        answer(bot);
    };
    Trial::of(ASK).once_asked(muddle).passes();
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn a_new_sample_rate_in_the_middle_of_a_reply_is_heard_and_recorded_through() {
        let _alone = support::real_time();
        let (wide, narrow) =
            (speech("The capital of Germany", 24_000), speech("is Berlin.", 8_000));
        let seconds = wide.len() as f64 / 24_000.0 + narrow.len() as f64 / 8_000.0;
        let scenario = ASK.replace("Berlin", "capital of Germany is Berlin");
        let trial =
            Trial::of(&format!("judge: {{modality: audio}}\n{scenario}")).within_mebibytes(768);
        let switch = move |mut bot: Bot| {
            bot.0.write(audio(&wide, 24_000)).unwrap();
            bot.0.send(audio(&narrow, 8_000)).unwrap();
            bot.stay();
        };
        trial.once_asked(switch).passes();
        let recorded = machine::seconds_of_bot(&trial.sandbox.path("out/calls/first/call.wav"));
        assert!((seconds - 0.6..seconds + 0.3).contains(&recorded), "{recorded} s of {seconds} s");
    }
}
