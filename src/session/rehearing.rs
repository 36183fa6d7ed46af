//! Brings a saved call's transcripts up to what a scenario now asks of them.

use std::path::Path;
use std::time::Duration;

use super::off_thread::off_thread;
use crate::audio::{self, Pcm};
use crate::engines::{EngineError, Engines};
use crate::listen::{LEAD_IN, Vocabulary};
use crate::scenario::Scenario;
use crate::store::call_folder::RECORDING;
use crate::timeline::{Entry, Happening, Timeline};

const BOT_CHANNEL: usize = 1;

/// Transcribes what the call did not need to, and listens for the phrases that `scenario` names
/// and `saved` did not. Names the engine, if it needed one.
pub(super) async fn hear_again(
    timeline: &mut Timeline,
    folder: &Path,
    saved: &Scenario,
    scenario: &Scenario,
    engines: &Engines,
) -> Result<Option<String>, EngineError> {
    let (then, now) = (Vocabulary::of(saved), Vocabulary::of(scenario));
    let (mut transcripts, mut unheard, mut last_closed) = (Vec::new(), Vec::new(), Duration::ZERO);
    for (number, piece) in timeline.speech.pieces.iter().enumerate() {
        let (earlier, watchlist) =
            (then.in_piece(timeline, number), now.in_piece(timeline, number));
        let span = piece.onset.saturating_sub(LEAD_IN).max(last_closed)..piece.closed;
        last_closed = piece.closed;
        match piece.text.clone() {
            Some(text) if !watchlist.may_differ(&earlier, &text) => {
                let mut finds = piece.finds.clone();
                finds.retain(|find| watchlist.has(&find.phrase));
                transcripts.push(Happening::Transcript { piece: number, text, finds });
            }
            text => unheard.push((number, span, text, watchlist)),
        }
    }
    let mut name = None;
    if !unheard.is_empty() {
        let transcriber = engines.transcriber(&scenario.judge.transcription)?.engine;
        name = Some(transcriber.name());
        let path = folder.join(RECORDING);
        let heard = off_thread(move || {
            let Pcm { rate, samples } = audio::read_channel(&path, BOT_CHANNEL)
                .map_err(|error| EngineError::Failed(error.to_string()))?;
            let place = |time| rate.samples_in(time).min(samples.len());
            let heard = unheard.into_iter().map(|(piece, span, text, watchlist)| {
                let samples = samples.get(place(span.start)..place(span.end)).unwrap_or_default();
                let audio = Pcm { rate, samples: samples.to_vec() };
                let text = text.map_or_else(|| transcriber.transcribe(&audio), Ok)?;
                let finds = watchlist.look(&*transcriber, &audio, &text)?;
                Ok(Happening::Transcript { piece, text, finds })
            });
            heard.collect::<Result<Vec<_>, _>>()
        });
        transcripts.extend(heard.await?);
    }
    for what in transcripts {
        timeline.push(Entry { at: timeline.hung_up.unwrap_or_default(), what });
    }
    Ok(name)
}
