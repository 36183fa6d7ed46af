//! Plays a script on a live call: does what the player asks, as the call goes on.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs;
use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use super::call::Call;
use super::cast::Cast;
use super::{Progress, Session, engine_failure, off_thread, verdicts};
use crate::audio::{self, Pcm, SampleRate};
use crate::engines::{EngineError, Speech};
use crate::judge::{Judge, Question};
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::{EventKind, Input, Modality, Part, Script, Turn};
use crate::script::{Player, Score, Step};
use crate::simulation::Saying;
use crate::store::call_folder::Recording;
use crate::timeline::{Happening, Judged, Timeline, Words};

/// Of a script's speech and images together, which are all in memory for the length of its call.
const MOST_PREPARED_BYTES: usize = 256 << 20;

/// A turn's input and image, ready before the call connects.
struct Prepared {
    saying: Saying,
    image: Option<(Arc<[u8]>, &'static str)>,
    is_timed: bool,
}

impl Session {
    /// A failure that is returned belongs to no turn.
    pub(super) async fn play(
        &self,
        script: &Script,
        recording: Option<&Recording>,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let rules = self.rules();
        outcome.turns = Score::new(script).turns;
        let speaks = self.scenario.user.modality == Modality::Audio;
        let mut stand_ins = Vec::new();
        let cast = self.cast(&mut stand_ins)?;
        stand_ins.into_iter().for_each(|note| self.tell(Progress::StandIn(note)));
        outcome.engines = cast.names();
        let (turns, voice) = (script.turns.clone(), cast.speech.clone());
        let mic = speaks.then_some(self.scenario.speech_rate());
        let prepared = off_thread(move || prepare_all(&turns, voice.as_deref(), mic));
        let prepared: Vec<_> =
            self.unless_cancelled(prepared).await?.map_err(engine_failure(FailureKind::Error))?;
        self.unless_cancelled(cast.load()).await??;

        let spoken = prepared.iter().filter_map(|turn| match &turn.saying {
            Saying::Spoken { audio, .. } => Some(audio.clone()),
            _ => None,
        });
        let spoken: Vec<_> = spoken.collect();
        let mut call = self.place_call(&cast, &spoken, recording).await?;
        let mut player = Player::new(script, &self.scenario.budgets, rules);
        let ready = self.handshake(&mut call).await;
        if ready.is_ok() {
            match self.drive(&mut player, &mut call, &prepared, &cast).await {
                // A bench would wait out its whole timeout for a reply that is already too late.
                Ok(()) if self.timing_only && player.has_failures() => {}
                // The verdict stands, whatever cuts the farewell short.
                Ok(()) => drop(self.linger(&mut call).await),
                Err(failure) => player.abort(call.timeline(), failure),
            }
            player.changes().into_iter().for_each(|change| self.tell(change));
        }
        let timeline = call.hang_up(&self.cancellation).await;

        outcome.digest(&timeline, rules.words);
        player.into_score().apply(outcome);
        verdicts::review(outcome, cast.judge, self.fail_when_unsure, &self.cancellation).await;
        ready
    }

    async fn drive(
        &self,
        player: &mut Player<'_>,
        call: &mut Call,
        prepared: &[Prepared],
        cast: &Cast,
    ) -> Result<(), Failure> {
        let mut told = Told::default();
        loop {
            let step = player.poll(call.timeline(), call.now());
            if let Step::Send { turn, mut due } = step {
                let Prepared { saying, image, is_timed } = &prepared[turn];
                if self.timing_only && !is_timed {
                    self.linger(call).await?;
                    due = call.now();
                }
                if let Some((bytes, media_type)) = image {
                    call.show(bytes, media_type);
                }
                call.say(turn, due, saying.clone());
            }
            told.news(call.timeline(), self.rules().words)
                .into_iter()
                .for_each(|text| self.tell(Progress::Heard(text)));
            player.changes().into_iter().for_each(|change| self.tell(change));
            match (step, &cast.judge) {
                (Step::Done, _) => return Ok(()),
                (Step::Send { .. }, _) => {}
                (Step::Ask(question), Some(judge)) if !call.is_hushed() => {
                    self.ask(call, judge, *question).await?
                }
                (Step::Ask(_), _) => self.wait(call, None).await?,
                (Step::Wait(time), _) => self.wait(call, time).await?,
            }
        }
    }

    /// Puts the judge's verdict on the timeline. The call runs on while it thinks.
    async fn ask(
        &self,
        call: &mut Call,
        judge: &Arc<dyn Judge>,
        question: Question,
    ) -> Result<(), Failure> {
        let mut judged = pin!(verdicts::ask(judge.clone(), question));
        let judged: Judged = loop {
            tokio::select! {
                judged = &mut judged => break judged?,
                waited = self.wait(call, None) => waited?,
            }
        };
        call.note(Happening::Judged(Box::new(judged)));
        Ok(())
    }
}

/// How much of the bot's words has been passed on as progress.
#[derive(Default)]
pub(super) struct Told(usize);

impl Told {
    pub(super) fn news(&mut self, timeline: &Timeline, words: Words) -> Vec<String> {
        let texts: Vec<&str> =
            match words {
                Words::Heard => timeline.speech.pieces[self.0..]
                    .iter()
                    .map_while(|piece| piece.text.as_deref())
                    .collect(),
                Words::Written => (timeline.events()[self.0..].iter())
                    .map(|event| {
                        if event.kind == EventKind::LlmResponse { event.text.as_str() } else { "" }
                    })
                    .collect(),
            };
        self.0 += texts.len();
        texts.into_iter().map(str::trim).filter(|text| !text.is_empty()).map(Into::into).collect()
    }
}

/// Turns that say or show the same share one copy of it.
fn prepare_all(
    turns: &[Turn],
    voice: Option<&dyn Speech>,
    mic: Option<SampleRate>,
) -> Result<Vec<Prepared>, EngineError> {
    let (mut prepared, mut sayings, mut images) = (Vec::new(), HashMap::new(), HashMap::new());
    let mut held = 0;
    for turn in turns {
        let saying = match sayings.entry(&turn.input) {
            Entry::Occupied(known) => Saying::clone(known.get()),
            Entry::Vacant(new) => {
                let saying = saying(turn, voice, mic)?;
                if let Saying::Spoken { audio, .. } = &saying {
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
        prepared.push(Prepared { saying, image, is_timed: turn.send_after.is_some() });
    }
    Ok(prepared)
}

fn saying(
    turn: &Turn,
    voice: Option<&dyn Speech>,
    mic: Option<SampleRate>,
) -> Result<Saying, EngineError> {
    Ok(match (&turn.input, mic) {
        (None, _) => Saying::Nothing,
        (Some(Input::Dtmf(keys)), _) => Saying::Keys(keys.clone()),
        (Some(input), None) => Saying::Typed(input.text()),
        (Some(input), Some(rate)) => {
            let (text, audio) = (input.text(), utterance(input, voice, rate)?);
            if audio.audible_span().is_none() {
                return Err(EngineError::Failed(format!(
                    "the audio for {text:?} is silent: none of it reaches -40 dBFS"
                )));
            }
            Saying::Spoken { text, audio: Arc::new(audio) }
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
