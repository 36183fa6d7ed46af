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
    let name = name.to_lowercase();
    let name = name.strip_prefix("kokoro/").unwrap_or(&name);
    voices().find(|voice| *voice == name)
}

fn voices() -> impl Iterator<Item = &'static str> {
    let Kind::Kokoro { voices } = &catalogue().known(KOKORO).kind else {
        unreachable!("the catalogue lists Kokoro's voices")
    };
    voices.iter().map(String::as_str)
}

/// Piper stands in for a voice or a language that Kokoro lacks, and for a Kokoro that was never
/// pulled.
pub(in crate::engines) fn cast(
    options: &EngineOptions,
    choice: &EngineChoice,
    language: Option<&Language>,
) -> Result<Chosen<Cast>, EngineError> {
    let piper = || Ok(choose(options, EngineRole::Speech(language), choice)?.map(Cast::Piper));
    let stand_in = |lack: String| {
        if options.strict {
            return Err(EngineError::Unavailable(lack));
        }
        let Chosen { engine, stand_in } = piper()?;
        Ok(Chosen { engine, stand_in: stand_in.map(|note| format!("{note}: {lack}")) })
    };
    let Some(name) = asked_of_kokoro(choice) else { return piper() };
    let Some(voice) = kokoro_voice(name) else {
        let nearest = voices().min_by_key(|voice| strsim::levenshtein(voice, name));
        let nearest = nearest.unwrap_or(DEFAULT_KOKORO_VOICE);
        return stand_in(format!("Kokoro has no voice {name:?}; the nearest is {nearest}"));
    };
    let Some(reading) = Reading::of(voice, language) else {
        return stand_in("Kokoro reads only English, Spanish and French here".into());
    };
    let entry = catalogue().known(KOKORO);
    if matches!(options.store()?.locate(entry), Err(Unusable::Missing)) {
        let fix = options.models_command(&format!("pull {KOKORO}"));
        return stand_in(format!("Kokoro is not installed; run `{fix}`"));
    }
    let model = ModelFile::stored(KOKORO.into(), entry, installed(options, entry)?);
    Ok(Chosen { engine: Cast::Kokoro { model, voice, reading }, stand_in: None })
}

fn asked_of_kokoro(choice: &EngineChoice) -> Option<&str> {
    let is_kokoro = choice.service.as_ref().map(|name| name.eq_ignore_ascii_case(KOKORO_SERVICE));
    match (is_kokoro, &choice.model) {
        _ if choice.factory.is_some() => None,
        (Some(true), name) => Some(name.as_deref().unwrap_or(DEFAULT_KOKORO_VOICE)),
        (None, Some(name)) => kokoro_voice(name),
        _ => None,
    }
}
