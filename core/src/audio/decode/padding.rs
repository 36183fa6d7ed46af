//! Which of the decoded samples are the recording. An encoder puts more before and after it.
//!
//! symphonia takes them off Vorbis and MP3 by itself.

use std::fs::File;
use std::path::Path;

use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::formats::{FormatReader, Track};
use symphonia::core::units::{TimeBase, Timestamp};

use super::edit_list;
use super::error::Problem;
use super::format::Format;
use crate::audio::SampleRate;

/// The recording's place among the decoded samples.
#[derive(Default)]
pub(super) struct Span {
    start: u64,
    length: Option<u64>,
}

impl Span {
    /// Opus states its delay in its own header, in Ogg, WebM and MP4 alike.
    pub(super) fn of_opus(codec: &AudioCodecParameters) -> Self {
        let delay = codec.extra_data.as_ref().and_then(|head| head.get(10..)?.first_chunk());
        Self { start: delay.map_or(0, |bytes| u16::from_le_bytes(*bytes).into()), length: None }
    }

    /// In Matroska, what comes before the recording has a time below zero.
    pub(super) fn from_time_zero(first: Timestamp, track: &Track, rate: SampleRate) -> Self {
        let start = samples(first.get().min(0).unsigned_abs(), track.time_base, rate);
        Self { start, length: None }
    }

    /// Most programs write an edit list, and Apple's write a tag.
    pub(super) fn of_mp4(
        path: &Path,
        reader: &mut dyn FormatReader,
        track: &Track,
        rate: SampleRate,
    ) -> Result<Self, Problem> {
        let edits = edit_list::edits(File::open(path)?, track.id);
        let edits = edits.map_err(|_| Format::Mp4.undecodable("its edit list is damaged"))?;
        let edited = match edits.as_slice() {
            [] => Self::default(),
            [edit] => Self {
                start: samples(edit.start, track.time_base, rate),
                length: (edit.length > 0)
                    .then(|| samples(edit.length, reader.media_info().time_base, rate)),
            },
            _ => return Err(Format::Mp4.undecodable("it is spliced from several parts")),
        };
        Ok(if edited.start > 0 { edited } else { Self::tagged(reader).unwrap_or(edited) })
    }

    fn tagged(reader: &mut dyn FormatReader) -> Option<Self> {
        let metadata = reader.metadata();
        let mut tags = metadata.current()?.media.tags.iter();
        let value = tags.find(|tag| tag.raw.key.ends_with("iTunSMPB"))?.raw.value.to_string();
        let field = |place| u64::from_str_radix(value.split_whitespace().nth(place)?, 16).ok();
        Some(Self { start: field(1)?, length: field(3).filter(|&length| length > 0) })
    }

    pub(super) fn after(start: u64) -> Self {
        Self { start, length: None }
    }

    /// Keeps what lies in it of the next decoded frames.
    pub(super) fn keep(&mut self, interleaved: &mut Vec<f32>, channels: usize) {
        let frames = (interleaved.len() / channels) as u64;
        let skipped = self.start.min(frames);
        let kept = self.length.unwrap_or(frames).min(frames - skipped);
        (self.start, self.length) = (self.start - skipped, self.length.map(|left| left - kept));
        interleaved.drain(..skipped as usize * channels);
        interleaved.truncate(kept as usize * channels);
    }
}

fn samples(ticks: u64, tick: Option<TimeBase>, rate: SampleRate) -> u64 {
    let seconds = tick.map_or(0.0, |it| f64::from(it.numer.get()) / f64::from(it.denom.get()));
    (ticks as f64 * seconds * f64::from(rate.hertz())).round() as u64
}
