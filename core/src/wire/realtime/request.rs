//! The client's messages.

use serde_json::{Map, Value, json};

use super::playback::Heard;
use crate::audio::SampleRate;
use crate::wire::WireOptions;

const USUAL_TRANSCRIBER: &str = "whisper-1";

/// The formats are always stated, since servers differ in what they assume.
pub(super) fn session(options: &WireOptions) -> Value {
    let settings = &options.session;
    let format = json!({"type": "audio/pcm", "rate": SampleRate::SUPER_WIDEBAND.hertz()});
    let typed = |kind: &str, keys: &Map<String, Value>| {
        let mut object = Map::from_iter([("type".into(), kind.into())]);
        object.extend(keys.clone());
        Value::Object(object)
    };
    let mut input =
        json!({"format": format, "turn_detection": typed("server_vad", &settings.turn_detection)});
    // A server may charge for transcripts, so they are asked for only when needed.
    let usual = options.needs_transcript.then_some(USUAL_TRANSCRIBER);
    if let Some(model) = settings.transcription.as_deref().or(usual) {
        input["transcription"] = json!({"model": model});
    }
    let mut session =
        json!({"type": "realtime", "audio": {"input": input, "output": {"format": format}}});
    if let Some(voice) = &settings.voice {
        session["audio"]["output"]["voice"] = json!(voice);
    }
    if let Some(instructions) = &settings.instructions {
        session["instructions"] = json!(instructions);
    }
    if !settings.tools.is_empty() {
        session["tools"] = settings.tools.iter().map(|tool| typed("function", tool)).collect();
    }
    json!({"type": "session.update", "session": session})
}

pub(super) fn typed(text: &str) -> Value {
    let content = [json!({"type": "input_text", "text": text})];
    item(json!({"type": "message", "role": "user", "content": content}))
}

pub(super) fn tool_output(call_id: Option<&str>, output: &str) -> Value {
    item(json!({"type": "function_call_output", "call_id": call_id, "output": output}))
}

pub(super) fn truncate(heard: &Heard) -> Value {
    json!({
        "type": "conversation.item.truncate",
        "item_id": heard.item,
        "content_index": heard.part,
        "audio_end_ms": heard.length.as_millis() as u64,
    })
}

fn item(item: Value) -> Value {
    json!({"type": "conversation.item.create", "item": item})
}
