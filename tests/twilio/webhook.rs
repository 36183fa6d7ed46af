//! From a voice webhook to its stream. `pipecat.rs` has one that checks signatures.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::mpsc;
use std::thread;

use super::phone_bot::answering;
use super::{call_mock, with_turns};
use crate::support::{Run, expect_failure, mock};

/// Gives these answers in turn. Returns its URL, and each request as it comes.
fn webhook(answers: Vec<String>) -> (String, mpsc::Receiver<String>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let (url, (seen, requests)) =
        (format!("http://{}/voice", listener.local_addr().unwrap()), mpsc::channel());
    thread::spawn(move || {
        for (answer, stream) in answers.iter().zip(listener.incoming()) {
            let mut stream = BufReader::new(stream.unwrap());
            let mut request = head_of(&mut stream);
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.map_or(0, |length| length.parse().unwrap());
            stream.by_ref().take(length).read_to_string(&mut request).unwrap();
            // The caller may have had enough, and the test may not ask.
            let _ = seen.send(request);
            let _ = stream.get_mut().write_all(answer.as_bytes());
        }
    });
    (url, requests)
}

fn head_of(stream: &mut impl BufRead) -> String {
    let lines = stream.lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    lines.map(|line| line + "\n").collect()
}

fn http(status: &str, kind: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

fn twiml(verbs: &str) -> String {
    http("200 OK", "text/xml; charset=utf-8", &format!("<Response>{verbs}</Response>"))
}

fn connect(url: &str) -> String {
    twiml(&format!(
        r#"<Connect><Stream url="{url}"><Parameter name="a" value="s3cret"/><Parameter name="b" value="1"/></Stream></Connect>"#
    ))
}

fn call(url: &str, flags: &[&str]) -> Run {
    call_mock(&with_turns("[expect: [event: bot_ended]]"), url, flags)
}

#[test]
fn redirects_lead_to_a_stream_that_is_told_of_the_same_call() {
    let (stream, bot) = answering(|bot| {
        let start = bot.heard[1]["start"].clone();
        bot.hang_up();
        start
    });
    let moved = http("307 Temporary Redirect\r\nLocation: /voice/", "text/plain", "");
    let onward = twiml(
        r#"<Say>Wait.</Say><Pause length="9"/><Redirect method="GET">next?step=2</Redirect>"#,
    );
    let (url, requests) = webhook(vec![moved, onward, connect(&stream)]);
    let run = call(&url, &["--parameter", "b=2", "--caller-number", "+4930123"]);
    assert!(run.expect_exit(0).json()["ring_ms"].as_f64() > Some(9_000.0), "{run}");
    assert!(!run.expect_output("<Say> or <Play>").to_string().contains("s3cret"));
    let (start, requests) = (bot.join().unwrap(), Vec::from_iter(requests));
    assert_eq!(start["customParameters"], serde_json::json!({"a": "s3cret", "b": "2"}));
    let call_sid = format!("CallSid={}", start["callSid"].as_str().unwrap());
    for (request, line) in
        requests.iter().zip(["POST /voice ", "POST /voice/ ", "GET /voice/next?step=2&"])
    {
        let has = |field: &str| request.contains(field);
        assert!(request.starts_with(line) && has(&call_sid) && has("From=%2B4930123"), "{request}");
    }
}

#[test]
fn a_stream_is_dialled_without_its_query_and_on_another_host_only_when_allowed() {
    let stream = || mock::listen(|stream| head_of(&mut BufReader::new(stream)));
    let (port, upgrade) = stream();
    call(&format!("ws://127.0.0.1:{port}/ws?token=a"), &[])
        .expect_exit(1)
        .expect_output("without its query");
    assert!(upgrade.join().unwrap().starts_with("GET /ws HTTP"));

    let (port, upgrade) = stream();
    let (url, _) = webhook(vec![connect(&format!("ws://localhost:{port}/ws?token=a")); 2]);
    let failure = expect_failure(&call(&url, &[]), "connect_failed", "another host, localhost");
    assert!(
        failure["hint"].as_str().unwrap().contains("--allow-stream-host") && !upgrade.is_finished()
    );
    call(&url, &["--allow-stream-host", "LOCALHOST", "--header", "Key: s3cret"]).expect_exit(1);
    let upgrade = upgrade.join().unwrap();
    assert!(upgrade.starts_with("GET /ws HTTP") && !upgrade.contains("s3cret"), "{upgrade}");
}

#[test]
fn an_answer_that_leads_to_no_stream_fails_in_its_own_words() {
    for (answer, kind, words) in [
        (twiml(r#"<Reject reason="busy"/>"#), "busy", "busy"),
        (twiml("<Reject/>"), "declined", "rejects"),
        (twiml("<Say>Closed.</Say>"), "connect_failed", "no <Connect><Stream>"),
        (http("500 Oops", "text/plain", "s3cret"), "connect_failed", "HTTP 500"),
        (twiml("<s3cret>"), "protocol_error", "not well-formed"),
        (twiml(&" ".repeat(70_000)), "protocol_error", "over 64 KiB"),
        (http("200 OK", "application/json", "\"s3cret\""), "protocol_error", "Content-Type"),
        (connect("file:///s3cret"), "protocol_error", "no wss:// URL"),
        (twiml("<Redirect/>"), "protocol_error", "over 10 times"),
        ("s3cret\r\n\r\n".into(), "protocol_error", "other than HTTP"),
    ] {
        let run = call(&webhook(vec![answer; 11]).0, &[]);
        expect_failure(&run, kind, words);
        assert!(!run.to_string().contains("s3cret"), "{run}");
    }
}
