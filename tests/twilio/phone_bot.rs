//! A phone bot inside the test, which does just what the test says.

use std::net::TcpStream;
use std::thread::JoinHandle;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, WebSocket, accept};

pub struct PhoneBot {
    socket: WebSocket<TcpStream>,
    stream: Value,
    /// Each message that it has read.
    pub heard: Vec<Value>,
}

/// Takes one call, reads up to `start`, and goes on with `act`. Returns its URL.
pub fn answering<T: Send + 'static>(
    act: impl FnOnce(PhoneBot) -> T + Send + 'static,
) -> (String, JoinHandle<T>) {
    let (port, bot) = crate::support::mock::listen(|stream| {
        let socket = accept(stream).unwrap();
        let mut bot = PhoneBot { socket, stream: Value::Null, heard: Vec::new() };
        bot.stream = bot.wait_for("start").unwrap()["streamSid"].clone();
        act(bot)
    });
    (format!("ws://127.0.0.1:{port}/ws"), bot)
}

impl PhoneBot {
    /// The next message with this event, unless the caller hangs up first.
    pub fn wait_for(&mut self, event: &str) -> Option<Value> {
        loop {
            let Message::Text(text) = self.socket.read().ok()? else { continue };
            let message: Value = serde_json::from_str(&text).unwrap();
            self.heard.push(message.clone());
            if message["event"] == event {
                return Some(message);
            }
        }
    }

    /// Reads until the call ends, and returns all that it has heard.
    pub fn stay(mut self) -> Vec<Value> {
        self.wait_for("the end");
        self.heard
    }

    pub fn hang_up(mut self) {
        self.socket.close(None).unwrap();
        self.stay();
    }

    /// Whether the caller was still there.
    pub fn send(&mut self, message: Message) -> bool {
        self.socket.send(message).is_ok()
    }

    pub fn message(&self, event: &str, body: Value) -> Message {
        Message::text(json!({"event": event, "streamSid": self.stream, event: body}).to_string())
    }

    /// A loud 1 kHz tone of this many samples, in one message.
    pub fn tone(&self, samples: usize) -> Message {
        let wave = [0x90, 0x90, 0x90, 0x90, 0x10, 0x10, 0x10, 0x10].repeat(samples.div_ceil(8));
        self.message("media", json!({"payload": BASE64_STANDARD.encode(&wave[..samples])}))
    }

    pub fn mark(&self, name: &str) -> Message {
        self.message("mark", json!({"name": name}))
    }

    pub fn clear(&self) -> Message {
        Message::text(json!({"event": "clear", "streamSid": self.stream}).to_string())
    }
}
