//! `voxcheck say` and `voxcheck hear`, on the real engines of the tiny profile.

use std::process::Command;
use std::{fs, thread};

use crate::support::{Run, Sandbox, installed_model};

fn say(sandbox: &Sandbox, text: &str, file: &str, flags: &[&str]) -> Vec<u8> {
    let run = sandbox.voxcheck(["say", text, "-o", file].iter().chain(flags));
    assert_eq!(run.expect_exit(0).stderr, "");
    fs::read(sandbox.path(file)).unwrap()
}

#[test]
fn what_is_said_is_heard_at_any_rate_and_speed_with_no_engine_logs() {
    let sandbox = Sandbox::new();
    let text = "What is the capital of Germany?";
    say(&sandbox, text, "slow.wav", &["--sample-rate", "8000"]);
    say(&sandbox, text, "fast.wav", &["--sample-rate", "48000", "--speed", "1.3"]);
    let [slow, fast] = [("slow.wav", 8000), ("fast.wav", 48_000)].map(|(file, hertz)| {
        let run = sandbox.voxcheck(["hear", file]);
        assert_eq!(run.expect_exit(0).expect_output("is the capital of Germany").stderr, "");
        let wav = hound::WavReader::open(sandbox.path(file)).unwrap();
        assert_eq!(wav.spec().sample_rate, hertz);
        f64::from(wav.duration()) / f64::from(hertz)
    });
    assert!(fast < 0.9 * slow, "{fast} s against {slow} s");
}

#[test]
fn processes_that_share_a_cold_cache_say_the_same_and_a_damaged_entry_is_made_again() {
    let sandbox = Sandbox::new();
    let speak = |file| say(&sandbox, "Hello there.", file, &["--cache-dir", "cache"]);
    let [first, second] = thread::scope(|scope| {
        ["1.wav", "2.wav"]
            .map(|file| scope.spawn(move || speak(file)))
            .map(|one| one.join().unwrap())
    });
    assert!(first == second);

    let entries = Vec::from_iter(fs::read_dir(sandbox.path("cache/speech-v1")).unwrap());
    let [Ok(entry)] = &entries[..] else { panic!("{entries:?}") };
    let whole = fs::read(entry.path()).unwrap();
    fs::write(entry.path(), &whole[..whole.len() / 2]).unwrap();
    assert!(speak("3.wav") == first);
    assert!(fs::read(entry.path()).unwrap() == whole);
}

#[test]
fn a_cache_hit_opens_neither_the_voice_nor_the_runtime() {
    const VOICE: &str = "en_US-ljspeech-medium";
    let sandbox = Sandbox::new();
    let spoken = say(&sandbox, "Hello.", "a.wav", &[]);
    sandbox.voxcheck(["models", "export", "models.tar", VOICE]).expect_exit(0);
    sandbox.voxcheck(["models", "import", "models.tar", "--models-dir", "store"]).expect_exit(0);
    for file in
        [format!("store/{VOICE}/{VOICE}.onnx"), "store/onnxruntime/libonnxruntime.so".into()]
    {
        sandbox.write(&file, vec![0; sandbox.path(&file).metadata().unwrap().len() as usize]);
    }

    assert!(say(&sandbox, "Hello.", "b.wav", &["--models-dir", "store"]) == spoken);
    for miss in ["--no-cache", "--speed=1.1", "--sample-rate=8000"] {
        let run = sandbox.voxcheck(["say", "Hello.", "-o", "c.wav", "--models-dir", "store", miss]);
        run.expect_exit(3).expect_output("voxcheck models verify");
    }
}

#[test]
fn a_moved_binary_with_no_home_speaks_or_names_the_fix() {
    let sandbox = Sandbox::new();
    // A child of another test could inherit a copy that this process still had open for writing.
    Run::of(Command::new("cp").arg(env!("CARGO_BIN_EXE_voxcheck")).arg(sandbox.path("moved")))
        .expect_exit(0);
    let speak = |store: &std::path::Path, flags: &[&str]| {
        let mut command = Command::new(sandbox.path("moved"));
        command
            .env_clear()
            .current_dir(sandbox.dir())
            .args(["say", "Hi", "-o", "a.wav"])
            .args(flags);
        Run::of(command.args(["--cache-dir", "moved/not-a-folder", "--models-dir"]).arg(store))
    };
    let runtime = installed_model("onnxruntime");
    speak(runtime.ancestors().nth(2).unwrap(), &["--profile", "tiny"]).expect_exit(0);
    speak("my models".as_ref(), &[])
        .expect_exit(3)
        .expect_output("`voxcheck models pull --profile cpu --models-dir 'my models'`");
}

#[test]
fn a_users_own_files_work_by_path_and_a_wrong_one_is_named() {
    let sandbox = Sandbox::new();
    let (voice, whisper) =
        (installed_model("en_US-ljspeech-medium"), installed_model("whisper-tiny"));
    sandbox.write("mine.onnx", fs::read(&voice).unwrap());
    let run = sandbox.voxcheck(["say", "Hi", "-o", "a.wav", "--voice", "mine.onnx"]);
    run.expect_exit(3).expect_output("mine.onnx.json");

    sandbox.write("mine.onnx.json", fs::read(voice.with_added_extension("json")).unwrap());
    say(&sandbox, "Good morning.", "a.wav", &["--voice", "mine.onnx"]);
    let hear = |model: &str| sandbox.voxcheck(["hear", "a.wav", "--model", model]);
    hear(whisper.to_str().unwrap()).expect_exit(0).expect_output("Good morning");

    sandbox.write("cut.bin", &fs::read(&whisper).unwrap()[..40_000_000]);
    for wrong in ["./mine.onnx", "cut.bin", "absent.bin"] {
        hear(wrong).expect_exit(3).expect_output(wrong.trim_start_matches("./"));
    }
}

#[test]
fn bad_words_speeds_and_files_are_usage_errors() {
    let sandbox = Sandbox::new();
    for text in ["", "...", "😀", &"word ".repeat(5000)] {
        sandbox.voxcheck(["say", text, "-o", "a.wav"]).expect_exit(2);
    }
    for flag in ["--speed=0", "--speed=NaN", "--sample-rate=7", "--threads=0"] {
        sandbox.voxcheck(["say", "Hi", "-o", "a.wav", flag]).expect_exit(2);
    }
    assert!(!sandbox.path("a.wav").exists());
    sandbox.voxcheck(["hear", "a.wav"]).expect_exit(2).expect_output("a.wav");
}
