//! No command replaces or removes a file that voxcheck did not write.

use std::fs;

use super::Desk;
use crate::support;

const MINE: &str = "my own words\n";

#[test]
fn overwrite_removes_only_what_the_earlier_run_wrote() {
    let desk = Desk::new();
    desk.run("fail.yaml --out out").expect_exit(1);
    let saved = |name| desk.sandbox.read(&format!("out/calls/echo__wrong/{name}"));
    let (timeline, outcome) = (saved("timeline.jsonl"), saved("outcome.json"));
    desk.sandbox.write("out/calls/cut_short/timeline.jsonl", &timeline);
    let mine = [
        ("out/calls/echo__wrong/notes.txt", MINE),
        ("out/calls/copy/timeline.jsonl", &timeline),
        ("out/calls/copy/outcome.json", &outcome),
        ("out/calls/other/timeline.jsonl", MINE),
        ("out/logs/conversation.json", MINE),
    ];
    for (file, text) in mine {
        desk.sandbox.write(file, text);
    }

    desk.run("pass.yaml --out out --overwrite").expect_exit(0);
    for (file, text) in mine {
        assert_eq!(desk.sandbox.read(file), text);
    }
    assert_eq!(desk.files("out/calls/echo__wrong"), ["notes.txt"]);
    assert!(!desk.sandbox.path("out/calls/cut_short").exists());
}

#[test]
fn a_folder_with_another_programs_results_is_refused() {
    let desk = Desk::new();
    for name in ["results.jsonl", "junit.xml", "summary.json", "bench.json", "report.html"] {
        let file = desk.sandbox.write(&format!("out/{name}"), MINE);
        desk.run("pass.yaml --out out --overwrite").expect_exit(2).expect_output(name);
        assert_eq!(desk.files("out"), [name]);
        assert_eq!(fs::read_to_string(&file).unwrap(), MINE);
        fs::remove_file(file).unwrap();
    }
}

#[test]
fn an_output_replaces_only_a_file_of_its_own_kind() {
    let desk = Desk::new();
    desk.run("pass.yaml --out out").expect_exit(0);
    let voxcheck = |command: &str, file| {
        desk.sandbox
            .voxcheck(command.split(' ').map(|word| if word == "FILE" { file } else { word }))
    };
    desk.sandbox.write("mine.html", MINE);
    for (command, own) in [
        ("say Hi -o FILE", "a.wav"),
        ("report out -o FILE", "a.html"),
        ("models export FILE silero-vad", "a.tar"),
    ] {
        voxcheck(command, "mine.html").expect_exit(2).expect_output("will not be replaced");
        voxcheck(command, own).expect_exit(0);
        voxcheck(command, own).expect_exit(0);
    }
    for name in ["rubric.yaml", "booking.conversation.json"] {
        let example = support::project_path("scenarios/simulated").join(name);
        fs::copy(example, desk.sandbox.path(name)).unwrap();
    }
    let judge = "judge rubric.yaml booking.conversation.json --models-dir none -o FILE";
    voxcheck(judge, "mine.html").expect_exit(2).expect_output("will not be replaced");
    desk.sandbox.write("judged.jsonl", r#"{"schema":1,"conversation":"a.json"}"#);
    voxcheck(judge, "judged.jsonl").expect_exit(3).expect_output("models pull");
    assert_eq!(desk.sandbox.read("mine.html"), MINE);

    let import = "models import a.tar --models-dir FILE";
    desk.sandbox.write("taken/silero-vad/notes.txt", MINE);
    voxcheck(import, "taken").expect_exit(3).expect_output("notes.txt");
    assert_eq!(desk.sandbox.read("taken/silero-vad/notes.txt"), MINE);
}

#[test]
fn a_recording_does_not_replace_the_callers_own() {
    let desk = Desk::new();
    let turn = "{audio: recordings/hello.wav, user: Hello, expect: [event: llm_response]}";
    desk.sandbox
        .write("hello.yaml", format!("name: hello\nuser: {{modality: audio}}\nturns: [{turn}]"));
    let words = fs::read(support::project_path("tests/bots/clock/reply.wav")).unwrap();
    let file = desk.sandbox.write("recordings/hello.wav", &words);
    desk.run("hello.yaml --audio").expect_exit(2).expect_output("a scenario's input");
    assert!(fs::read(file).unwrap() == words);
}
