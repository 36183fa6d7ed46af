//! The caller's voices: how they read, which one is chosen, and Kokoro.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Run, Sandbox, free_port, installed_model};

const PIPER: &str = "en_US-ljspeech-medium";
const WITH_PAUSES: &str = "Well, yes; I think so: maybe. Wait... is it late? No — fine!";

/// The samples of `text`, which are left in `said.wav`.
fn say(sandbox: &Sandbox, text: &str, flags: &[&str]) -> Vec<i16> {
    sandbox.voxcheck(["say", text, "-o", "said.wav"].iter().chain(flags)).expect_exit(0);
    let wav = hound::WavReader::open(sandbox.path("said.wav")).unwrap();
    wav.into_samples().map(Result::unwrap).collect()
}

/// The letters and digits that are heard in `said.wav`, in lower case.
fn heard(sandbox: &Sandbox, flags: &[&str]) -> String {
    let run = sandbox.voxcheck(["hear", "said.wav"].iter().chain(flags));
    run.expect_exit(0).stdout.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "")
}

/// The longest stretch under -40 dBFS. A soft "s" lies just above that.
fn longest_pause_ms(samples: &[i16]) -> usize {
    let is_quiet = |frame: &[i16]| {
        frame.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>() < 328.0 * 328.0 * 160.0
    };
    let frames = Vec::from_iter(samples.chunks(160).map(is_quiet));
    frames.split(|quiet| !quiet).map(|pause| pause.len() * 10).max().unwrap()
}

/// A sandbox whose `store` has these models alone.
fn sandbox_with(models: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("store")).unwrap();
    for name in models {
        let folder = installed_model(name).parent().unwrap().to_owned();
        std::os::unix::fs::symlink(folder, sandbox.path("store").join(name)).unwrap();
    }
    sandbox
}

/// Runs `yaml` with this `speech`, up to the point where no bot answers.
fn call_nobody(sandbox: &Sandbox, speech: &str, yaml: &str, flags: &[&str]) -> Run {
    sandbox
        .write("s.yaml", format!("name: s\nuser: {{modality: audio, speech: {speech}}}\n{yaml}"));
    let nobody = format!("ws://127.0.0.1:{}/ws", free_port());
    let run = ["run", "s.yaml", "--json", "--connect-timeout", "0.1", "--bot-url", &nobody];
    sandbox.voxcheck(run.iter().chain(flags))
}

#[test]
fn codes_are_spelt_and_markdown_and_acronyms_are_not() {
    let sandbox = Sandbox::new();
    let said = |text| say(&sandbox, text, &[]);
    assert!(said("It is 4A7B, or XKAEMO.") == said("It is 4 A 7 B, or X K A E M O."));
    assert!(said("For **two**, at `NASA`.") == said("For two, at Nasa."));
}

#[test]
fn a_speaker_that_the_voice_lacks_is_refused() {
    let sandbox = Sandbox::new();
    let speak = |flag| sandbox.voxcheck(["say", "Hi", "-o", "a.wav", "--voice", PIPER, flag]);
    speak("--speaker=0").expect_exit(0);
    speak("--speaker=1").expect_exit(3).expect_output("has one speaker");
}

#[test]
fn a_store_without_kokoro_gets_a_stand_in_and_the_command_that_pulls_it() {
    let sandbox = sandbox_with(&["onnxruntime", "espeak-data", "silero-vad", PIPER]);
    let script = "turns: [{user: Hi, expect: [event: response]}]";
    let call = |voice: &str, flags: &[&str]| {
        let speech = format!("{{service: kokoro, voice: {voice}}}");
        let store = ["--models-dir", "store"];
        call_nobody(&sandbox, &speech, script, &[&store, flags].concat())
    };
    let fix = "`voxcheck models pull kokoro-82m --models-dir store`";
    let run = call("af_heart", &[]);
    run.expect_output("stands in for kokoro af_heart").expect_output(fix);
    assert_eq!(run.json()["failures"][0]["kind"], "connect_failed");
    assert_eq!(run.json()["engines"]["speech"], format!("piper/{PIPER}"));
    call("af_heart", &["--strict-engines"]).expect_exit(3).expect_output(fix);
    call("af_hart", &[]).expect_exit(1).expect_output("the nearest is af_heart");

    let say = ["say", "Hi", "-o", "a.wav", "--voice", "af_heart", "--models-dir", "store"];
    sandbox.voxcheck(say).expect_exit(3).expect_output(fix);
}

#[test]
fn kokoros_voices_need_npm_and_the_right_checksum() {
    let sandbox = Sandbox::new();
    let pull = || {
        let arguments = ["models", "pull", "kokoro-voices", "--models-dir", "store"];
        Run::of(sandbox.command().args(arguments).env("PATH", sandbox.path("bin")))
    };
    pull().expect_exit(3).expect_output("apt install npm");

    let npm = sandbox.write("bin/npm", "#!/bin/sh\necho other > kokoro-js-1.2.1.tgz\n");
    fs::set_permissions(npm, fs::Permissions::from_mode(0o755)).unwrap();
    pull().expect_exit(3).expect_output("checksum");
    assert!(!sandbox.path("store/kokoro-voices").exists());
}

mod cpu_profile {
    use super::*;

    #[test]
    #[ignore = "needs the cpu profile"]
    fn the_default_voice_is_understood_on_a_short_word_and_a_code() {
        let sandbox = Sandbox::new();
        for (text, words) in [
            ("My pin is 0245.", "mypinis0245"),
            ("My code is 4A7B.", "mycodeis4a7b"),
            ("It is XKAEMO.", "itisxkaemo"),
            ("I work at NASA.", "iworkatnasa"),
        ] {
            say(&sandbox, text, &["--profile", "cpu"]);
            assert_eq!(heard(&sandbox, &["--profile", "cpu"]).replace("for", "4"), words);
        }
    }

    #[test]
    #[ignore = "needs the cpu profile"]
    fn kokoro_is_understood_in_each_accent_and_language() {
        let sandbox = Sandbox::new();
        let mut sounds = Vec::new();
        for voice in ["af_heart", "bm_george", "hf_alpha"] {
            let sound = say(&sandbox, "Well, yes. The code is 4A7B.", &["--voice", voice]);
            let heard = heard(&sandbox, &["--model", "base"]);
            assert_eq!(heard.replace("for", "4"), "wellyesthecodeis4a7b", "{voice}");
            assert!(longest_pause_ms(&sound) < 250 && !sounds.contains(&sound), "{voice}");
            sounds.push(sound);
        }
        say(&sandbox, "Quiero una mesa, por favor.", &["--voice", "ef_dora", "--language", "es"]);
        let heard = heard(&sandbox, &["--model", "base", "--language", "es"]);
        assert_eq!(heard, "quierounamesaporfavor");
    }

    #[test]
    #[ignore = "needs the cpu profile"]
    fn kokoro_and_piper_take_a_simulations_runs_in_turn() {
        let simulation = "persona: A diner.\ngoal: Book.\nsuccess: it is booked\nruns: 3\n";
        let speech = format!("{{voice: [af_heart, {PIPER}]}}");
        let flags = ["--seed", "41", "--allow-small-judge", "--strict-engines"];
        let records = call_nobody(&Sandbox::new(), &speech, simulation, &flags).json_lines();
        let voices = Vec::from_iter(records.iter().map(|it| &it["engines"]["speech"]));
        let piper = format!("piper/{PIPER}");
        assert_eq!(voices, [&*piper, "kokoro/af_heart", &*piper]);
    }
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn no_pause_reaches_250_ms_even_in_slow_speech() {
        for speed in ["--speed=1", "--speed=0.7"] {
            let pause = longest_pause_ms(&say(&Sandbox::new(), WITH_PAUSES, &[speed]));
            assert!((100..250).contains(&pause), "{pause} ms at {speed}");
        }
    }
}
