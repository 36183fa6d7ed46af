//! Every wire gives the same verdicts on the same bot, `tests/bots/clock/wire_bot.py`.

use std::process::Command;
use std::thread;

use voxcheck::WireKind;

use crate::support::{
    Peer, Pipecat, Run, expect_failure, free_port, isolated, project_path, real_time,
};
use crate::twilio::with_turns;

/// Each wire, where its bot is, and how it tells of one that has died.
const WIRES: [(&str, &str, &str); 12] = [
    ("eval", "ws://HOST/ws", "crashed"),
    ("protobuf", "ws://HOST/ws-client", "crashed"),
    ("webrtc", "http://HOST/api/offer", "crashed"),
    ("realtime", "ws://HOST/v1/realtime", "crashed"),
    ("livekit", "HOST", "crashed"),
    ("sip", "sip:bot@HOST", "crashed"),
    ("twilio", "ws://HOST/ws", "crashed"),
    ("telnyx", "ws://HOST/ws", "crashed"),
    ("plivo", "ws://HOST/ws", "crashed"),
    ("exotel", "ws://HOST/ws", "crashed"),
    ("vonage", "ws://HOST/ws", "crashed"),
    ("audiosocket", "tcp://HOST", "hung up"),
];

const GREETING: &str = "{expect: [{event: response, text_contains: calling}]}";
const LONG_REPLY: &str = "{SAY, expect: [event: bot_started_speaking]}";
const BARGE_IN: &str = "SAY, send_after: {event: bot_started_speaking, delay_ms: 600}, \
                        budgets: {barge_in_stop_ms: 1500}";
const ANSWER: &str = "expect: [{event: response, text_contains: Berlin, within_ms: 9000}]";
const GOODBYE: &str = "{SAY, expect: [{event: bot_ended, within_ms: 15000}]}";

fn call((wire, url, _): (&str, &str, &str), bot_flags: &str, turns: &str) -> Run {
    let port = free_port().to_string();
    let mut bot = Command::new(Pipecat::V1_19.python());
    bot.arg(project_path("tests/bots/clock/wire_bot.py")).args(["--wire", wire, "--port", &port]);
    let bot = Peer::start(bot.args(bot_flags.split(' ')));
    bot.await_log("ready");
    let recording = project_path("tests/bots/clock/greeting.wav");
    let say = format!("user: Thank you for calling., audio: {recording:?}");
    let url = url.replace("HOST", &format!("127.0.0.1:{port}"));
    let flags = [
        "--wire",
        wire,
        "--bot-url",
        &url,
        "--settle-ms",
        "300",
        "--timeout",
        "15",
        "--threads",
        "1",
    ];
    with_turns(&format!("[{}]", turns.replace("SAY", &say)))
        .voxcheck([&["run", "s.yaml", "--json"][..], &flags].concat())
}

fn on_every_wire(check: impl Fn((&str, &str, &str)) + Sync) {
    let _alone = real_time();
    thread::scope(|scope| {
        for wire in WIRES {
            let (thread, check) = (thread::Builder::new().name(wire.0.into()), &check);
            thread.spawn_scoped(scope, move || check(wire)).unwrap();
        }
    });
}

#[test]
fn no_wire_is_left_out() {
    assert!(WireKind::ALL.iter().all(|wire| WIRES.iter().any(|row| row.0 == wire.name())));
}

#[test]
fn a_greeting_a_barge_in_an_answer_and_a_hang_up_pass() {
    isolated(|| {
        let turns = format!("{GREETING}, {LONG_REPLY}, {{{BARGE_IN}, {ANSWER}}}, {GOODBYE}");
        on_every_wire(|wire| {
            let run = call(wire, "--greet --first-repeat 3 --hang-up-at 3", &turns);
            assert!(run.expect_exit(0).json()["timings"][1]["barge_in_stop_ms"].is_f64(), "{run}");
        });
    });
}

#[test]
fn a_wrong_answer_and_talking_on_fail() {
    isolated(|| {
        on_every_wire(|wire| {
            let run = call(wire, "--fault wrong", &format!("{{SAY, {ANSWER}}}"));
            expect_failure(&run, "text_mismatch", "Berlin");
            let turns = format!("{LONG_REPLY}, {{{BARGE_IN}}}");
            let run = call(wire, "--fault deaf --first-repeat 2", &turns);
            expect_failure(&run, "over_budget", "barge_in_stop_ms");
        });
    });
}

#[test]
fn a_crash_a_malformed_frame_and_a_flood_fail() {
    isolated(|| {
        on_every_wire(|wire| {
            let turn = "{SAY, expect: [{event: bot_stopped_speaking, within_ms: 30000}]}";
            expect_failure(
                &call(wire, "--fault malformed", turn),
                "protocol_error",
                "the bot sent",
            );
            expect_failure(&call(wire, "--fault flood", turn), "protocol_error", "the bot sent");
            expect_failure(
                &call(
                    wire,
                    "--greet --fault crash",
                    &format!("{{expect: [event: bot_stopped_speaking]}}, {turn}"),
                ),
                "bot_ended",
                wire.2,
            );
        });
    });
}
