//! Writes WAV files: one clip, or both sides of a call as it goes on.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::Duration;

use super::{Pcm, Resampler, SampleRate};

const HEADER_BYTES: usize = 44;
const STEREO_FRAME_BYTES: usize = 4;
/// A WAV header counts bytes in 32 bits: 18 hours of stereo at 16 kHz.
const MOST_FRAMES: usize = (u32::MAX as usize - HEADER_BYTES) / STEREO_FRAME_BYTES;
/// Samples of one side that wait in memory before they go to the file.
const BATCH: usize = 8_192;

/// Writes `pcm` as a mono 16-bit WAV file.
pub fn write_wav(writer: impl Write + Seek, pcm: &Pcm) -> io::Result<()> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: pcm.rate.hertz(),
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let write = || {
        let mut wav = hound::WavWriter::new(io::BufWriter::new(writer), spec)?;
        pcm.samples.iter().try_for_each(|&sample| wav.write_sample(sample))?;
        wav.finalize()
    };
    write().map_err(io::Error::other)
}

/// Whose voice a channel holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The left channel.
    Caller = 0,
    /// The right channel.
    Bot = 1,
}

/// Records a call in stereo, in constant memory.
///
/// Each side is patched into the file at its own position, so neither waits for the other. The
/// header is kept current: a process that dies leaves a playable file.
pub struct StereoRecorder {
    file: StereoFile,
    runs: [Option<ChunkRun>; 2],
}

impl StereoRecorder {
    pub fn create(path: impl AsRef<Path>, rate: SampleRate) -> io::Result<Self> {
        let file = File::options().read(true).write(true).create(true).truncate(true).open(path)?;
        let mut file = StereoFile { file, rate, frames: 0 };
        file.extend_to(0)?;
        Ok(Self { file, runs: [None, None] })
    }

    /// Places `chunk` at `at` from the start of the call, over anything that `side` has there.
    pub fn add(&mut self, side: Side, at: Duration, chunk: &Pcm) -> io::Result<()> {
        let rate = self.file.rate;
        let slot = &mut self.runs[side as usize];
        let run = match slot {
            Some(run) if run.is_continued_by(at, chunk.rate) => run,
            _ => {
                let used = slot.take().map(|run| run.end(&mut self.file)).transpose()?;
                let resampler = used
                    .filter(|resampler| resampler.input_rate() == chunk.rate)
                    .unwrap_or_else(|| Resampler::new(chunk.rate, rate));
                let position = rate.samples_in(at);
                slot.insert(ChunkRun {
                    side,
                    start: at,
                    taken: 0,
                    resampler,
                    position,
                    ready: vec![],
                })
            }
        };
        for piece in chunk.samples.chunks(BATCH) {
            run.taken += piece.len();
            run.resampler.push(piece, &mut run.ready);
            if run.ready.len() >= BATCH {
                run.write(&mut self.file)?;
            }
        }
        Ok(())
    }

    /// Writes what is left, and pads the file with silence up to `end`.
    pub fn finish(mut self, end: Duration) -> io::Result<()> {
        for run in self.runs.into_iter().flatten() {
            run.end(&mut self.file)?;
        }
        self.file.extend_to(self.file.rate.samples_in(end))
    }
}

/// Chunks of one side that follow each other with no gap, and so are resampled as one stream.
struct ChunkRun {
    side: Side,
    start: Duration,
    taken: usize,
    resampler: Resampler,
    /// The frame of the file at which `ready` belongs.
    position: usize,
    ready: Vec<i16>,
}

impl ChunkRun {
    fn is_continued_by(&self, at: Duration, rate: SampleRate) -> bool {
        let due = self.start + rate.duration_of(self.taken);
        rate == self.resampler.input_rate() && at.abs_diff(due) < rate.duration_of(1) / 2
    }

    fn write(&mut self, file: &mut StereoFile) -> io::Result<()> {
        let ready = std::mem::take(&mut self.ready);
        let position = self.position;
        self.position += ready.len();
        file.patch(self.side, position, &ready)
    }

    /// Writes the tail, and hands back the resampler, which is costly to make.
    fn end(mut self, file: &mut StereoFile) -> io::Result<Resampler> {
        self.resampler.flush(&mut self.ready);
        self.write(file)?;
        Ok(self.resampler)
    }
}

struct StereoFile {
    file: File,
    rate: SampleRate,
    frames: usize,
}

impl StereoFile {
    fn patch(&mut self, side: Side, position: usize, samples: &[i16]) -> io::Result<()> {
        self.extend_to(position.saturating_add(samples.len()))?;
        let offset = (HEADER_BYTES + position * STEREO_FRAME_BYTES) as u64;
        let mut frames = vec![0; samples.len() * STEREO_FRAME_BYTES];
        self.file.read_exact_at(&mut frames, offset)?;
        for (frame, sample) in frames.chunks_mut(STEREO_FRAME_BYTES).zip(samples) {
            frame[2 * side as usize..][..2].copy_from_slice(&sample.to_le_bytes());
        }
        self.file.write_all_at(&frames, offset)
    }

    /// Grows the file with silence. hound cannot go back into a file, so the header is ours.
    fn extend_to(&mut self, frames: usize) -> io::Result<()> {
        if frames > MOST_FRAMES {
            let message = "the recording is past the 4 GiB that a WAV file holds";
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        self.frames = self.frames.max(frames);
        let data_bytes = (self.frames * STEREO_FRAME_BYTES) as u32;
        let header: [&[u8]; 12] = [
            b"RIFF",
            &(data_bytes + HEADER_BYTES as u32 - 8).to_le_bytes(),
            b"WAVEfmt ",
            &16_u32.to_le_bytes(), // bytes in this chunk
            &1_u16.to_le_bytes(),  // integer PCM
            &2_u16.to_le_bytes(),  // channels
            &self.rate.hertz().to_le_bytes(),
            &(self.rate.hertz() * STEREO_FRAME_BYTES as u32).to_le_bytes(),
            &(STEREO_FRAME_BYTES as u16).to_le_bytes(),
            &16_u16.to_le_bytes(), // bits in a sample
            b"data",
            &data_bytes.to_le_bytes(),
        ];
        self.file.set_len(HEADER_BYTES as u64 + u64::from(data_bytes))?;
        self.file.write_all_at(&header.concat(), 0)
    }
}
