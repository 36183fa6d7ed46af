//! Reaches a bot, and waits until it is ready.

use std::sync::Arc;

use super::call::{Call, CallSetup};
use super::call_engines::CallEngines;
use super::observer::Observer;
use super::settings::Settings;
use super::transcription::Transcription;
use super::{Progress, line};
use crate::audio::Pcm;
use crate::engine::VoiceDetector;
use crate::listen::Vocabulary;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::Modality;
use crate::store::call_folder::Recording;
use crate::wire::{self, WireOptions};

/// `spoken` is what the caller will say, as far as that is known.
pub(super) async fn place_call(
    settings: &Settings,
    engines: &CallEngines,
    spoken: Vec<Arc<Pcm>>,
    recording: Option<&Recording>,
    observer: &Observer,
) -> Result<Call, Failure> {
    let Settings { scenario, address, .. } = settings;
    let mic = scenario.mic_rate();
    let options = WireOptions {
        mic,
        bot_audio: scenario.judge.modality == Modality::Audio,
        context: scenario.context.clone(),
        trigger_disconnect: scenario.trigger_disconnect,
        stop_bot: settings.stop_bot,
    };
    let setup = CallSetup {
        address: address.clone(),
        connect_timeout: settings.connect_timeout,
        wire: wire::open(scenario.wire, options, &address.parameters),
        mic,
        line: line::set_up(scenario, engines.speech.clone(), spoken, observer).await?,
        detector: detector(settings, observer).await?,
        transcription: (engines.transcriber.clone())
            .map(|transcriber| Transcription::new(transcriber, Vocabulary::of(scenario))),
        tape: recording.map(Recording::tape),
    };
    let placed = observer.unless_cancelled(Call::place(setup)).await?;
    let placed = placed.map_err(|error| {
        Failure::new(FailureKind::Error, "<connect>", format!("no call could be placed: {error}"))
    })?;
    placed.map_err(|error| {
        let reason = format!("could not connect to {}: {}", address.shown(), error.reason);
        Failure {
            hint: error.hint.map(Into::into),
            ..Failure::new(FailureKind::ConnectFailed, "<connect>", reason)
        }
    })
}

/// A program that brings its own engines need not have a model store, so Silero may be missing.
async fn detector(
    settings: &Settings,
    observer: &Observer,
) -> Result<Option<Box<dyn VoiceDetector>>, Failure> {
    if settings.scenario.judge.modality == Modality::Text || settings.engines.options().any_sound {
        return Ok(None);
    }
    match settings.engines.silero() {
        Ok(silero) => {
            observer.run_engine(move || silero.prepare().map(|()| Some(silero.detector()))).await
        }
        Err(missing) => {
            let note = format!("any audible sound stands in for the bot's voice: {missing}");
            observer.tell(Progress::StandIn(note));
            Ok(None)
        }
    }
}

/// Waits for the bot's word that it is ready, and that it has the audio which the call needs.
pub(super) async fn handshake(
    settings: &Settings,
    call: &mut Call,
    observer: &Observer,
) -> Result<(), Failure> {
    let deadline = settings.ready_timeout;
    let refusal = |call: &Call, kind, reason: String| {
        Failure::new(kind, "<bot-ready>", reason).in_light_of(call.timeline(), call.now())
    };
    let hint = "if the bot speaks another protocol, name it with --wire";
    while call.timeline().ready.is_none() {
        if let Some((_, closing)) = &call.timeline().closed {
            let reason = format!("{closing} before it was ready");
            return Err(refusal(call, FailureKind::ClosedBeforeReady, reason).with_hint(hint));
        }
        if call.now() >= deadline {
            let reason = format!(
                "the bot took the connection, but was not ready within {} ms",
                deadline.as_millis()
            );
            return Err(refusal(call, FailureKind::HandshakeTimeout, reason).with_hint(hint));
        }
        observer.wait(call, Some(deadline)).await?;
    }
    let (hears, speaks) = call.bot_abilities();
    for (modality, able, setting) in [
        (settings.scenario.user.modality, hears, "audio_in_enabled"),
        (settings.scenario.judge.modality, speaks, "audio_out_enabled"),
    ] {
        if modality == Modality::Audio && !able {
            let reason =
                format!("the scenario is in audio, but the bot's transport has {setting} off");
            return Err(refusal(call, FailureKind::AudioUnsupported, reason));
        }
    }
    observer.tell(Progress::Connected);
    Ok(())
}
