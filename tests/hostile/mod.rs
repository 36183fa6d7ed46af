//! Bots, files and machines at their worst. Every run here is under a cap on its memory.

mod dying;
mod files;
mod floods;
mod machine;
mod malformed;
mod stalling;

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::Command;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use crate::support::mock::Bot;
use crate::support::{self, Run, Sandbox};

const ASK: &str = "turns: [{user: Hello, expect: [{event: response, text_contains: Berlin}]}]";
/// Waits on the bot's audio, and needs no model with `--any-sound`.
const LISTEN: &str = "judge: {modality: audio}
turns: [{user: Hello, expect: [event: bot_stopped_speaking]}]";

/// The binary with no more than `mebibytes` of writable memory, past which it aborts.
fn capped(sandbox: &Sandbox, mebibytes: u32) -> Command {
    after_shell(sandbox, &format!("ulimit -d {}", mebibytes << 10))
}

/// The binary, in a shell that has run `prelude`.
fn after_shell(sandbox: &Sandbox, prelude: &str) -> Command {
    let plain = sandbox.command();
    let mut command = Command::new("sh");
    command
        .args(["-ec", &format!(r#"{prelude}; exec "$0" "$@""#)])
        .arg(plain.get_program())
        .current_dir(sandbox.dir())
        .env_clear()
        .envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command
}

/// The URL of a bot that does `first` with its first connection, and answers each later one well.
fn relapsing(first: impl FnOnce(TcpStream) + Send + 'static) -> String {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("ws://{}/ws", listener.local_addr().unwrap());
    thread::spawn(move || {
        let mut calls = listener.incoming().flatten();
        let stream = calls.next().unwrap();
        thread::spawn(|| first(stream));
        calls.for_each(|stream| answer(asked(stream)));
    });
    url
}

fn asked(stream: TcpStream) -> Bot {
    let mut bot = Bot::ready(stream);
    bot.wait_for("send-text");
    bot
}

fn answer(mut bot: Bot) {
    bot.write("Berlin.");
    bot.stay();
}

fn message(kind: &str, data: Value) -> Message {
    Message::text(json!({"label": "rtvi-ai", "type": kind, "data": data}).to_string())
}

fn audio(samples: &[i16], hertz: u32) -> Message {
    let bytes = Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    message("eval-bot-audio", json!({"audio": BASE64_STANDARD.encode(bytes), "sampleRate": hertz}))
}

/// The samples of `text`, as the caller's own voice says it.
fn speech(text: &str, hertz: u32) -> Vec<i16> {
    let sandbox = Sandbox::new();
    let rate = hertz.to_string();
    sandbox.voxcheck(["say", text, "--sample-rate", &rate, "-o", "a.wav"]).expect_exit(0);
    let wav = hound::WavReader::open(sandbox.path("a.wav")).unwrap();
    wav.into_samples().map(Result::unwrap).collect()
}

/// One run of two scenarios: the first meets trouble, and the second must not notice.
struct Trial {
    sandbox: Sandbox,
    flags: Vec<&'static str>,
    mebibytes: u32,
}

impl Trial {
    fn of(scenario: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("first.yaml", format!("name: first\n{scenario}"));
        sandbox.write("second.yaml", format!("name: second\n{ASK}"));
        Self { sandbox, flags: Vec::new(), mebibytes: 64 }
    }

    fn flags(self, flags: &'static str) -> Self {
        Self { flags: flags.split(' ').collect(), ..self }
    }

    fn within_mebibytes(self, mebibytes: u32) -> Self {
        Self { mebibytes, ..self }
    }

    /// Against a bot that does `act` once it has been asked.
    fn once_asked(&self, act: impl FnOnce(Bot) + Send + 'static) -> Ending {
        self.against(|stream| act(asked(stream)))
    }

    fn against(&self, serve: impl FnOnce(TcpStream) + Send + 'static) -> Ending {
        self.run(capped(&self.sandbox, self.mebibytes), &relapsing(serve))
    }

    fn run(&self, mut command: Command, url: &str) -> Ending {
        command.args(["run", "first.yaml", "second.yaml", "--out", "out", "--overwrite"]);
        let run = Run::of(command.args(["--settle-ms", "20", "--bot-url", url]).args(&self.flags));
        let records = self.sandbox.read_json_lines("out/results.jsonl");
        let [first, second] = <[Value; 2]>::try_from(records).unwrap_or_else(|_| panic!("{run}"));
        assert_eq!(second["status"], "passed", "{run}");
        assert!(self.sandbox.read("out/junit.xml").contains(r#"tests="2""#));
        assert!(run.stdout.len() + run.stderr.len() < 50_000, "the terminal was flooded");
        Ending { run, record: first }
    }
}

/// How the first scenario of a [`Trial`] went.
struct Ending {
    run: Run,
    record: Value,
}

impl Ending {
    #[track_caller]
    fn fails(&self, kind: &str, words: &str) -> &Self {
        let failure = &self.record["failures"][0];
        let reason = failure["reason"].as_str().unwrap_or_default();
        assert!(failure["kind"] == kind && reason.contains(words), "{}", self.run);
        self.run.expect_exit(if self.record["status"] == "error" { 3 } else { 1 });
        self
    }

    #[track_caller]
    fn passes(&self) -> &Self {
        self.run.expect_exit(0);
        self
    }
}
