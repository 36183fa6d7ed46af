//! The two ends of any call: reaching a ready bot, and taking leave of it.

use std::sync::Arc;
use std::time::Duration;

use super::call::{Call, CallSetup};
use super::cast::Cast;
use super::{Progress, Session, engine_failure, off_thread};
use crate::audio::Pcm;
use crate::engine::VoiceDetector;
use crate::measure::TurnMeasures;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::Modality;
use crate::store::call_folder::Recording;
use crate::timeline::Sent;
use crate::wire::{self, WireOptions};

/// How long the caller stays on after the last check, for a bot that is not done.
const LONGEST_LINGER: Duration = Duration::from_secs(5);
/// Long enough for a bot to go from one step of its reply to the next.
const SHORT_LINGER: Duration = Duration::from_millis(100);

impl Session {
    /// `spoken` is what the caller will say, as far as that is known.
    pub(super) async fn place_call(
        &self,
        cast: &Cast,
        spoken: &[Arc<Pcm>],
        recording: Option<&Recording>,
    ) -> Result<Call, Failure> {
        let scenario = &self.scenario;
        let mic = scenario.mic_rate();
        let options = WireOptions {
            mic,
            bot_audio: scenario.judge.modality == Modality::Audio,
            context: scenario.context.clone(),
            trigger_disconnect: scenario.trigger_disconnect,
            stop_bot: self.stop_bot,
        };
        let setup = CallSetup {
            address: self.address.clone(),
            connect_timeout: self.connect_timeout,
            wire: wire::open(scenario.wire, options, &self.address.parameters),
            mic,
            line: self.line(cast, spoken).await?,
            detector: self.detector().await?,
            transcriber: cast.transcriber.clone(),
            tape: recording.map(Recording::tape),
        };
        let placed = self.unless_cancelled(Call::place(setup)).await?;
        let placed = placed.map_err(|error| {
            Failure::new(
                FailureKind::Error,
                "<connect>",
                format!("no call could be placed: {error}"),
            )
        })?;
        placed.map_err(|error| {
            let reason = format!("could not connect to {}: {}", self.address.shown(), error.reason);
            Failure {
                hint: error.hint.map(Into::into),
                ..Failure::new(FailureKind::ConnectFailed, "<connect>", reason)
            }
        })
    }

    /// A program that brings its own engines need not have a model store, so Silero may be missing.
    async fn detector(&self) -> Result<Option<Box<dyn VoiceDetector>>, Failure> {
        if self.scenario.judge.modality == Modality::Text || self.engines.options().any_sound {
            return Ok(None);
        }
        let silero = match self.engines.silero() {
            Ok(silero) => silero,
            Err(missing) => {
                let note = format!("any audible sound stands in for the bot's voice: {missing}");
                self.tell(Progress::StandIn(note));
                return Ok(None);
            }
        };
        let loaded = off_thread(move || silero.prepare().map(|()| Some(silero.detector())));
        self.unless_cancelled(loaded).await?.map_err(engine_failure(FailureKind::Error))
    }

    /// Waits for the bot's word that it is ready, and that it has the audio which the call needs.
    pub(super) async fn handshake(&self, call: &mut Call) -> Result<(), Failure> {
        let deadline = self.ready_timeout;
        let refusal = |call: &Call, kind, reason: String| {
            Err(Failure::new(kind, "<bot-ready>", reason).in_light_of(call.timeline(), call.now()))
        };
        let unready = |call: &Call, kind, reason| {
            let hint = Some("if the bot speaks another protocol, name it with --wire".into());
            refusal(call, kind, reason).map_err(|failure| Failure { hint, ..failure })
        };
        while call.timeline().ready.is_none() {
            if let Some((_, closing)) = &call.timeline().closed {
                return unready(
                    call,
                    FailureKind::ClosedBeforeReady,
                    format!("{closing} before it was ready"),
                );
            }
            if call.now() >= deadline {
                let reason = format!(
                    "the bot took the connection, but was not ready within {} ms",
                    deadline.as_millis()
                );
                return unready(call, FailureKind::HandshakeTimeout, reason);
            }
            self.wait(call, Some(deadline)).await?;
        }
        let (hears, speaks) = call.bot_abilities();
        for (modality, able, setting) in [
            (self.scenario.user.modality, hears, "audio_in_enabled"),
            (self.scenario.judge.modality, speaks, "audio_out_enabled"),
        ] {
            if modality == Modality::Audio && !able {
                return refusal(
                    call,
                    FailureKind::AudioUnsupported,
                    format!("the scenario is in audio, but the bot's transport has {setting} off"),
                );
            }
        }
        self.tell(Progress::Connected);
        Ok(())
    }

    /// Lets the call run until something happens, or until `time`.
    pub(super) async fn wait(
        &self,
        call: &mut Call,
        time: Option<Duration>,
    ) -> Result<(), Failure> {
        self.unless_cancelled(call.wait(time)).await?.map_err(engine_failure(FailureKind::Error))
    }

    /// Hears out the bot's last reply, so that it is measured whole. A saved call waits until the
    /// reply is over, which a replay with other checks needs to know.
    pub(super) async fn linger(&self, call: &mut Call) -> Result<(), Failure> {
        let hold = match (self.hears_out, self.scenario.judge.modality) {
            _ if self.timing_only => self.settle,
            (true, _) => self.settle,
            (false, Modality::Audio) => SHORT_LINGER,
            (false, Modality::Text) => return Ok(()),
        };
        let give_up =
            call.now() + if self.timing_only { self.default_timeout } else { LONGEST_LINGER };
        loop {
            let timeline = call.timeline();
            let caller_done =
                timeline.sends.last().map(Sent::end).or(timeline.ready).unwrap_or_default();
            let over = timeline.activity.quiet_since().map(|since| since.max(caller_done) + hold);
            // The last check may have been on the caller's side, with the reply still to come.
            let spoken = timeline.sends.last().filter(|sent| sent.utterance().is_some());
            let is_unanswered = self.scenario.judge.modality == Modality::Audio
                && spoken.is_some_and(|sent| {
                    TurnMeasures::new(timeline, sent, Duration::MAX).voice().is_err()
                });
            let soonest = if is_unanswered { caller_done + LONGEST_LINGER } else { Duration::ZERO };
            let end = over
                .map(|over| over.max(soonest))
                .into_iter()
                .chain(timeline.bot_gone())
                .fold(give_up, Duration::min);
            if call.now() >= end {
                return Ok(());
            }
            self.wait(call, Some(end)).await?;
        }
    }
}
