//! Reaches a bot, and waits until it is ready.

use std::net::SocketAddr;
use std::sync::Arc;

use super::call::{Call, CallSetup};
use super::call_engines::CallEngines;
use super::keeping::Tape;
use super::observer::Observer;
use super::off_thread::harness_error;
use super::settings::Settings;
use super::transcription::Transcription;
use super::{Progress, line};
use crate::audio::Pcm;
use crate::engine::VoiceDetector;
use crate::listen::Vocabulary;
use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::{EventKind, Modality};
use crate::timeline::Closing;
use crate::transport::{DialError, Dialling, find_stream};
use crate::wire::{self, WireOptions};

const NAME_THE_WIRE: &str = "if the bot speaks another protocol, name it with --wire";

/// `spoken` is what the caller will say, as far as that is known.
pub(super) async fn place_call(
    settings: &Settings,
    engines: &CallEngines,
    spoken: Vec<Arc<Pcm>>,
    tape: Option<Tape>,
    observer: &Observer,
) -> Result<Call, Failure> {
    let Settings { scenario, address, .. } = settings;
    let mic = scenario.mic_rate().map(|_| settings.speech_rate());
    let options = WireOptions {
        mic,
        bot_audio: scenario.judge.modality == Modality::Audio,
        context: scenario.context.clone(),
        trigger_disconnect: scenario.trigger_disconnect,
        stop_bot: settings.stop_bot,
        call: address.phone.identity(),
        session: scenario.session.clone(),
        awaits_greeting: scenario.awaits_greeting(),
        needs_transcript: scenario.names(EventKind::UserTranscription),
    };
    let line = line::set_up(settings, engines.speech.clone(), spoken, observer).await?;
    let detector = detector(settings, observer).await?;
    let (wire, patience) = (scenario.wire, settings.connect_timeout());
    let found = observer.unless_cancelled(find_stream(wire, address, &options.call, patience));
    let stream = found.await?.map_err(|error| unreached(&address.shown(), error))?;
    stream.notes.iter().for_each(|&note| observer.tell(Progress::StandIn(note.into())));
    let (address, progress) = (stream.address, observer.progress.clone());
    let shown = address.shown();
    let on_listening =
        Box::new(move |at: SocketAddr| progress(&Progress::Listening(at.to_string())));
    let setup = CallSetup {
        wire: wire::open(wire, options, &address.parameters).map_err(harness_error)?,
        dialling: Dialling { wire, address, patience, on_listening },
        dialled: stream.dialled,
        mic,
        line,
        detector,
        transcription: (engines.transcriber.clone())
            .map(|transcriber| Transcription::new(transcriber, Vocabulary::of(scenario))),
        tape,
    };
    observer.unless_cancelled(Call::place(setup)).await?.map_err(|error| unreached(&shown, error))
}

/// Points a call that came to nothing to the wire which its address is usual for.
pub(super) fn name_likely_wire(settings: &Settings, outcome: &mut Outcome) {
    let mut checks = outcome.turns.iter().flat_map(|turn| &turn.expectations);
    let has_worked = checks.any(|it| it.passed) || outcome.greeting_ms.is_some();
    if let Some(wire) = settings.address.likely_wire(settings.scenario.wire)
        && let Some(failure) = outcome.failures.first_mut()
        && !(has_worked || failure.kind.is_ours())
    {
        let other = failure.hint.take().filter(|hint| hint != NAME_THE_WIRE);
        let other = other.map(|hint| format!("; or else {hint}")).unwrap_or_default();
        failure.hint = Some(format!("such an address is usually for --wire {wire}{other}"));
    }
}

fn unreached(shown: &str, DialError { kind, reason, hint, .. }: DialError) -> Failure {
    let reason = match kind {
        FailureKind::Error => format!("no call could be placed: {reason}"),
        _ => format!("could not connect to {shown}: {reason}"),
    };
    Failure { hint: hint.map(Into::into), ..Failure::new(kind, "<connect>", reason) }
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
    let hint = NAME_THE_WIRE;
    while call.timeline().ready.is_none() {
        // Only a call that rings is known to be sound alone before it is answered.
        let is_ringing = call.timeline().is_sound_only;
        if let Some((_, closing)) = &call.timeline().closed {
            if is_ringing && matches!(closing, Closing::Refused(..) | Closing::Misbehaved(_)) {
                return Err(refusal(call, FailureKind::of_closing(closing), closing.to_string()));
            }
            let reason = match closing {
                Closing::Misbehaved(_) => format!("before it was ready, {closing}"),
                _ => format!("{closing} before it was ready"),
            };
            return Err(refusal(call, FailureKind::ClosedBeforeReady, reason).with_hint(hint));
        }
        if call.now() >= deadline && is_ringing {
            let reason =
                format!("the call rang for {} ms, and went unanswered", deadline.as_millis());
            let hint = "--bot-ready-timeout says how long it may ring";
            return Err(refusal(call, FailureKind::Unanswered, reason).with_hint(hint));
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
