//! A call's two sides, from one stereo file or from two mono ones.

use std::ops::Range;
use std::path::PathBuf;
use std::time::Duration;

use crate::audio::{AudioError, Pcm, Resampler, SampleRate, Side, Stream};

/// Speech has nothing above this rate's band, and more only takes time.
const HIGHEST_RATE: SampleRate = SampleRate::SUPER_WIDEBAND;

/// Where a call's sound is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// One file, or a pair that counts as channels 1 and 2.
    pub files: Vec<PathBuf>,
    /// Which of the two is the bot's, from 0.
    pub bot_channel: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error(transparent)]
    Audio(#[from] AudioError),
    #[error(
        "{0:?} has both sides in one channel, so nothing tells who spoke, or over whom; record in \
         stereo, or name a pair of mono files NAME-in and NAME-out, or pass --pair"
    )]
    Mixed(PathBuf),
    #[error("{path:?} has {present} channels, and should have {wanted}")]
    Channels { path: PathBuf, present: usize, wanted: usize },
    #[error("{0:?} holds no samples")]
    Empty(PathBuf),
}

/// Gives the two sides a second at a time, the caller's first. One that ends early is silent.
pub struct Sides {
    pub rate: SampleRate,
    files: Vec<File>,
    bot_channel: usize,
}

struct File {
    path: PathBuf,
    stream: Option<Stream>,
    /// Each channel's filter, and what has come through it.
    channels: Vec<(Resampler, Vec<i16>)>,
}

impl Sides {
    pub fn open(Source { files, bot_channel }: &Source) -> Result<Self, SourceError> {
        let streams = files.iter().map(|path| Stream::open(path)).collect::<Result<Vec<_>, _>>()?;
        let rates = streams.iter().map(|stream| stream.rate);
        let rate = rates.chain([SampleRate::NARROWBAND]).max_by_key(|rate| rate.hertz());
        let rate = rate.filter(|rate| rate.hertz() < HIGHEST_RATE.hertz()).unwrap_or(HIGHEST_RATE);
        let mut opened = Vec::new();
        for (path, stream) in files.iter().cloned().zip(streams) {
            let channels =
                (0..2 / files.len()).map(|_| (Resampler::new(stream.rate, rate), Vec::new()));
            let mut file = File { path, channels: channels.collect(), stream: Some(stream) };
            if file.fill(1)? == 0 {
                return Err(SourceError::Empty(file.path));
            }
            opened.push(file);
        }
        Ok(Self { rate, files: opened, bot_channel: *bot_channel })
    }

    pub fn next_second(&mut self) -> Result<Option<[Pcm; 2]>, SourceError> {
        let (rate, mut length) = (self.rate, 0);
        for file in &mut self.files {
            length = length.max(file.fill(rate.hertz() as usize)?.min(rate.hertz() as usize));
        }
        let mut channels = self.files.iter_mut().flat_map(|file| &mut file.channels);
        let mut sides = [(); 2].map(|()| {
            let (_, ready) = channels.next().expect("there are two");
            ready.resize(ready.len().max(length), 0);
            Pcm { rate, samples: ready.drain(..length).collect() }
        });
        sides.swap(1, self.bot_channel);
        Ok((length > 0).then_some(sides))
    }

    /// Gives `visit` the place and the audio of each of `wanted`, which are in the order in which
    /// they begin. Only those that have begun and not ended are held.
    pub fn excerpts<E: From<SourceError>>(
        mut self,
        wanted: &[(Side, Range<Duration>)],
        mut visit: impl FnMut(usize, Pcm) -> Result<(), E>,
    ) -> Result<(), E> {
        let (rate, mut read, mut begun) = (self.rate, 0, 0);
        let mut open: Vec<(usize, Pcm)> = Vec::new();
        while begun < wanted.len() || !open.is_empty() {
            let Some(second) = self.next_second()? else { break };
            let (from, until) = (read, read + second[0].samples.len());
            while wanted.get(begun).is_some_and(|it| rate.samples_in(it.1.start) < until) {
                open.push((begun, Pcm { rate, samples: Vec::new() }));
                begun += 1;
            }
            let place = |time| rate.samples_in(time).clamp(from, until) - from;
            for (index, audio) in &mut open {
                let (side, span) = &wanted[*index];
                audio
                    .samples
                    .extend(&second[*side as usize].samples[place(span.start)..place(span.end)]);
            }
            let whole =
                open.extract_if(.., |(index, _)| rate.samples_in(wanted[*index].1.end) <= until);
            Vec::from_iter(whole).into_iter().try_for_each(|(index, audio)| visit(index, audio))?;
            read = until;
        }
        open.into_iter().try_for_each(|(index, audio)| visit(index, audio))
    }
}

impl File {
    /// Reads until `samples` of each channel are ready, or all that it has. Tells how many are.
    fn fill(&mut self, samples: usize) -> Result<usize, SourceError> {
        while let Some(stream) = self.stream.as_mut().filter(|_| self.channels[0].1.len() < samples)
        {
            let Some(block) = stream.next_channels()? else {
                self.channels.iter_mut().for_each(|(filter, ready)| filter.flush(ready));
                self.stream = None;
                break;
            };
            let (path, present, wanted) = (|| self.path.clone(), block.len(), self.channels.len());
            if present < wanted {
                return Err(SourceError::Mixed(path()));
            } else if present > wanted {
                return Err(SourceError::Channels { path: path(), present, wanted });
            }
            for ((filter, ready), samples) in self.channels.iter_mut().zip(block) {
                filter.push(&samples, ready);
            }
        }
        Ok(self.channels[0].1.len())
    }
}
