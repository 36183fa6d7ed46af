//! A bot that dies, at each stage of a call.

use std::io::{Read, Write};

use tokio_tungstenite::tungstenite::accept;

use super::*;

const CRASH: &str = "crashed or lost its connection (no close frame, code 1006)";

#[test]
fn before_it_is_ready() {
    let trial = Trial::of(ASK);
    trial.against(drop).fails("connect_failed", "could not connect");
    let half_an_answer = |mut stream: TcpStream| {
        assert!(stream.read(&mut [0; 1024]).unwrap() > 0);
        stream.write_all(b"HTTP/1.1 101 Switch").unwrap();
    };
    trial.against(half_an_answer).fails("connect_failed", "could not connect");
    trial
        .against(|stream| drop(Bot(accept(stream).unwrap()).wait_for("client-ready")))
        .fails("closed_before_ready", "before it was ready");
}

#[test]
fn in_place_of_its_greeting() {
    Trial::of("turns: [expect: [event: response]]")
        .against(|stream| drop(Bot::ready(stream)))
        .fails("bot_ended", CRASH);
}

#[test]
fn while_the_caller_speaks() {
    let turn = "turns: [{user: A rather long question, expect: [event: llm_response]}]";
    Trial::of(&format!("user: {{modality: audio}}\n{turn}"))
        .within_mebibytes(512)
        .against(|stream| {
            let mut bot = Bot::ready(stream);
            (0..10).for_each(|_| drop(bot.wait_for("raw-audio")));
        })
        .fails("bot_ended", CRASH);
}

#[test]
fn in_the_middle_of_its_reply() {
    let trial = Trial::of(ASK);
    let last_acts: [fn(&mut Bot); 4] = [
        |_| {},
        |bot| {
            bot.send("bot-llm-started", json!({}));
            bot.send("bot-llm-text", json!({"text": "It is Berlin"}));
        },
        |bot| bot.send("llm-function-call-in-progress", json!({"function_name": "look_up"})),
        // Five bytes of a message of a hundred.
        |bot| bot.0.get_mut().write_all(b"\x81\x64{\"typ").unwrap(),
    ];
    for act in last_acts {
        trial.once_asked(move |mut bot| act(&mut bot)).fails("bot_ended", CRASH);
    }
    Trial::of(LISTEN)
        .flags("--any-sound")
        .once_asked(|mut bot| {
            bot.send("bot-started-speaking", json!({}));
            bot.play(&[5_000; 1_600]);
        })
        .fails("bot_ended", CRASH);
}

#[test]
fn between_turns() {
    let turn = "{user: Hello, expect: [event: response]}";
    let ending = Trial::of(&format!("turns: [{turn}, {turn}, {turn}]"))
        .once_asked(|mut bot| bot.write("Berlin."));
    ending.fails("bot_ended", CRASH);
    let statuses = [0, 1, 2].map(|turn| &ending.record["turns"][turn]["status"]);
    assert_eq!(statuses, ["passed", "failed", "not_run"]);
}

#[test]
fn just_after_its_last_check_was_met() {
    Trial::of(ASK).once_asked(|mut bot| bot.write("Berlin.")).fails("bot_ended", CRASH);
    let hang_up = |mut bot: Bot| {
        bot.write("Berlin.");
        bot.0.close(None).unwrap();
        bot.stay();
    };
    Trial::of(ASK).once_asked(hang_up).passes();
}

#[test]
fn a_hang_up_is_no_crash() {
    let hang_up = |mut bot: Bot| {
        bot.0.close(None).unwrap();
        bot.stay();
    };
    Trial::of(ASK).once_asked(hang_up).fails("bot_ended", "the bot hung up");
}
