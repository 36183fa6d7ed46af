//! Makes a script's speech and images ready before its call connects.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::audio::{self, Pcm, SampleRate};
use crate::caller::ReadyInput;
use crate::engines::{EngineError, Speech};
use crate::scenario::{Input, Part, Turn};

/// Of a script's speech and images together, which are all in memory for the length of its call.
const MOST_PREPARED_BYTES: usize = 256 << 20;

/// A turn's input and image, ready before the call connects.
pub(super) struct PreparedTurn {
    pub(super) saying: ReadyInput,
    pub(super) image: Option<(Arc<[u8]>, &'static str)>,
}

/// Turns that say or show the same share one copy of it.
pub(super) fn prepare_all(
    turns: &[Turn],
    voice: Option<&dyn Speech>,
    mic: Option<SampleRate>,
) -> Result<Vec<PreparedTurn>, EngineError> {
    let (mut prepared, mut sayings, mut images) = (Vec::new(), HashMap::new(), HashMap::new());
    let mut held = 0;
    for turn in turns {
        let saying = match sayings.entry(&turn.input) {
            Entry::Occupied(known) => ReadyInput::clone(known.get()),
            Entry::Vacant(new) => {
                let saying = saying(turn, voice, mic)?;
                if let ReadyInput::Spoken { audio, .. } = &saying {
                    held += size_of_val(audio.samples.as_slice());
                }
                new.insert(saying).clone()
            }
        };
        if let Some(path) = turn.image.as_deref().filter(|path| !images.contains_key(path)) {
            let unreadable = |error| EngineError::Failed(format!("{}: {error}", path.display()));
            let bytes = fs::read(path).map_err(unreadable)?;
            held += bytes.len();
            images.insert(path, (Arc::from(bytes), media_type(path)));
        }
        if held > MOST_PREPARED_BYTES {
            return Err(EngineError::Failed(format!(
                "the caller's speech and images come to more than {} MiB: split the scenario",
                MOST_PREPARED_BYTES >> 20
            )));
        }
        let image = turn.image.as_deref().map(|path| images[path].clone());
        prepared.push(PreparedTurn { saying, image });
    }
    Ok(prepared)
}

fn saying(
    turn: &Turn,
    voice: Option<&dyn Speech>,
    mic: Option<SampleRate>,
) -> Result<ReadyInput, EngineError> {
    Ok(match (&turn.input, mic) {
        (None, _) => ReadyInput::Nothing,
        (Some(Input::Dtmf(keys)), _) => ReadyInput::Keys(keys.clone()),
        (Some(input), None) => ReadyInput::Typed(input.text()),
        (Some(input), Some(rate)) => {
            let (text, audio) = (input.text(), utterance(input, voice, rate)?);
            if audio.audible_span().is_none() {
                return Err(EngineError::Failed(format!(
                    "the audio for {text:?} is silent: none of it reaches -40 dBFS"
                )));
            }
            ReadyInput::Spoken { text, audio: Arc::new(audio) }
        }
    })
}

fn utterance(
    input: &Input,
    voice: Option<&dyn Speech>,
    rate: SampleRate,
) -> Result<Pcm, EngineError> {
    let mut whole = Pcm::silence(rate, Duration::ZERO);
    match (input, voice) {
        (Input::Recording { path, .. }, _) => {
            whole = audio::read(path)
                .map_err(|error| EngineError::Failed(error.to_string()))?
                .resampled(rate);
        }
        (Input::Words(parts), Some(voice)) => {
            for part in parts {
                whole.samples.extend(match part {
                    Part::Text(text) => voice.speak(text, rate)?.resampled(rate).samples,
                    Part::Pause(length) => Pcm::silence(rate, *length).samples,
                });
            }
        }
        _ => {}
    }
    Ok(whole)
}

fn media_type(image: &Path) -> &'static str {
    match image.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("png") => "image/png",
        Some("gif") => "image/gif",
        Some("webp") => "image/webp",
        Some("bmp") => "image/bmp",
        _ => "image/jpeg",
    }
}
