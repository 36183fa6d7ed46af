//! What is refused as a file loads or a call opens, and in what words.

use std::io::Write;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;

use tokio_tungstenite::tungstenite::{Message, accept};

use crate::support::{Run, Sandbox, expect_failure, free_port, mock, wait_for};

const LISTENS: &str = "name: s\nturns: [expect: [event: bot_ended]]";

fn with_file(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", text);
    sandbox
}

fn call(wire: &str, url: &str) -> Run {
    let flags = ["--connect-timeout", "2", "--wire", wire, "--bot-url", url];
    with_file(LISTENS).voxcheck([&["run", "s.yaml", "--json"][..], &flags].concat())
}

#[test]
fn what_a_wire_cannot_carry_is_refused_with_its_line() {
    for (wire, turn, words) in [
        ("realtime", "{dtmf: '1', expect: [event: response]}", "`dtmf`"),
        ("livekit", "{dtmf: '1', expect: [event: response]}", "`dtmf`"),
        ("realtime", "{user: Hi, expect: [event: metrics]}", "`metrics`"),
        ("protobuf", "{user: Hi, expect: [{event: llm_marker, absent: true}]}", "`absent`"),
        ("livekit", "{user: Hi, budgets: {llm_first_token_ms: 9}}", "`llm_first_token_ms`"),
        ("webrtc", "{user: Hi, budgets: {leading_silence_ms: 9}}", "`leading_silence_ms`"),
    ] {
        let audio = "user: {modality: audio}\njudge: {modality: audio}";
        let sandbox = with_file(&format!("name: s\n{audio}\nturns:\n  - {turn}"));
        let run = sandbox.voxcheck(["check", "s.yaml", "--wire", wire]);
        run.expect_exit(2).expect_output(&format!("the {wire} wire cannot carry {words}"));
        run.expect_output("s.yaml:5");
        sandbox.voxcheck(["check", "s.yaml"]).expect_exit(0);
    }
    let sandbox = with_file(&format!("session: {{tools: [name: book]}}\n{LISTENS}"));
    sandbox.voxcheck(["check", "s.yaml"]).expect_exit(2).expect_output("has no result");
}

#[test]
fn the_likely_wire_is_named_by_the_address_or_by_the_first_message() {
    call("eval", "http://127.0.0.1:9/api/offer").expect_exit(2).expect_output("--wire webrtc");
    let says = |first: &'static str, path| {
        let (port, _) = mock::listen(move |stream| {
            let mut socket = accept(stream).unwrap();
            socket.send(Message::text(first)).unwrap();
            socket.close(None).unwrap();
            while socket.read().is_ok() {}
        });
        format!("ws://127.0.0.1:{port}{path}")
    };
    for wire in ["eval", "protobuf"] {
        let run = call(wire, &says(r#"{"type": "session.created"}"#, "/"));
        expect_failure(&run, "closed_before_ready", "--wire realtime");
    }
    call("realtime", &says("{}", "/ws-client")).expect_exit(1).expect_output("--wire protobuf");
}

#[test]
fn a_realtime_server_that_is_full_is_tried_again_and_then_called_busy() {
    let server = |refusals| {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let url = format!("ws://{}/v1/realtime", listener.local_addr().unwrap());
        thread::spawn(move || {
            for (stream, count) in listener.incoming().zip(0..=refusals) {
                let mut socket = accept(stream.unwrap()).unwrap();
                let full = r#"{"type": "error", "error": {"type": "session_limit_reached"}}"#;
                let text = if count < refusals { full } else { r#"{"type": "session.updated"}"# };
                socket.send(Message::text(text)).unwrap();
                socket.close(None).unwrap();
                while socket.read().is_ok() {}
            }
        });
        url
    };
    call("realtime", &server(2)).expect_exit(0);
    expect_failure(&call("realtime", &server(1_000)), "busy", "sessions are taken");
}

#[test]
fn a_probe_of_the_port_is_not_taken_for_the_agent() {
    let (sandbox, address) = (with_file(LISTENS), format!("127.0.0.1:{}", free_port()));
    let mut run = sandbox.command();
    run.args(["run", "s.yaml", "--wire", "livekit", "--bot-url", &address]);
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    drop(wait_for("voxcheck to listen", || TcpStream::connect(&address).ok()));
    let _silent = TcpStream::connect(&address).unwrap();
    let is_listening = [0, 0, 0, 6, 0x1a, 4, 0x52, 2, 0x10, 2];
    TcpStream::connect(&address).unwrap().write_all(&is_listening).unwrap();
    assert!(run.wait().unwrap().success());
    expect_failure(&call("livekit", &address), "connect_failed", "no agent connected");
}
