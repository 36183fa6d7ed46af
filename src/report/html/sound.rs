//! The sound in a page. It is most of the bytes, so it goes from its file straight to the output.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;

use super::recording::Recording;

/// Stands in the markup for a sound. No text that goes through a template can hold it.
pub(super) const SLOT: char = '\0';

#[derive(Clone)]
pub(super) struct Sound {
    pub(super) recording: PathBuf,
    pub(super) part: Range<Duration>,
}

impl Sound {
    pub(super) fn length(&self) -> Duration {
        self.part.end - self.part.start
    }
}

/// Writes `markup`, with each of `sounds` in its slot as base64.
pub(super) fn write_with(markup: &str, sounds: Vec<Sound>, mut out: impl Write) -> io::Result<()> {
    let mut sounds = sounds.into_iter();
    for piece in markup.split(SLOT) {
        out.write_all(piece.as_bytes())?;
        if let Some(Sound { recording, part }) = sounds.next() {
            let mut encoder = EncoderWriter::new(&mut out, &BASE64_STANDARD);
            Recording::open(&recording)?.write_mixed(part, &mut encoder)?;
            encoder.finish()?;
        }
    }
    out.flush()
}
