//! A bot that sends too much.

use std::sync::mpsc;
use std::time::Duration;

use voxcheck::{EventKind, Expectation, FailureKind, Scenario, Session, Turn};

use super::*;

/// Sends `messages` over and over, and reads nothing, until the caller hangs up.
fn flood(messages: Vec<Message>) -> impl FnOnce(Bot) + Send {
    move |mut bot| {
        let _ = messages.iter().cycle().try_for_each(|message| bot.0.write(message.clone()));
    }
}

fn llm_run(text: &str) -> Vec<Message> {
    let token = message("bot-llm-text", json!({"text": text}));
    vec![message("bot-llm-started", json!({})), token, message("bot-llm-stopped", json!({}))]
}

#[track_caller]
fn is_cut_off(messages: Vec<Message>, words: &str) {
    let trial = Trial::of(ASK).within_mebibytes(512);
    trial.once_asked(flood(messages)).fails("protocol_error", words);
}

#[test]
fn of_events() {
    is_cut_off(llm_run("No."), "flooded the call with over 200000 messages");
}

#[test]
fn of_tool_calls_that_are_cancelled() {
    let call = |id: usize| {
        let begun = json!({"function_name": "f", "tool_call_id": id});
        let ended = json!({"tool_call_id": id + 1_000, "cancelled": true});
        [
            message("llm-function-call-in-progress", begun),
            message("llm-function-call-stopped", ended),
        ]
    };
    is_cut_off((0..100).flat_map(call).collect(), "flooded the call");
}

#[test]
fn of_text() {
    let words = "a 1 ".repeat(1 << 18);
    is_cut_off(llm_run(&words), "over 16 MiB of text and data");
    is_cut_off(vec![message("error", json!({"error": words}))], "over 16 MiB of text and data");
}

/// A value of two bytes takes far more once it is decoded.
#[test]
fn of_small_values() {
    let zeros = |count: usize| {
        let data = "0,".repeat(count);
        vec![Message::text(format!(r#"{{"type": "server-message", "data": [{data}0]}}"#))]
    };
    is_cut_off(zeros(8_000_000), "a message of over 100000 values");
    is_cut_off(zeros(90_000), "over 16 MiB of text and data");
}

#[test]
fn of_long_ids_that_are_not_kept() {
    let ending = Trial::of(ASK).once_asked(|mut bot| {
        for number in 0..400 {
            let id = format!("{number}{}", "x".repeat(250_000));
            let kind = "expression_sound";
            let sound =
                json!({"will_be_spoken": true, "text_type": kind, "text": "a", "segment_id": id});
            bot.send("bot-output", sound);
            thread::sleep(Duration::from_millis(5));
        }
        answer(bot);
    });
    ending.passes();
}

#[test]
fn of_nesting_that_could_not_be_read_back() {
    let nested = |depth| {
        let data = (0..depth).fold(json!(0), |inner, _| json!([inner]));
        let trial = Trial::of(ASK);
        let ending = trial.once_asked(|mut bot| {
            bot.send("server-message", data);
            answer(bot);
        });
        (ending, trial.sandbox.voxcheck(["replay", "out"]).code)
    };
    let (ending, replayed) = nested(64);
    assert_eq!(ending.passes().run.code, replayed);
    nested(65).0.fails("protocol_error", "nested over 64 deep");
}

#[test]
fn of_messages_that_hold_nothing() {
    is_cut_off(vec![audio(&[], 16_000)], "over 1000 messages a second");
    is_cut_off(vec![Message::Ping(vec![0; 125].into())], "over 1000 messages a second");
}

#[test]
fn of_audio() {
    is_cut_off(vec![audio(&[5_000; 40_000], 4_000)], "of audio ahead of time");
    is_cut_off(vec![audio(&[5_000], 4_000)], "of audio ahead of time");
}

#[test]
fn of_sample_rates() {
    let frames = [24_000, 22_051].map(|hertz| audio(&[5_000; 240], hertz));
    is_cut_off(frames.into(), "changed its sample rate");
}

#[test]
fn one_huge_message_is_refused_or_else_shown_in_short() {
    is_cut_off(vec![Message::text("x".repeat(17 << 20))], "a message of over 16 MiB");
    let tome = |mut bot: Bot| {
        bot.write(&"a 1 ".repeat(3 << 20));
        bot.0.close(None).unwrap();
        bot.stay();
    };
    let trial = Trial::of(&ASK.replace("text_contains", "text_matches")).within_mebibytes(512);
    trial.once_asked(tome).fails("text_unmatched", "does not match");
}

#[tokio::test]
async fn a_call_beside_a_flood_is_unharmed() {
    let (flooding, has_begun) = mpsc::channel();
    let noisy = relapsing(move |stream| {
        let bot = asked(stream);
        flooding.send(()).unwrap();
        flood(vec![message("bot-tts-started", json!({}))])(bot);
    });
    let healthy = relapsing(move |stream| {
        let bot = asked(stream);
        has_begun.recv().unwrap();
        answer(bot);
    });
    let call = |url| {
        let turn = Turn::saying("Hello").expecting(Expectation::new(EventKind::Response));
        Session::new(Scenario::scripted("s", vec![turn]), url).unwrap().run()
    };
    let (noisy, healthy) = tokio::join!(call(&noisy), call(&healthy));
    assert_eq!(noisy.failures[0].kind, FailureKind::ProtocolError);
    assert_eq!(healthy.failures, []);
}
