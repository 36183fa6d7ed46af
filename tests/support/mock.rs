//! A bot inside the test, which does just what the test says.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, WebSocket, accept};

/// The bot's end of a call.
pub struct Bot<S = TcpStream>(pub WebSocket<S>);

/// Takes one connection on a loopback port.
pub fn listen<T: Send + 'static>(
    serve: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (u16, JoinHandle<T>) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (port, thread::spawn(move || serve(listener.accept().unwrap().0)))
}

/// Takes one call, says that it is ready, and goes on with `act`. Returns its URL.
pub fn answering<T: Send + 'static>(
    act: impl FnOnce(Bot) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let (port, bot) = listen(|stream| act(Bot::ready(stream)));
    (format!("ws://127.0.0.1:{port}/ws"), bot)
}

impl<S: Read + Write> Bot<S> {
    pub fn ready(stream: S) -> Self {
        let mut bot = Self(accept(stream).map_err(|error| error.to_string()).unwrap());
        bot.wait_for("client-ready");
        bot.send("bot-ready", json!({"version": "2.5.0"}));
        bot
    }

    /// The next message of this type, unless the caller hangs up first.
    pub fn wait_for(&mut self, kind: &str) -> Option<Value> {
        loop {
            let Message::Text(text) = self.0.read().ok()? else { continue };
            let message: Value = serde_json::from_str(&text).unwrap();
            if message["type"] == kind {
                return Some(message);
            }
        }
    }

    pub fn stay(mut self) {
        self.wait_for("the end");
    }

    pub fn send(&mut self, kind: &str, data: Value) {
        let message = json!({"label": "rtvi-ai", "type": kind, "data": data});
        // The caller may have had enough.
        let _ = self.0.send(Message::text(message.to_string()));
    }

    pub fn write(&mut self, text: &str) {
        self.send("bot-llm-started", json!({}));
        self.send("bot-llm-text", json!({"text": text}));
        self.send("bot-llm-stopped", json!({}));
    }

    /// Sends `samples`, at 16 kHz, all at once.
    pub fn play(&mut self, samples: &[i16]) {
        for frame in samples.chunks(640) {
            let bytes = Vec::from_iter(frame.iter().flat_map(|sample| sample.to_le_bytes()));
            self.send(
                "eval-bot-audio",
                json!({"audio": BASE64_STANDARD.encode(bytes), "sampleRate": 16_000}),
            );
        }
    }
}
