//! `voxcheck demo-bot`, called by a bare WebSocket client.

use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

use crate::support::{Sandbox, Server};

struct Caller(WebSocket<MaybeTlsStream<TcpStream>>);

impl Caller {
    fn connect(bot: &Server, flags: Value) -> Self {
        let (socket, _) = tungstenite::connect(bot.url()).unwrap();
        let MaybeTlsStream::Plain(stream) = socket.get_ref() else { unreachable!() };
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        let mut caller = Self(socket);
        caller.send("client-message", json!({ "t": "eval-connect", "d": flags }));
        caller.send("client-ready", json!({ "version": "2.5.0" }));
        caller.until("bot-ready");
        caller
    }

    fn send(&mut self, kind: &str, data: Value) {
        let message = json!({ "label": "rtvi-ai", "type": kind, "id": "1", "data": data });
        self.0.send(Message::text(message.to_string())).unwrap();
    }

    fn speak(&mut self, samples: &[i16]) {
        let bytes = Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes()));
        let audio = BASE64_STANDARD.encode(bytes);
        self.send(
            "raw-audio",
            json!({ "base64Audio": audio, "sampleRate": 16_000, "numChannels": 1 }),
        );
    }

    /// The messages up to and with the next one of this kind.
    fn until(&mut self, kind: &str) -> Vec<Value> {
        let mut messages: Vec<Value> = Vec::new();
        while messages.last().is_none_or(|message| message["type"] != kind) {
            messages.push(serde_json::from_str(self.0.read().unwrap().to_text().unwrap()).unwrap());
        }
        messages
    }
}

fn data_of<'a>(messages: &'a [Value], kind: &str) -> Vec<&'a Value> {
    let matching = messages.iter().filter(|message| message["type"] == kind);
    matching.map(|message| &message["data"]).collect()
}

fn sound_in(messages: &[Value]) -> Vec<i16> {
    let decode = |data: &Value| BASE64_STANDARD.decode(data["audio"].as_str().unwrap()).unwrap();
    let bytes = Vec::from_iter(data_of(messages, "eval-bot-audio").into_iter().flat_map(decode));
    bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect()
}

fn heard_in(sandbox: &Sandbox, messages: &[Value]) -> String {
    let sample_format = hound::SampleFormat::Int;
    let spec =
        hound::WavSpec { channels: 1, sample_rate: 24_000, bits_per_sample: 16, sample_format };
    let mut wav = hound::WavWriter::create(sandbox.path("bot.wav"), spec).unwrap();
    sound_in(messages).into_iter().for_each(|sample| wav.write_sample(sample).unwrap());
    wav.finalize().unwrap();
    sandbox.voxcheck(["hear", "bot.wav"]).expect_exit(0).stdout.clone()
}

#[test]
fn typed_calls_at_once_each_get_their_own_tool_call_and_no_sound() {
    let sandbox = Sandbox::new();
    let bot = Server::start(sandbox.command().arg("demo-bot"));
    let call = |city| {
        let mut caller =
            Caller::connect(&bot, json!({ "skip_tts": true, "capture_bot_audio": true }));
        caller.until("bot-output");
        caller.0.send(Message::text("not JSON")).unwrap();
        caller.send("send-text", json!({ "content": format!("How is the weather in {city}?") }));
        let (filler, answer) = (caller.until("bot-output"), caller.until("bot-output"));
        let calls = data_of(&filler, "llm-function-call-in-progress");
        assert_eq!(calls[0]["arguments"], json!({ "location": city }));
        assert!(data_of(&answer, "bot-output")[0]["text"].as_str().unwrap().contains(city));
        assert!(sound_in(&[filler, answer].concat()).is_empty());
        caller.send("client-message", json!({ "t": "eval-cancel", "d": {} }));
        assert!(caller.0.read().unwrap().is_close());
    };
    thread::scope(|scope| {
        for city in ["Paris", "Rome", "Cairo"] {
            scope.spawn(move || call(city));
        }
    });
}

#[test]
fn timing_only_needs_no_model_and_never_answers_before_its_delay() {
    let sandbox = Sandbox::new();
    let flags = ["demo-bot", "--timing-only", "--delay-ms", "200"];
    let bot = Server::start(sandbox.command().env("VOXCHECK_MODELS", "empty").args(flags));
    let mut caller = Caller::connect(&bot, json!({ "capture_bot_audio": true }));
    for _ in 0..2 {
        let sent = Instant::now();
        caller.speak(&[328; 320]);
        let mut messages = caller.until("eval-bot-audio");
        let arrival = sent.elapsed();
        messages.extend(caller.until("bot-stopped-speaking"));
        let onset = sound_in(&messages).iter().position(|sample| sample.abs() >= 328).unwrap();
        let gap = arrival + Duration::from_secs_f64(onset as f64 / 24_000.0);
        assert!(gap > Duration::from_millis(199), "{gap:?}");
    }
}

#[test]
fn a_missing_model_and_a_taken_port_are_told_apart() {
    let sandbox = Sandbox::new();
    sandbox.voxcheck(["demo-bot", "--port", "0", "--models-dir", "empty"]).expect_exit(3);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    sandbox
        .voxcheck(["demo-bot", "--timing-only", "--port", &port])
        .expect_exit(2)
        .expect_output(&port);
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn it_stops_its_story_for_a_spoken_question_and_answers_aloud() {
        let sandbox = Sandbox::new();
        sandbox.voxcheck(["say", "What is the capital of Japan?", "-o", "ask.wav"]).expect_exit(0);
        let mut wav = hound::WavReader::open(sandbox.path("ask.wav")).unwrap();
        let question = Vec::from_iter(wav.samples().map(Result::unwrap).chain([0; 16_000]));
        let bot = Server::start(sandbox.command().arg("demo-bot"));
        let mut caller = Caller::connect(&bot, json!({ "capture_bot_audio": true }));
        let greeting = caller.until("bot-stopped-speaking");

        caller.send("send-text", json!({ "content": "Tell me a story." }));
        caller.until("bot-started-speaking");
        question.chunks(320).for_each(|frame| caller.speak(frame));
        let story = caller.until("bot-stopped-speaking");
        assert_eq!(story[story.len() - 2]["type"], "bot-interrupted");
        assert!(data_of(&story, "bot-tts-text").is_empty());

        let answer = caller.until("bot-stopped-speaking");
        assert_eq!(data_of(&answer, "user-input")[0]["text"], "What is the capital of Japan?");
        assert!(heard_in(&sandbox, &answer).contains("Tokyo"));
        assert!(heard_in(&sandbox, &greeting).contains("help"));
    }
}

mod cpu_profile {
    use super::*;
    use crate::support::{project_path, real_time};

    #[test]
    #[ignore = "needs the cpu profile"]
    fn it_passes_the_simulation_that_is_written_for_it() {
        let (_alone, sandbox) = (real_time(), Sandbox::new());
        let example = project_path("scenarios/simulated/weather_aloud.yaml");
        let example = std::fs::read_to_string(example).unwrap();
        sandbox.write("once.yaml", example.replace("runs: 3", "runs: 1"));
        let bot = Server::start(sandbox.command().args(["demo-bot", "--profile", "cpu"]));
        let flags = "run once.yaml --profile cpu --seed 1 --bot-url".split(' ');
        sandbox.voxcheck(flags.chain([&*bot.url()])).expect_exit(0);
    }
}
