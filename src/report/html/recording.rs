//! A call's recording, read in constant memory: the shape of each side, and a small copy to play.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use hound::WavReader;

use crate::audio::g711::encode_mu_law;
use crate::audio::{Resampler, SampleRate};

/// In mu-law and base64, a minute at this rate takes 0.96 MB.
const PLAYED_HERTZ: u32 = 12_000;
const FRAME_BYTES: usize = 4;
/// Frames that are read at once.
const BATCH: usize = 8_192;
/// A shape reaches this far above and below its line.
const HALF_HEIGHT: f64 = 30.0;

pub(super) struct Recording {
    wav: WavReader<BufReader<File>>,
    rate: SampleRate,
}

impl Recording {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let wav = WavReader::open(path).map_err(io::Error::other)?;
        let spec = wav.spec();
        let rate = SampleRate::new(spec.sample_rate)
            .filter(|_| (spec.channels, spec.bits_per_sample) == (2, 16))
            .ok_or_else(|| io::Error::other("it is not 16-bit stereo, as voxcheck records"))?;
        Ok(Self { wav, rate })
    }

    pub(super) fn duration(&self) -> Duration {
        self.rate.duration_of(self.wav.duration() as usize)
    }

    /// An SVG path for the caller and one for the bot, in `columns` that together span `axis`.
    pub(super) fn shapes(self, axis: Duration, columns: usize) -> io::Result<[String; 2]> {
        let per_column = self.rate.samples_in(axis).max(1) as f64 / columns as f64;
        let mut peaks = [vec![0; columns], vec![0; columns]];
        let (all, mut place) = (Duration::ZERO..self.duration(), 0);
        self.read(all, |frames| {
            for frame in frames {
                let column = ((place as f64 / per_column) as usize).min(columns - 1);
                for (side, sample) in peaks.iter_mut().zip(frame) {
                    side[column] = sample.unsigned_abs().max(side[column]);
                }
                place += 1;
            }
            Ok(())
        })?;
        Ok(peaks.map(|side| shape(&side)))
    }

    /// Writes `part` as a WAV file, with both sides together.
    pub(super) fn write_mixed(self, part: Range<Duration>, out: &mut impl Write) -> io::Result<()> {
        let rate = SampleRate::new(PLAYED_HERTZ).expect("it is in range");
        let mut left = rate.samples_in(part.end - part.start) & !1; // a chunk's length is even
        out.write_all(&mu_law_header(left as u32))?;
        let mut write = |samples: &mut Vec<i16>| {
            let bytes = Vec::from_iter(samples.drain(..).take(left).map(encode_mu_law));
            left -= bytes.len();
            out.write_all(&bytes)
        };
        let (mut resampler, mut ready) = (Resampler::new(self.rate, rate), Vec::new());
        self.read(part, |frames| {
            let mixed = frames.iter().map(|[caller, bot]| caller.saturating_add(*bot));
            resampler.push(&Vec::from_iter(mixed), &mut ready);
            write(&mut ready)
        })?;
        resampler.flush(&mut ready);
        ready.extend([0; 2]); // in case the two rates round apart
        write(&mut ready)
    }

    /// Gives `take` the frames of `part` by the batch: hound's own reading, a sample at a time, is several times slower.
    fn read(
        mut self,
        part: Range<Duration>,
        mut take: impl FnMut(&[[i16; 2]]) -> io::Result<()>,
    ) -> io::Result<()> {
        let length = self.wav.duration() as usize;
        let [start, end] = [part.start, part.end].map(|at| self.rate.samples_in(at).min(length));
        self.wav.seek(start as u32)?;
        let (mut file, mut bytes) = (self.wav.into_inner(), [[0; FRAME_BYTES]; BATCH]);
        for first in (start..end).step_by(BATCH) {
            let bytes = &mut bytes[..BATCH.min(end - first)];
            file.read_exact(bytes.as_flattened_mut()).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => io::Error::other("it is cut short"),
                _ => error,
            })?;
            let frame = |&[a, b, c, d]: &[u8; 4]| [[a, b], [c, d]].map(i16::from_le_bytes);
            take(&Vec::from_iter(bytes.iter().map(frame)))?;
        }
        Ok(())
    }
}

/// The outline of `peaks`. Heights go by the square root, so that quiet speech shows.
fn shape(peaks: &[u16]) -> String {
    let height = |&peak: &u16| ((f64::from(peak) / 32_768.0).sqrt() * HALF_HEIGHT) as i32;
    let heights = Vec::from_iter(peaks.iter().map(height));
    let runs = || heights.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as i32));
    let above = runs().map(|(height, width)| (-height, width));
    let below = runs().rev().map(|(height, width)| (height, -width));
    above.chain(below).fold("M0 0".to_owned(), |mut path, (y, width)| {
        write!(path, "V{y}h{width}").expect("a string takes any text");
        path
    })
}

/// The header of a mu-law WAV file. hound writes only linear PCM, which is twice the size.
fn mu_law_header(samples: u32) -> Vec<u8> {
    let parts: [&[u8]; 13] = [
        b"RIFF",
        &(samples + 38).to_le_bytes(),
        b"WAVEfmt ",
        &18_u32.to_le_bytes(), // bytes in this chunk
        &7_u16.to_le_bytes(),  // mu-law
        &1_u16.to_le_bytes(),  // channels
        &PLAYED_HERTZ.to_le_bytes(),
        &PLAYED_HERTZ.to_le_bytes(), // bytes in a second
        &1_u16.to_le_bytes(),        // bytes in a frame
        &8_u16.to_le_bytes(),        // bits in a sample
        &0_u16.to_le_bytes(),        // further bytes in this chunk
        b"data",
        &samples.to_le_bytes(),
    ];
    parts.concat()
}
