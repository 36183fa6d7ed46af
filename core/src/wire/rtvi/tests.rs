use std::time::Duration;

use super::*;
use crate::scenario::EventKind::{self, *};
use crate::timeline::{Entry, Happening, Report, Timeline};

fn decode(wire: &mut Rtvi, kind: &str, data: Value) -> Result<Incoming, String> {
    wire.client.decode(&json!({"label": LABEL, "type": kind, "data": data}).to_string())
}

fn text(frame: &Frame) -> &str {
    if let Frame::Text(text) = frame { text } else { panic!("{frame:?}") }
}

fn texts(messages: &[(&str, Value)]) -> Vec<(EventKind, String)> {
    let mut wire = Rtvi::new(WireOptions::default());
    let events =
        messages.iter().filter_map(|(kind, data)| match decode(&mut wire, kind, data.clone()) {
            Ok(Incoming::Report(Report::Event { kind, text, .. })) => Some((kind, text)),
            _ => None,
        });
    events.collect()
}

/// A captured call, less its audio, which the traces give only by its size.
fn replayed(trace: &str) -> (Rtvi, Timeline) {
    let path = format!("{}/../tests/traces/{trace}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let (mut wire, mut timeline) = (Rtvi::new(WireOptions::default()), Timeline::default());
    for line in std::fs::read_to_string(path).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let message = &line["message"];
        if line["direction"] == "from_bot"
            && message.is_object()
            && message["type"] != "eval-bot-audio"
        {
            let Ok(Incoming::Report(report)) = wire.client.decode(&message.to_string()) else {
                panic!("{message}")
            };
            let at = Duration::from_secs_f64(line["t_ms"].as_f64().unwrap() / 1000.0);
            timeline.push(Entry { at, what: Happening::Bot(report) });
        }
    }
    (wire, timeline)
}

fn summaries(timeline: &Timeline, kind: EventKind) -> Vec<String> {
    timeline.events_of(kind, Duration::ZERO, Duration::MAX).map(|event| event.summary()).collect()
}

#[test]
fn both_versions_give_each_transcript_once() {
    assert_eq!(summaries(&replayed("dtmf").1, UserTranscription), ["DTMF: 123#"]);
    assert_eq!(
        summaries(&replayed("v1.7-audio-turn").1, UserTranscription),
        ["What? Is the capital of Germany?"]
    );
}

#[test]
fn a_captured_tool_turn_has_its_call_between_two_runs() {
    let (_, timeline) = replayed("function-call-audio");
    assert_eq!(summaries(&timeline, FunctionCall), [r#"get_weather({"location":"Paris"})"#]);
    let runs = summaries(&timeline, LlmResponse);
    assert_eq!(runs[1..], ["Let me check on that.", "It is sunny and 72 degrees in Paris."]);
}

#[test]
fn only_a_bot_with_a_pipeline_per_call_is_cancelled_unasked() {
    assert_eq!(replayed("text-turn").0.closing().len(), 1);
    let (mut old, _) = replayed("v1.7-function-call-text");
    assert_eq!(old.closing().len(), 0);
    old.options.stop_bot = true;
    assert!(text(&old.closing()[0]).contains("eval-cancel"));
}

#[test]
fn the_flags_are_in_the_url_and_in_the_first_message() {
    let wire = Rtvi::new(WireOptions { mic: Some(SampleRate::WIDEBAND), ..WireOptions::default() });
    let mut url = Url::parse("ws://host/ws?fault=slow").unwrap();
    wire.annotate(&mut url);
    assert_eq!(
        url.query(),
        Some("fault=slow&skip_tts=true&capture_bot_images=true&user_audio=true")
    );
    let first: Value = serde_json::from_str(text(&wire.opening()[0])).unwrap();
    assert_eq!(
        (&first["data"]["t"], &first["data"]["d"]["skip_tts"]),
        (&json!("eval-connect"), &json!(true))
    );
}

#[test]
fn a_mic_frame_is_little_endian_pcm() {
    let frame = Rtvi::new(WireOptions::default()).mic_encoder(SampleRate::WIDEBAND)(&[1, -2]);
    let frame: Value = serde_json::from_str(text(&frame)).unwrap();
    assert_eq!(
        frame["data"],
        json!({"sampleRate": 16000, "numChannels": 1, "base64Audio": "AQD+/w=="})
    );
}

#[test]
fn a_server_message_reads_as_python_writes_it() {
    let events = texts(&[
        ("server-message", json!({"done": true, "é": [1, "a,b"]})),
        ("server-message", json!("as is")),
    ]);
    assert_eq!(
        events,
        [
            (ServerMessage, r#"{"done": true, "é": [1, "a,b"]}"#.into()),
            (ServerMessage, "as is".into())
        ]
    );
}

#[test]
fn expression_is_reported_once_and_as_it_is_spoken() {
    let output = |status, extra: Value| {
        let mut data = json!({"will_be_spoken": true, "spoken_status": status});
        data.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        ("bot-output", data)
    };
    let laughter = json!({"text_type": "expression_sound", "text": "laughter", "segment_id": 1});
    let events = texts(&[
        output("new", json!({"delivery": ["sad"]})),
        output("in-progress", json!({"delivery": ["excited"]})),
        output("completed", json!({"delivery": ["excited"]})),
        output("in-progress", laughter.clone()),
        output("completed", laughter),
        output(
            "completed",
            json!({"text_type": "expression_pause", "text": "600", "segment_id": 2}),
        ),
        output("completed", json!({"delivery": []})),
    ]);
    let tags: Vec<_> = events.iter().map(|event| event.1.as_str()).collect();
    assert_eq!(tags, ["<<excited>>", "[[laughter]]", "[[pause 600]]", "<<neutral>>"]);
}

#[test]
fn backchannels_and_flow_nodes_carry_their_text() {
    let events = texts(&[
        (
            "bot-output",
            json!({"output_type": "backchannel", "spoken_status": "new", "text": "Mm-hmm."}),
        ),
        (
            "bot-output",
            json!({"output_type": "backchannel", "spoken_status": "completed", "text": "Mm-hmm."}),
        ),
        ("user-input", json!({"input_type": "backchannel", "text": "yeah"})),
        ("user-input", json!({"input_type": "transcription", "text": "so", "final": false})),
        ("flow-node-entered", json!({"node": "book.time"})),
    ]);
    assert_eq!(
        events,
        [
            (BotBackchannel, "Mm-hmm.".into()),
            (UserBackchannel, "yeah".into()),
            (FlowNode, "book.time".into())
        ]
    );
}

#[test]
fn unknown_types_pass_and_broken_messages_are_named() {
    let mut wire = Rtvi::new(WireOptions::default());
    assert_eq!(
        decode(&mut wire, "ui-new", json!(7)),
        Ok(Incoming::Report(Report::Other("ui-new".into())))
    );
    assert!(wire.client.decode("{").unwrap_err().contains("not RTVI"));
    for (audio, rate, fault) in
        [("AQID", 24_000, "3 bytes"), ("!", 24_000, "base64"), ("AQI=", 0, "0 Hz")]
    {
        let refusal =
            decode(&mut wire, "eval-bot-audio", json!({"audio": audio, "sampleRate": rate}))
                .unwrap_err();
        assert!(refusal.contains(fault), "{refusal}");
    }
}
