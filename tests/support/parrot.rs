//! A bot inside the test, which answers at once and says back what it was sent.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_tungstenite::tungstenite::{Message, accept_hdr};

use super::Sandbox;

/// The one text that gets no answer.
pub const IGNORED: &str = "Say nothing.";

/// Listens until the test's process ends.
pub struct Parrot {
    pub port: u16,
    seen: Arc<Mutex<String>>,
}

impl Parrot {
    pub fn start() -> Self {
        Self::sounding(&[])
    }

    /// One that also plays these samples, at 16 kHz, with each answer.
    pub fn sounding(samples: &[i16]) -> Self {
        let frame = |samples: &[i16]| {
            let bytes = Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes()));
            json!({"audio": BASE64_STANDARD.encode(bytes), "sampleRate": 16_000, "numChannels": 1})
        };
        let sound: Arc<[Value]> = samples.chunks(640).map(frame).collect();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let parrot = Self { port: listener.local_addr().unwrap().port(), seen: Arc::default() };
        let seen = parrot.seen.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (seen, sound) = (seen.clone(), sound.clone());
                std::thread::spawn(move || serve(stream, &seen, &sound));
            }
        });
        parrot
    }

    pub fn url(&self) -> String {
        format!("ws://127.0.0.1:{}/ws", self.port)
    }

    /// `voxcheck run` against it, with `arguments` split at spaces.
    pub fn run_from(&self, sandbox: &Sandbox, arguments: &str) -> Command {
        let mut command = sandbox.command();
        command.args(["run", "--settle-ms", "20", "--bot-url", &self.url()]);
        command.args(arguments.split(' '));
        command
    }

    /// Each request's address and headers, and each text, a line each.
    pub fn seen(&self) -> String {
        self.seen.lock().unwrap().clone()
    }
}

fn serve(stream: TcpStream, seen: &Mutex<String>, sound: &[Value]) -> Option<()> {
    let note = |line: &str| seen.lock().unwrap().extend([line, "\n"]);
    let note_request = |request: &Request, response: Response| {
        note(&request.uri().to_string());
        for (name, value) in request.headers() {
            note(&format!("{name}: {}", value.to_str().unwrap()));
        }
        Ok(response)
    };
    let mut socket = accept_hdr(stream, note_request).ok()?;
    loop {
        let Message::Text(text) = socket.read().ok()? else { continue };
        let message: Value = serde_json::from_str(&text).unwrap();
        let content = message["data"]["content"].as_str().inspect(|text| note(text));
        let replies = match (message["type"].as_str()?, content) {
            ("client-ready", _) => vec![("bot-ready", json!({"version": "2.5.0"}))],
            ("send-text", Some(text)) if text != IGNORED => {
                let written = [
                    ("bot-llm-started", json!({})),
                    ("bot-llm-text", json!({"text": format!("You said: {text}")})),
                    ("bot-llm-stopped", json!({})),
                ];
                let frames = sound.iter().map(|frame| ("eval-bot-audio", frame.clone()));
                written.into_iter().chain(frames).collect()
            }
            _ => Vec::new(),
        };
        for (kind, data) in replies {
            let reply = json!({"label": "rtvi-ai", "type": kind, "data": data});
            socket.send(Message::text(reply.to_string())).ok()?;
        }
    }
}
