//! How a live call is saved: as it goes on, or with redaction only once it is over.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, Sender};

use super::off_thread::harness_error;
use crate::listen::RecordedItem;
use crate::outcome::{Failure, Outcome};
use crate::redact::Redaction;
use crate::scenario::Modality;
use crate::store::call_folder::{Header, RECORDING_RATE};
use crate::store::{CallWriter, Recording};
use crate::text::Locale;
use crate::timeline::Timeline;

pub(super) type Tape = Sender<RecordedItem>;

pub(super) enum Keeping {
    Nothing,
    AsItGoes(Recording),
    /// All is held in memory, since a secret is known only from the words after it.
    Redacted {
        tape: Tape,
        held: Receiver<RecordedItem>,
        call: Box<RedactedCall>,
    },
}

pub(super) struct RedactedCall {
    folder: Option<PathBuf>,
    header: Header,
    redaction: Redaction,
    locale: Locale,
}

impl Keeping {
    pub(super) fn start(
        folder: Option<PathBuf>,
        header: Header,
        redaction: Redaction,
        locale: Locale,
    ) -> Result<Self, Failure> {
        if !redaction.is_empty() {
            let (tape, held) = mpsc::channel();
            let call = RedactedCall { folder, header, redaction, locale }.into();
            return Ok(Self::Redacted { tape, held, call });
        }
        let Some(folder) = folder else { return Ok(Self::Nothing) };
        let writer = CallWriter::create(&folder, &header, rate_of(&header)).map_err(unsaved)?;
        Recording::start(writer).map(Self::AsItGoes).map_err(unsaved)
    }

    pub(super) fn tape(&self) -> Option<Tape> {
        match self {
            Self::Nothing => None,
            Self::AsItGoes(recording) => Some(recording.tape()),
            Self::Redacted { tape, .. } => Some(tape.clone()),
        }
    }

    /// Blocks until all is written, and gives the outcome as it may be shown.
    pub(super) fn finish(self, mut outcome: Outcome) -> Outcome {
        let saved = match self {
            Self::Nothing => Ok(()),
            Self::AsItGoes(recording) => recording.finish(&outcome).map_err(unsaved),
            Self::Redacted { held, call, .. } => {
                call.finish(held.try_iter().collect(), &mut outcome)
            }
        };
        outcome.failures.extend(saved.err());
        outcome
    }
}

impl RedactedCall {
    fn finish(self, items: Vec<RecordedItem>, outcome: &mut Outcome) -> Result<(), Failure> {
        let (mut entries, mut sounds, mut timeline) = (Vec::new(), Vec::new(), Timeline::default());
        for item in items {
            match item {
                RecordedItem::Entry(entry) => entries.push(entry),
                RecordedItem::Audio(side, at, pcm) => sounds.push((side, at, pcm)),
            }
        }
        entries.iter().for_each(|entry| timeline.push(entry.clone()));
        let redactor = self.redaction.of_call(&timeline, self.locale);
        let blank = Outcome { scenario: outcome.scenario.clone(), ..Outcome::default() };
        *outcome = redactor.value(&std::mem::replace(outcome, blank)).map_err(harness_error)?;
        let Some(folder) = self.folder else { return Ok(()) };
        let header = self.header.redacted(&redactor, &mut entries).map_err(harness_error)?;
        let write = || {
            let mut writer = CallWriter::create(&folder, &header, rate_of(&header))?;
            entries.into_iter().try_for_each(|entry| writer.add(RecordedItem::Entry(entry)))?;
            for (side, at, mut pcm) in sounds {
                redactor.audio(side, at, &mut pcm);
                writer.add(RecordedItem::Audio(side, at, pcm))?;
            }
            writer.finish(outcome)
        };
        write().map_err(unsaved)
    }
}

fn rate_of(Header { scenario, .. }: &Header) -> Option<crate::audio::SampleRate> {
    [scenario.user.modality, scenario.judge.modality]
        .contains(&Modality::Audio)
        .then_some(RECORDING_RATE)
}

pub(super) fn unsaved(error: impl std::fmt::Display) -> Failure {
    harness_error(format!("the call could not be saved: {error}"))
}
