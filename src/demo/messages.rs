//! The bot's side of the RTVI wire.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::audio::{Pcm, SampleRate};

/// What a caller can ask of the bot.
pub(super) enum Request {
    Connect { skip_tts: bool, wants_audio: bool },
    Ready { id: Value },
    ReportVad,
    Audio(Pcm),
    Text { id: Value, text: String, is_answered_aloud: bool },
    HangUp,
}

/// The request in `text`, unless the message is malformed or means nothing to this bot.
pub(super) fn request(text: &str) -> Option<Request> {
    let message: Value = serde_json::from_str(text).ok()?;
    let (data, id) = (&message["data"], || message["id"].clone());
    let flag = |name| data["d"][name] == true;
    let kind = match message["type"].as_str()? {
        "client-message" => data["t"].as_str()?,
        kind => kind,
    };
    Some(match kind {
        "eval-connect" => {
            Request::Connect { skip_tts: flag("skip_tts"), wants_audio: flag("capture_bot_audio") }
        }
        "client-ready" => Request::Ready { id: id() },
        "eval-configure" if flag("vad_user_speaking") => Request::ReportVad,
        "raw-audio" => {
            let bytes = BASE64_STANDARD.decode(data["base64Audio"].as_str()?).ok()?;
            Request::Audio(Pcm {
                rate: SampleRate::new(data["sampleRate"].as_u64()?.try_into().ok()?)?,
                samples: bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair)).collect(),
            })
        }
        "send-text" => Request::Text {
            id: id(),
            text: data["content"].as_str()?.into(),
            is_answered_aloud: data["options"]["audio_response"] != false,
        },
        "eval-cancel" | "disconnect-bot" => Request::HangUp,
        _ => return None,
    })
}

pub(super) fn signal(kind: &str) -> Value {
    json!({ "label": "rtvi-ai", "type": kind })
}

pub(super) fn with_data(kind: &str, data: Value) -> Value {
    let mut message = signal(kind);
    message["data"] = data;
    message
}

pub(super) fn with_text(kind: &str, text: &str) -> Value {
    with_data(kind, json!({ "text": text }))
}

pub(super) fn ready(id: Value) -> Value {
    let about = json!({ "library": "voxcheck", "library_version": env!("CARGO_PKG_VERSION") });
    let capabilities = json!({ "audio_in": true, "audio_out": true });
    let data = json!({ "version": "2.5.0", "about": about, "capabilities": capabilities });
    let mut message = with_data("bot-ready", data);
    message["id"] = id;
    message
}

pub(super) fn audio(samples: &[i16], rate: SampleRate) -> Value {
    let bytes = Vec::from_iter(samples.iter().flat_map(|sample| sample.to_le_bytes()));
    let data = json!({ "audio": BASE64_STANDARD.encode(bytes), "sampleRate": rate.hertz() });
    with_data("eval-bot-audio", data)
}

/// The caller's words, in the current form and in the older one.
pub(super) fn transcript(text: &str) -> [Value; 2] {
    let data = json!({ "text": text, "input_type": "transcription", "final": true, "user_id": "" });
    [with_data("user-input", data.clone()), with_data("user-transcription", data)]
}

pub(super) fn typed(id: Value, text: &str) -> Value {
    let data = json!({ "text": text, "input_type": "chat", "final": true, "msg_id": id });
    with_data("user-input", data)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Delivery {
    Written,
    AboutToBeSpoken,
    Spoken,
}

pub(super) fn output(text: &str, delivery: Delivery) -> Value {
    let is_spoken = delivery == Delivery::Spoken;
    let data = json!({
        "text": text,
        "aggregated_by": "sentence",
        "spoken": is_spoken,
        "will_be_spoken": delivery != Delivery::Written,
        "spoken_status": if is_spoken { "completed" } else { "new" },
    });
    with_data("bot-output", data)
}
