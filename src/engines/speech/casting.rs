//! Finds the voice that a scenario asks for.

use crate::engines::choice::{Chosen, EngineRole, ModelFile, choose, installed};
use crate::engines::kokoro::Reading;
use crate::engines::language::Language;
use crate::engines::{EngineError, EngineOptions};
use crate::models::{KOKORO, Kind, Unusable, catalogue};
use crate::scenario::EngineChoice;

const KOKORO_SERVICE: &str = "kokoro";
const DEFAULT_KOKORO_VOICE: &str = "af_heart";

/// A voice on this machine.
pub(in crate::engines) enum Cast {
    Piper(ModelFile),
    Kokoro { model: ModelFile, voice: &'static str, reading: Reading },
}

/// Kokoro's voice of this name, which may be the name in results: `kokoro/af_heart`.
pub(crate) fn kokoro_voice(name: &str) -> Option<&'static str> {
    let Kind::Kokoro { voices } = &catalogue().known(KOKORO).kind else { return None };
    let name = name.to_lowercase();
    let name = name.strip_prefix("kokoro/").unwrap_or(&name);
    voices.iter().map(String::as_str).find(|voice| *voice == name)
}

/// Piper stands in for a voice or a language that Kokoro lacks, and for a Kokoro that was never
/// pulled.
pub(in crate::engines) fn cast(
    options: &EngineOptions,
    choice: &EngineChoice,
    language: Option<&Language>,
) -> Result<Chosen<Cast>, EngineError> {
    let piper = || Ok(choose(options, EngineRole::Speech(language), choice)?.map(Cast::Piper));
    let Some(voice) = asked_of_kokoro(choice) else { return piper() };
    let Some(reading) = Reading::of(voice, language) else {
        let lack = "Kokoro speaks English, Spanish and French here; for German, name no voice";
        return if options.strict { Err(EngineError::Unavailable(lack.into())) } else { piper() };
    };
    let entry = catalogue().known(KOKORO);
    if !options.strict && matches!(options.store()?.locate(entry), Err(Unusable::Missing)) {
        return piper();
    }
    let model = ModelFile::stored(KOKORO.into(), entry, installed(options, entry)?);
    Ok(Chosen { engine: Cast::Kokoro { model, voice, reading }, stand_in: None })
}

fn asked_of_kokoro(choice: &EngineChoice) -> Option<&'static str> {
    let is_kokoro = choice.service.as_ref().map(|name| name.eq_ignore_ascii_case(KOKORO_SERVICE));
    match (is_kokoro, &choice.model) {
        _ if choice.factory.is_some() => None,
        (Some(true) | None, Some(name)) => kokoro_voice(name),
        (Some(true), None) => Some(DEFAULT_KOKORO_VOICE),
        _ => None,
    }
}
