//! What this wire cannot carry is refused by name, before any call.

use serde_json::json;

use super::{IN_AUDIO, calling, with_turns};
use crate::support::{Sandbox, free_port};

fn nobody() -> String {
    format!("ws://127.0.0.1:{}/ws", free_port())
}

#[test]
fn each_check_and_input_that_needs_more_is_refused_with_its_line() {
    let turn = |keys: &str| format!("{IN_AUDIO}turns:\n  - {{user: Hello, {keys}}}");
    let metric = |keys: &str| {
        format!("{IN_AUDIO}metrics:\n  - {{{keys}}}\npersona: A guest.\ngoal: Eat.\nsuccess: fed")
    };
    let asking = "turns: [{user: Hello, expect: [event: response]}]";
    let cases = [
        (turn("expect: [event: function_call]"), 5, "`function_call`"),
        (turn("expect: [{event: llm_response, absent: true}]"), 5, "`llm_response`"),
        (turn("expect: [event: user_transcription]"), 5, "`user_transcription`"),
        (
            turn("send_after: {event: llm_started}, expect: [event: response]"),
            5,
            "`llm_started`, which `send_after`",
        ),
        (turn("budgets: {answer_ms: 900}"), 5, "`function_call`, which `answer_ms` needs"),
        (turn("budgets: {tts_first_audio_ms: 9}"), 5, "`llm_response`, which `tts_first_audio_ms`"),
        (
            metric("measure: function_calls, calls: []"),
            5,
            "`function_call`, which `function_calls`",
        ),
        (metric("measure: latency, max_value: 2"), 5, "`user_stopped_speaking`, which `latency`"),
        (format!("judge: {{modality: audio}}\n{asking}"), 1, "typed turns"),
        (format!("user: {{modality: audio}}\n{asking}"), 1, "replies in text"),
        (format!("{IN_AUDIO}{asking}\ncontext: [{{role: user, content: Hi}}]"), 1, "`context`"),
    ];
    let (sandbox, url) = (Sandbox::new(), nobody());
    for (yaml, line, what) in cases {
        sandbox.write("s.yaml", format!("name: s\n{yaml}\n"));
        sandbox.voxcheck(["check", "s.yaml"]).expect_exit(0);
        for command in [vec!["check", "s.yaml", "--wire", "twilio"], calling("s.yaml", &url)] {
            sandbox
                .voxcheck(command)
                .expect_exit(2)
                .expect_output(&format!("the twilio wire cannot carry {what}"))
                .expect_output(&format!("s.yaml:{line}"));
        }
    }
}

#[test]
fn a_manifest_is_checked_by_each_entrys_wire() {
    let sandbox = with_turns("[expect: [event: tts_response]]");
    for (wire, code, words) in [
        ("eval", 0, "valid"),
        ("twilio", 2, "cannot carry `tts_response`"),
        ("twillio", 2, "did you mean `twilio`"),
    ] {
        let manifest = json!({"suite": [{"bot": "b.py", "wire": wire, "scenarios": ["s.yaml"]}]});
        sandbox.write("m.yaml", manifest.to_string());
        sandbox.voxcheck(["check", "m.yaml"]).expect_exit(code).expect_output(words);
    }
}

#[test]
fn a_parameter_that_is_malformed_or_would_reach_no_bot_is_refused_unquoted() {
    let (sandbox, url) = (with_turns("[expect: [event: bot_ended]]"), nobody());
    sandbox.write("secrets", "a=b\ns3cret\n");
    for (flags, words) in [
        ("--wire twilio --parameter s3cret", "'name=value'"),
        ("--wire twilio --parameter-file secrets", "secrets:2"),
        ("--parameter token=s3cret", "--wire"),
    ] {
        let run = sandbox.voxcheck(format!("run s.yaml --bot-url {url} {flags}").split(' '));
        assert!(!run.expect_exit(2).expect_output(words).stderr.contains("s3cret"), "{run}");
    }
}
