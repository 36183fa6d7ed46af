//! Writes one call's folder.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::Serialize;

use super::call_folder::{
    CONVERSATION, Header, OUTCOME, RECORDING, StoreError, TIMELINE, Versioned,
};
use super::whole_file;
use crate::audio::{SampleRate, StereoRecorder};
use crate::listen::RecordedItem;
use crate::outcome::Outcome;
use crate::timeline::Happening;

pub(crate) struct CallWriter {
    folder: PathBuf,
    timeline: BufWriter<File>,
    audio: Option<StereoRecorder>,
    end: Duration,
}

impl CallWriter {
    /// With no `rate`, the call has no recording.
    pub(crate) fn create(
        folder: &Path,
        header: &Header,
        rate: Option<SampleRate>,
    ) -> Result<Self, StoreError> {
        let create = || {
            fs::create_dir_all(folder)?;
            let mut timeline = BufWriter::new(File::create(folder.join(TIMELINE))?);
            write_line(&mut timeline, &Versioned::of_timeline(header))?;
            let audio = rate.map(|rate| StereoRecorder::create(folder.join(RECORDING), rate));
            let (audio, end) = (audio.transpose()?, Duration::ZERO);
            io::Result::Ok(Self { folder: folder.into(), timeline, audio, end })
        };
        create().map_err(|error| StoreError::new(folder, error))
    }

    pub(crate) fn add(&mut self, item: RecordedItem) -> Result<(), StoreError> {
        let added = match (item, &mut self.audio) {
            (RecordedItem::Entry(entry), _) => {
                if entry.what == Happening::HungUp {
                    self.end = entry.at;
                }
                write_line(&mut self.timeline, &entry)
            }
            (RecordedItem::Audio(side, at, pcm), Some(audio)) => audio.add(side, at, &pcm),
            (RecordedItem::Audio(..), None) => Ok(()),
        };
        added.map_err(|error| StoreError::new(&self.folder, error))
    }

    /// The outcome is written last and whole, so that a folder which has one is complete.
    pub(crate) fn finish(self, outcome: &Outcome) -> Result<(), StoreError> {
        let Self { folder, mut timeline, audio, end } = self;
        let finish = || {
            timeline.flush()?;
            audio.map_or(Ok(()), |audio| audio.finish(end))?;
            fs::write(
                folder.join(CONVERSATION),
                serde_json::to_vec_pretty(&outcome.conversation)?,
            )?;
            whole_file::write(&folder.join(OUTCOME), serde_json::to_vec(&Versioned::new(outcome))?)
        };
        finish().map_err(|error: io::Error| StoreError::new(&folder, error))
    }
}

/// Writes a call's folder as the call goes on, from a thread of its own.
pub(crate) struct Recording {
    folder: PathBuf,
    tape: mpsc::Sender<RecordedItem>,
    writer: JoinHandle<Result<CallWriter, StoreError>>,
}

impl Recording {
    pub(crate) fn start(mut writer: CallWriter) -> Result<Self, StoreError> {
        let (folder, (tape, items)) = (writer.folder.clone(), mpsc::channel());
        let write =
            move || items.into_iter().try_for_each(|item| writer.add(item)).map(|()| writer);
        let writer = thread::Builder::new().name("recording".into()).spawn(write);
        Ok(Self { writer: writer.map_err(|error| StoreError::new(&folder, error))?, folder, tape })
    }

    pub(crate) fn tape(&self) -> mpsc::Sender<RecordedItem> {
        self.tape.clone()
    }

    /// Blocks until all is written. The call must have let go of its tape.
    pub(crate) fn finish(self, outcome: &Outcome) -> Result<(), StoreError> {
        let Self { folder, tape, writer } = self;
        drop(tape);
        let stopped = |_| StoreError::new(&folder, "the recording's thread stopped");
        writer.join().map_err(stopped)??.finish(outcome)
    }
}

fn write_line(to: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *to, value)?;
    to.write_all(b"\n")
}
