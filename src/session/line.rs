//! Sets up a scenario's bad line before the call connects.

use std::sync::Arc;

use super::observer::Observer;
use super::settings::Settings;
use crate::audio::line::{ImpairedLine, NoiseKind};
use crate::audio::{Pcm, SampleRate};
use crate::engines::{EngineError, Speech};
use crate::outcome::Failure;
use crate::scenario::Scenario;

/// Small talk that no bot should act on, for the babble of a room.
const CHATTER: [&str; 4] = [
    "We walked along the river until the light began to fade behind the hills.",
    "Her brother keeps bees, and most of the honey goes to the neighbours.",
    "The paint was still wet, so everybody came in through the kitchen.",
    "It rained all through April, and the garden has never looked greener.",
];

/// Whether the line needs the caller's voice, even if every turn is a recording.
pub(super) fn babbles(scenario: &Scenario) -> bool {
    let noise = scenario.line.as_ref().and_then(|line| line.noise.as_ref());
    noise.is_some_and(|noise| noise.kind == NoiseKind::Babble)
}

/// Noise is set against `spoken`, or against the caller's voice if no words are known yet.
pub(super) async fn set_up(
    call: &Settings,
    voice: Option<Arc<dyn Speech>>,
    spoken: Vec<Arc<Pcm>>,
    observer: &Observer,
) -> Result<Option<ImpairedLine>, Failure> {
    let scenario = &call.scenario;
    let Some(settings) = scenario.line.clone() else { return Ok(None) };
    let needs_chatter = babbles(scenario) || (settings.noise.is_some() && spoken.is_empty());
    let (voice, rate) = (voice.filter(|_| needs_chatter), call.speech_rate());
    let line = observer.run_engine(move || {
        let chatter = voice.map(|voice| chatter(&*voice, rate)).transpose()?.unwrap_or_default();
        let talkers: Vec<&Pcm> = chatter.iter().collect();
        let spoken: Vec<&Pcm> = spoken.iter().map(|clip| &**clip).collect();
        let caller = if spoken.is_empty() { &talkers } else { &spoken };
        ImpairedLine::new(&settings, rate, caller, &talkers)
            .map_err(|error| EngineError::Failed(format!("the line cannot be set up: {error}")))
    });
    line.await.map(Some)
}

fn chatter(voice: &dyn Speech, rate: SampleRate) -> Result<Vec<Pcm>, EngineError> {
    CHATTER.iter().map(|sentence| voice.speak(sentence, rate)).collect()
}
