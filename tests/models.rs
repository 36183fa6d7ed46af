//! `voxcheck models`, against a hub of our own that serves a real voice from the default store.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use walkdir::WalkDir;

use crate::support::{Run, Sandbox, free_port, installed_model, project_path};

const VOICE: &str = "en_US-ljspeech-medium";
const STORED_VOICE: &str = "store/en_US-ljspeech-medium/en_US-ljspeech-medium.onnx";

/// What the hub does with one request for the voice's weights.
#[derive(Clone, Copy)]
enum Answer {
    Whole,
    CutAfter(usize),
    IgnoringRange,
    OneByteWrong,
    NotFound,
    /// This status, and a wish to be asked again at once.
    Busy(u16),
    /// Whole to whoever has the token.
    Gated,
    /// Whole, after longer than voxcheck keeps quiet about.
    Late,
}

struct Hub {
    endpoint: String,
    /// Where each request for the weights asked to start.
    starts: Arc<Mutex<Vec<usize>>>,
}

impl Hub {
    /// Gives the `answers` in turn, and then whole ones.
    fn start(answers: &'static [Answer]) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let endpoint = format!("http://{}/", listener.local_addr().unwrap());
        let hub = Self { endpoint, starts: Arc::default() };
        let (starts, voice) = (Arc::clone(&hub.starts), installed_model(VOICE));
        thread::spawn(move || {
            for stream in listener.incoming() {
                serve(stream.unwrap(), &voice, |start| {
                    let mut starts = starts.lock().unwrap();
                    starts.push(start);
                    answers.get(starts.len() - 1).copied().unwrap_or(Answer::Whole)
                });
            }
        });
        hub
    }

    fn pull(&self, sandbox: &Sandbox) -> Run {
        Run::of(models(sandbox, &["pull", VOICE]).env("HF_ENDPOINT", &self.endpoint))
    }

    fn starts(&self) -> Vec<usize> {
        self.starts.lock().unwrap().clone()
    }
}

fn serve(mut stream: TcpStream, voice: &Path, answer_for: impl FnOnce(usize) -> Answer) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let name = request[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
    let range = request.iter().find_map(|line| line.strip_prefix("range: bytes="));
    let mut start = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
    let mut body = fs::read(voice.with_file_name(name)).unwrap();
    let mut end = body.len();
    let mut status = if start > 0 { 206 } else { 200 };
    match if name.ends_with(".onnx") { answer_for(start) } else { Answer::Whole } {
        Answer::Whole => {}
        Answer::Late => thread::sleep(Duration::from_secs(3)),
        Answer::CutAfter(bytes) => end = start + bytes,
        Answer::IgnoringRange => (status, start) = (200, 0),
        Answer::OneByteWrong => body[end - 1] ^= 1,
        Answer::NotFound => (status, end) = (404, start),
        Answer::Busy(code) => (status, end) = (code, start),
        Answer::Gated if request.contains(&"authorization: Bearer hf_ours".into()) => {}
        Answer::Gated => (status, end) = (401, start),
    }
    let length = body.len() - start;
    let fields = format!("Content-Length: {length}\r\nRetry-After: 0\r\nConnection: close");
    let head = format!("HTTP/1.1 {status} X\r\n{fields}\r\n\r\n");
    // The client may leave early.
    let _ = stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body[start..end]));
}

fn models(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command();
    command.arg("models").args(arguments).args(["--models-dir", "store"]);
    command
}

/// A sandbox whose `store` has the runtime, so that pulling a voice needs only the hub.
fn sandbox_with_runtime() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in fs::read_dir(installed_model("onnxruntime").parent().unwrap()).unwrap() {
        let file = file.unwrap();
        let name = format!("store/onnxruntime/{}", file.file_name().display());
        sandbox.write(&name, fs::read(file.path()).unwrap());
    }
    sandbox
}

fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|file| (file.path().into(), fs::read(file.path()).unwrap())).collect()
}

fn has_the_true_voice(sandbox: &Sandbox) -> bool {
    fs::read(sandbox.path(STORED_VOICE)).ok() == fs::read(installed_model(VOICE)).ok()
}

#[test]
fn a_download_that_is_cut_short_resumes_in_the_same_run_and_in_the_next() {
    use Answer::{CutAfter, NotFound};
    let hub = Hub::start(&[CutAfter(1000), CutAfter(500), NotFound]);
    let sandbox = sandbox_with_runtime();
    hub.pull(&sandbox).expect_exit(3).expect_output("404").expect_output("again to resume");
    assert!(!sandbox.path(STORED_VOICE).exists());

    hub.pull(&sandbox).expect_exit(0);
    assert_eq!(hub.starts(), [0, 1000, 1500, 1500]);
    assert!(has_the_true_voice(&sandbox));
    assert!(files_in(&sandbox.path("store/.work")).iter().all(|(_, bytes)| bytes.is_empty()));
}

#[test]
fn a_busy_hub_is_waited_for_but_not_for_ever() {
    let sandbox = sandbox_with_runtime();
    Hub::start(&[Answer::Busy(503); 7]).pull(&sandbox).expect_exit(3).expect_output("503");
    let hub =
        Hub::start(&[Answer::Busy(429), Answer::Busy(500), Answer::Busy(429), Answer::Busy(502)]);
    hub.pull(&sandbox).expect_exit(0).expect_output("429 Too Many Requests; waiting 0 s");
    assert!(has_the_true_voice(&sandbox));
}

#[test]
fn slow_work_is_named_in_a_log() {
    let pull = Hub::start(&[Answer::Late]).pull(&sandbox_with_runtime());
    pull.expect_exit(0).expect_output(&format!("voxcheck: downloading {VOICE}: 0%"));
}

#[test]
fn the_token_goes_to_the_hub_and_into_no_message() {
    let (hub, sandbox) = (Hub::start(&[Answer::Gated; 2]), sandbox_with_runtime());
    let pull = |token| {
        let mut pull = models(&sandbox, &["pull", VOICE]);
        Run::of(pull.env("HF_ENDPOINT", &hub.endpoint).env("HF_TOKEN", token))
    };
    let refused = pull("hf_other");
    assert!(!refused.expect_exit(3).expect_output("check HF_TOKEN").stderr.contains("hf_other"));
    pull("hf_ours\n").expect_exit(0);
}

#[test]
fn the_head_start_of_quickstart_is_not_fetched_again() {
    let (hub, sandbox) = (Hub::start(&[Answer::CutAfter(1000)]), sandbox_with_runtime());
    let mut script = Command::new(project_path("scripts/head-start.sh"));
    script.env("VOXCHECK_MODELS", sandbox.path("store")).env("VOXCHECK_PROFILE", "tiny");
    Run::of(script.env("HF_ENDPOINT", &hub.endpoint));
    hub.pull(&sandbox).expect_exit(0);
    assert_eq!(hub.starts(), [0, 1000]);
    assert!(has_the_true_voice(&sandbox));
}

#[test]
fn a_mirror_that_cannot_resume_still_gives_the_right_file() {
    let sandbox = sandbox_with_runtime();
    Hub::start(&[Answer::CutAfter(1000), Answer::IgnoringRange]).pull(&sandbox).expect_exit(0);
    assert!(has_the_true_voice(&sandbox));
}

#[test]
fn a_wrong_hash_installs_nothing_and_the_next_pull_starts_afresh() {
    let (hub, sandbox) = (Hub::start(&[Answer::OneByteWrong]), sandbox_with_runtime());
    hub.pull(&sandbox).expect_exit(3).expect_output("checksum");
    assert!(!sandbox.path(STORED_VOICE).exists());
    hub.pull(&sandbox).expect_exit(0);
    assert_eq!(hub.starts(), [0, 0]);
}

#[test]
fn pulls_at_once_download_once() {
    let (hub, sandbox) = (Hub::start(&[]), sandbox_with_runtime());
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| hub.pull(&sandbox).expect_exit(0).code);
        }
    });
    assert_eq!(hub.starts(), [0]);
    assert!(has_the_true_voice(&sandbox));
}

#[test]
fn a_damaged_model_is_found_and_pull_repairs_it() {
    let (hub, sandbox) = (Hub::start(&[]), sandbox_with_runtime());
    hub.pull(&sandbox).expect_exit(0);
    let mut voice = fs::read(sandbox.path(STORED_VOICE)).unwrap();

    sandbox.write(STORED_VOICE, &voice[..1000]);
    let say = sandbox.voxcheck(["say", "Hi", "-o", "hi.wav", "--models-dir", "store"]);
    say.expect_exit(3).expect_output("damaged").expect_output("voxcheck models pull");

    voice[30_000_000] ^= 1;
    sandbox.write(STORED_VOICE, voice);
    let verify = |flags: &[&str]| {
        Run::of(models(&sandbox, &["verify"]).args(flags).env_remove("VOXCHECK_PROFILE"))
    };
    verify(&[])
        .expect_exit(3)
        .expect_output(&format!("`voxcheck models pull {VOICE} --models-dir store`"));
    Run::of(&mut models(&sandbox, &["export", "models.tar", VOICE])).expect_exit(3);
    assert!(!sandbox.path("models.tar").exists());

    hub.pull(&sandbox).expect_exit(0);
    verify(&[]).expect_exit(0);
    verify(&["--profile", "tiny"]).expect_exit(3).expect_output("whisper-tiny");
}

#[test]
fn an_empty_store_an_unknown_name_and_an_absent_index_each_name_the_fix() {
    let sandbox = Sandbox::new();
    Run::of(&mut models(&sandbox, &["verify"])).expect_exit(3).expect_output("pull --profile tiny");
    Run::of(&mut models(&sandbox, &["pull", "base"])).expect_exit(2).expect_output("whisper-base");
    let index = format!("http://me:secret@127.0.0.1:{}/simple", free_port());
    let pull = Run::of(models(&sandbox, &["pull", "onnxruntime"]).env("PIP_INDEX_URL", index));
    assert!(!pull.expect_exit(3).expect_output("PIP_INDEX_URL").stderr.contains("secret"));
}

#[test]
fn an_export_is_all_that_an_empty_machine_needs_to_speak_and_hear() {
    let sandbox = Sandbox::new();
    sandbox.voxcheck(["models", "export", "models.tar", VOICE, "whisper-tiny"]).expect_exit(0);
    Run::of(&mut models(&sandbox, &["import", "models.tar"])).expect_exit(0);
    sandbox
        .voxcheck(["say", "Good morning.", "-o", "a.wav", "--models-dir", "store"])
        .expect_exit(0);
    sandbox.voxcheck(["hear", "a.wav", "--models-dir", "store"]).expect_output("Good morning");
}

/// `archive` with one more entry. Its name is written raw, as the tar crate would refuse to.
fn with_entry(archive: &[u8], name: &str, kind: tar::EntryType) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(0);
    header.set_cksum();
    let (entries, end) = archive.split_at(archive.len() - 1024);
    [entries, header.as_bytes(), end].concat()
}

#[test]
fn a_damaged_or_escaping_archive_is_refused_and_changes_nothing() {
    use tar::EntryType::{Regular, Symlink};
    let sandbox = Sandbox::new();
    sandbox.voxcheck(["models", "export", "good.tar", "silero-vad", "espeak-data"]).expect_exit(0);
    let good = fs::read(sandbox.path("good.tar")).unwrap();
    sandbox.write("store/silero-vad/older", "an older copy");
    let receipt =
        r#"{"version": 1, "recipe": "", "files": [{"path": "older", "size": 13, "sha256": ""}]}"#;
    sandbox.write("store/silero-vad/receipt.json", receipt);
    let mut flipped = good.clone();
    flipped[good.len() - 500_000] ^= 1;
    let absolute = sandbox.path("escaped").display().to_string();

    for (archive, reason) in [
        (flipped, "damaged"),
        (good[..good.len() - 500_000].to_vec(), "cut short"),
        (good[..1024].to_vec(), "missing"),
        (Vec::new(), "not written by"),
        (vec![b'x'; 2000], "not written by"),
        (with_entry(&good, "../../../escaped", Regular), "not a plain file inside"),
        (with_entry(&good, &absolute, Regular), "not a plain file inside"),
        (with_entry(&good, "silero-vad/link", Symlink), "not a plain file inside"),
        (with_entry(&good, "silero-vad/extra", Regular), "no receipt lists"),
    ] {
        sandbox.write("bad.tar", archive);
        let before = files_in(sandbox.dir());
        Run::of(&mut models(&sandbox, &["import", "bad.tar"])).expect_exit(2).expect_output(reason);
        assert!(files_in(sandbox.dir()) == before, "{reason}");
    }

    Run::of(&mut models(&sandbox, &["import", "good.tar"])).expect_exit(0);
    assert!(!sandbox.path("store/silero-vad/older").exists());
}

#[test]
fn a_refused_import_leaves_no_store_where_there_was_none() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.tar", "no archive");
    sandbox.voxcheck(["models", "import", "bad.tar", "--models-dir", "new/store"]).expect_exit(2);
    assert!(!sandbox.path("new").exists());
}

#[test]
fn an_import_clears_what_a_killed_one_left_and_is_readable_by_another_user() {
    let sandbox = Sandbox::new();
    sandbox.voxcheck(["models", "export", "good.tar", "espeak-data"]).expect_exit(0);
    let import = || {
        let script = r#"umask 077 && exec "$0" models import good.tar --models-dir store"#;
        let arguments = ["-c", script, env!("CARGO_BIN_EXE_voxcheck")];
        Run::of(Command::new("sh").args(arguments).current_dir(sandbox.dir())).expect_exit(0);
    };
    import();
    let store = WalkDir::new(sandbox.path("store")).into_iter();
    for entry in store.filter_entry(|entry| entry.file_name() != ".work").map(Result::unwrap) {
        let wanted = if entry.file_type().is_dir() { 0o755 } else { 0o644 };
        assert_eq!(
            fs::metadata(entry.path()).unwrap().permissions().mode() & 0o777,
            wanted,
            "{entry:?}"
        );
    }

    let left = sandbox.write("store/.work/import/espeak-data/phontab", "half a file");
    import();
    assert!(!left.exists());
}

#[test]
fn an_export_replaces_nothing_but_a_plain_file() {
    let sandbox = Sandbox::new();
    let _socket = UnixListener::bind(sandbox.path("socket")).unwrap();
    let export = sandbox.voxcheck(["models", "export", "socket", "espeak-data"]);
    export.expect_exit(2).expect_output("not a plain file");
    assert!(!sandbox.path("socket").is_file());
}
