//! Reads the `user:` and `judge:` blocks, and the engines that they name.

use std::path::Path;

use super::field::Field;
use super::place::identity;
use super::problem::{Problems, quoted, suggest};
use crate::audio::SampleRate;
use crate::scenario::{
    EngineChoice, JudgeSettings, Modality, SpeechSettings, TranscriptionSettings, UserSettings,
};

const SPEECH_SERVICES: &[&str] = &["piper", "kokoro", "cartesia"];
const TRANSCRIPTION_SERVICES: &[&str] = &["whisper", "moonshine"];
const LANGUAGE_SERVICES: &[&str] = &["llama", "ollama", "openai"];
const MODEL_EXTENSIONS: &[&str] = &["onnx", "gguf", "ggml", "bin"];

/// A scenario's entry with the defaults of its file. A `user:` or `judge:` block that names no
/// modality only adjusts the file's block: if it replaced that, a spoken call would fall to text.
pub(super) fn with_defaults(own: &Field, file: &Field) -> Field {
    let mut entry = own.over(file);
    for key in ["user", "judge"] {
        let Some(default) = file.get(key).filter(|default| default.has("modality")) else {
            continue;
        };
        match entry.get(key) {
            Some(block) if block.has("modality") || block.is_invalid() => {}
            Some(block) => {
                let adjusted = block.without(|field| field.name == "modality").over(default);
                entry = entry.with(adjusted);
            }
            None => entry = entry.with(default.without(|field| field.name != "modality")),
        }
    }
    entry
}

pub(super) fn user(scenario: &Field, problems: &mut Problems) -> UserSettings {
    let Some(block) = scenario.get("user") else { return UserSettings::default() };
    let mut speech = SpeechSettings::default();
    if let Some(voice) = block.get("speech") {
        let name = if voice.has("voice") { "voice" } else { "model" };
        let rate = voice.number("sample_rate").and_then(|hertz| SampleRate::new(hertz as u32));
        let voices = Vec::from_iter(voice.items("voice").into_iter().filter_map(model));
        let mut engine = engine(voice, name, SPEECH_SERVICES, problems);
        engine.model = voices.first().cloned().or(engine.model);
        speech = SpeechSettings {
            engine,
            voices: if voices.len() > 1 { voices } else { Vec::new() },
            speaker: voice.text("speaker"),
            language: language(voice),
            speed: voice.number("speed").map_or(speech.speed, |speed| speed as f32),
            sample_rate: rate.unwrap_or(speech.sample_rate),
        };
    }
    UserSettings { modality: modality(block, "speech", problems), speech }
}

/// A script has no seed to choose a voice by.
pub(super) fn warn_of_idle_voices(script: &Field, problems: &mut Problems) {
    let speech = script.get("user").and_then(|user| user.get("speech"));
    if let Some(second) = speech.and_then(|speech| speech.items("voice").get(1).copied()) {
        let help = "only a simulation's runs take turns; write a scenario for each voice";
        problems.warn(&second.place, "a script speaks in the first voice alone", help);
    }
}

pub(super) fn judge(scenario: &Field, problems: &mut Problems) -> JudgeSettings {
    let mut judge = JudgeSettings::default();
    let Some(block) = scenario.get("judge") else { return judge };
    judge.modality = modality(block, "transcription", problems);
    if let Some(ear) = block.get("transcription") {
        let engine = engine(ear, "model", TRANSCRIPTION_SERVICES, problems);
        let listed = ear.items("vocabulary").into_iter().filter_map(Field::as_text);
        let vocabulary = listed.map(Into::into).collect();
        judge.transcription = TranscriptionSettings { engine, language: language(ear), vocabulary };
    }
    if let Some(eval) = block.get("eval") {
        judge.engine = language_model(eval, problems);
    }
    judge
}

/// The default of each expectation's `allow_continue`.
pub(super) fn allow_continue(scenario: &Field) -> bool {
    scenario
        .get("judge")
        .and_then(|judge| judge.get("eval")?.flag("allow_continue"))
        .unwrap_or(true)
}

pub(super) fn language_model(block: &Field, problems: &mut Problems) -> EngineChoice {
    engine(block, "model", LANGUAGE_SERVICES, problems)
}

fn modality(block: &Field, audio_key: &str, problems: &mut Problems) -> Modality {
    if !block.has("modality") && !block.is_invalid() {
        if let Some(unused) = block.get(audio_key) {
            let message =
                format!("`{audio_key}` has no effect, because the modality is text by default");
            problems.warn(&unused.key, message, "add `modality: audio` beside it");
        }
        return Modality::Text;
    }
    // A faulty one is taken for audio, so that no check is refused on its account.
    block.choice("modality").unwrap_or(Modality::Audio)
}

fn language(block: &Field) -> Option<String> {
    block.text("language").map(|tag| tag.trim().to_owned()).filter(|tag| !tag.is_empty())
}

fn engine(
    block: &Field,
    model_key: &str,
    services: &[&str],
    problems: &mut Problems,
) -> EngineChoice {
    let service = block.text("service").map(|name| name.to_lowercase());
    if let (Some(name), Some(field)) = (&service, block.get("service"))
        && !block.has("factory")
        && !services.contains(&name.as_str())
    {
        problems.error(
            &field.place,
            format!("unknown service {}", quoted(name)),
            suggest(name, services),
        );
    }
    EngineChoice {
        service,
        model: block.get(model_key).and_then(model),
        factory: block.text("factory"),
    }
}

/// A model's name, or its path if it is a file, which is found from the file that names it.
fn model(field: &Field) -> Option<String> {
    let name = field.as_text()?;
    let path = field.place.folder().join(name);
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    let is_file = extension.is_some_and(|extension| MODEL_EXTENSIONS.contains(&extension))
        || name.starts_with('.')
        || path.is_file();
    Some(if is_file { identity(&path).to_string_lossy().into_owned() } else { name.to_owned() })
}
