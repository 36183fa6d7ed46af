//! A frozen scenario's file, with the settings of the call that it came from.

use serde_json::{Map, Value, json};

use crate::audio::line::{LineSettings, Noise, NoiseKind};
use crate::scenario::{CannedTool, EngineChoice, Modality, Scenario, SessionSettings};

pub(super) fn of(scenario: &Scenario, budgets: Map<String, Value>, turns: Vec<Value>) -> Value {
    let Scenario { name, user, judge, context, trigger_disconnect, .. } = scenario;
    let (speech, hearing) = (&user.speech, &judge.transcription);
    let voice = json!({"speaker": speech.speaker, "language": speech.language, "speed": speech.speed, "sample_rate": speech.sample_rate});
    let vocabulary = Some(&hearing.vocabulary).filter(|terms| !terms.is_empty());
    let ear = json!({"language": hearing.language, "vocabulary": vocabulary});
    let file = json!({
        "name": format!("{}_frozen", name.replace('/', "_")),
        "user": {
            "modality": user.modality,
            "speech": (user.modality == Modality::Audio).then(|| engine(&speech.engine, "voice", voice)),
        },
        "judge": {
            "modality": judge.modality,
            "transcription": (judge.modality == Modality::Audio)
                .then(|| engine(&hearing.engine, "model", ear)),
            "eval": engine(&judge.engine, "model", json!({})),
        },
        "line": scenario.line.as_ref().map(line),
        "context": (!context.is_empty()).then_some(context),
        "trigger_disconnect": trigger_disconnect.then_some(true),
        "budgets": budgets,
        "session": session(&scenario.session),
        "tools": canned_tools(&scenario.session),
        "turns": turns,
    });
    without_blanks(file)
}

fn session(settings: &SessionSettings) -> Value {
    let SessionSettings {
        instructions, voice, tools, turn_detection, transcription, greets, ..
    } = settings;
    json!({
        "instructions": instructions,
        "voice": voice,
        "tools": (!tools.is_empty()).then_some(tools),
        "turn_detection": turn_detection,
        "transcription": transcription,
        "greets": greets,
    })
}

fn canned_tools(settings: &SessionSettings) -> Option<Vec<Value>> {
    let tool = |CannedTool { name, result, delay }: &CannedTool| json!({"name": name, "result": result, "delay_ms": delay.as_millis() as u64});
    (!settings.results.is_empty()).then(|| settings.results.iter().map(tool).collect())
}

fn engine(choice: &EngineChoice, model_key: &str, mut block: Value) -> Value {
    block["service"] = json!(choice.service);
    block[model_key] = json!(choice.model);
    block["factory"] = json!(choice.factory);
    block
}

fn line(settings: &LineSettings) -> Value {
    let noise = settings.noise.as_ref().map(|Noise { kind, snr_db }| match kind {
        NoiseKind::File(path) => {
            // The frozen file may lie in another folder.
            let path = std::path::absolute(path).unwrap_or_else(|_| path.clone());
            json!({"file": path.to_string_lossy(), "snr_db": snr_db})
        }
        kind => json!({"kind": kind, "snr_db": snr_db}),
    });
    let LineSettings { preset, packet_loss, jitter_ms, seed, .. } = settings;
    json!({
        "preset": preset,
        "noise": noise,
        "packet_loss": packet_loss,
        "jitter_ms": jitter_ms,
        "seed": seed,
    })
}

/// Without the keys that have nothing under them. The user's own data stays as it is.
fn without_blanks(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(without_blanks).collect(),
        Value::Object(keys) => {
            let tidy = |(key, value): (String, Value)| {
                let is_data =
                    ["args", "context", "parameters", "turn_detection"].contains(&key.as_str());
                (key, if is_data { value } else { without_blanks(value) })
            };
            let is_blank =
                |value: &Value| value.is_null() || value.as_object().is_some_and(Map::is_empty);
            keys.into_iter().map(tidy).filter(|(_, value)| !is_blank(value)).collect()
        }
        other => other,
    }
}
