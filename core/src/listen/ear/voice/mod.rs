//! Tells the bot's voice from its other sounds: Silero finds it, and the samples say exactly when.
//!
//! Most bots send nothing but their voice, and then the level alone decides what sounds. Once a
//! sound has gone on with no voice in it, it is a [`Bed`], and only voice over it counts.

mod bed;

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use super::ms;
use crate::audio::{Pcm, SampleRate, is_audible};
use crate::engine::{EngineError, VoiceDetector};
use bed::Bed;

/// Silero's makers' thresholds, for a voice to begin and to end.
const VOICE_BEGINS: f32 = 0.5;
const VOICE_ENDS: f32 = 0.35;
/// Silero waits for a vowel, and "six" takes a third of a second to come to one.
const SLOWEST_VERDICT: Duration = ms(400);
/// How much of a bed alone is needed to know it.
const SAMPLE_OF_BED: Duration = ms(100);
/// A sound with no voice in it is a bed after this long.
const LONGEST_PRELUDE: Duration = ms(650);
/// A quiet this long ends a sound, and with it any bed.
const BREAK: Duration = ms(250);
/// The silence inside a word, as in "st".
const CLOSURE: Duration = ms(100);
/// Where a voice is plain to hear, Silero is asked again only after this long.
const REST: Duration = ms(1_000);
/// A steady sound's level varies by less than this factor from one 20 ms to the next.
const STEADY: f64 = 1.3;

/// What one block holds.
#[derive(Default)]
pub(super) struct Sounding {
    /// Its first and last samples that count as sound.
    pub(super) span: Option<(Duration, Duration)>,
    /// When the voice began, if this block made that certain. It may be before the block.
    pub(super) voice_began: Option<Duration>,
    /// Whether the sound so far has just turned out to be a bed.
    pub(super) is_only_bed: bool,
}

impl Sounding {
    /// With no detector, every audible sample is the voice's.
    pub(super) fn by_level(start: Duration, block: &Pcm) -> Self {
        let span = block.audible_span().map(|(first, last)| (start + first, start + last));
        Self { span, voice_began: span.map(|span| span.0), is_only_bed: false }
    }
}

pub(super) struct VoiceFinder {
    detector: Box<dyn VoiceDetector>,
    sound: Option<Sound>,
    /// Whether the last onset that was wanted has been found.
    has_onset: bool,
}

/// Audio that has been audible with no [`BREAK`].
struct Sound {
    rate: SampleRate,
    /// Its latest blocks, each with its start.
    recent: VecDeque<(Duration, Vec<i16>)>,
    last_audible: Duration,
    /// Since when Silero has listened and heard no voice. Until then, it rests.
    voiceless_since: Duration,
    is_voice: bool,
    bed: Option<Bed>,
    /// Where Silero's next sample lies in the next block.
    position: f64,
}

impl VoiceFinder {
    pub(super) fn new(detector: Box<dyn VoiceDetector>) -> Self {
        Self { detector, sound: None, has_onset: false }
    }

    /// Whether the level alone no longer says what sounds.
    pub(super) fn has_bed(&self) -> bool {
        self.sound.as_ref().is_some_and(|sound| sound.bed.is_some())
    }

    /// Hears the next block. With `wants_onset`, it looks for where a voice began.
    pub(super) fn hear(
        &mut self,
        start: Duration,
        block: &Pcm,
        wants_onset: bool,
    ) -> Result<Sounding, EngineError> {
        if wants_onset && mem::take(&mut self.has_onset) {
            self.forget_voice();
        }
        let level = Sounding::by_level(start, block).span;
        let heard_at = level.map_or(start, |span| span.0);
        self.sound
            .take_if(|sound| sound.rate != block.rate || heard_at > sound.last_audible + BREAK);
        if let (None, Some((first, _))) = (&self.sound, level) {
            self.detector.reset();
            self.sound = Some(Sound::new(block.rate, first));
        }
        let Some(sound) = &mut self.sound else { return Ok(Sounding::default()) };
        let end = start + block.duration();
        sound.last_audible = level.map_or(sound.last_audible, |span| span.1);
        sound.remember(start, block);
        if sound.voiceless_since > end {
            return Ok(Sounding { span: level, ..Sounding::default() });
        }

        for probability in self.detector.push(&sound.at_sileros_rate(block))? {
            sound.is_voice = probability >= if sound.is_voice { VOICE_ENDS } else { VOICE_BEGINS };
        }
        let mut sounding = Sounding { span: level, ..Sounding::default() };
        if let Some(bed) = &mut sound.bed {
            let over = standing_out(bed, timed(start, block.rate, &block.samples));
            sounding.span = over.first().copied().zip(over.last().copied());
            sounding.span.take_if(|_| !sound.is_voice);
        }
        if sound.is_voice {
            sound.voiceless_since = end;
            if wants_onset {
                self.has_onset = true;
                sounding.voice_began = Some(sound.onset_of_voice(end));
                // A voice that is too faint to stand out is a voice all the same.
                sounding.span = sounding.span.or(sound.bed.as_ref().map(|_| (start, start)));
            }
            if sound.bed.is_none() {
                (sound.voiceless_since, sound.is_voice) = (end + REST, false);
                self.detector.reset();
            }
        } else if sound.bed.is_none()
            && sound.last_audible >= sound.voiceless_since + LONGEST_PRELUDE
        {
            let alone = sound.samples(end - LONGEST_PRELUDE, end - SLOWEST_VERDICT);
            sound.bed = Some(Bed::fit(&alone, sound.rate).rewound());
            (sounding.span, sounding.is_only_bed) = (None, true);
        }
        Ok(sounding)
    }

    /// The speech that is over must not pass for the start of the next.
    fn forget_voice(&mut self) {
        self.detector.reset();
        self.sound.take_if(|sound| sound.bed.is_none());
        if let Some(sound) = &mut self.sound {
            (sound.recent, sound.is_voice) = (VecDeque::new(), false);
        }
    }
}

impl Sound {
    fn new(rate: SampleRate, first_audible: Duration) -> Self {
        Self {
            rate,
            recent: VecDeque::new(),
            last_audible: first_audible,
            voiceless_since: first_audible,
            is_voice: false,
            bed: None,
            position: 0.0,
        }
    }

    fn remember(&mut self, start: Duration, block: &Pcm) {
        while self.recent.pop_front_if(|old| old.0 + LONGEST_PRELUDE < start).is_some() {}
        self.recent.push_back((start, block.samples.clone()));
    }

    /// The nearest samples, unfiltered: enough to find a voice by, at no delay.
    fn at_sileros_rate(&mut self, block: &Pcm) -> Vec<i16> {
        let step = f64::from(self.rate.hertz()) / f64::from(SampleRate::WIDEBAND.hertz());
        let mut picked = Vec::new();
        while let Some(&sample) = block.samples.get(self.position as usize) {
            picked.push(sample);
            self.position += step;
        }
        self.position -= block.samples.len() as f64;
        picked
    }

    fn timed(&self) -> impl Iterator<Item = (Duration, i16)> {
        self.recent.iter().flat_map(|(start, samples)| timed(*start, self.rate, samples))
    }

    fn samples(&self, from: Duration, until: Duration) -> Vec<i16> {
        self.timed().filter(|(at, _)| (from..until).contains(at)).map(|(_, it)| it).collect()
    }

    /// The first sample of the voice that Silero has become sure of at `now`.
    fn onset_of_voice(&self, now: Duration) -> Duration {
        let first = self.timed().find(|&(_, sample)| is_audible(sample)).map_or(now, |it| it.0);
        let surely_alone = now.saturating_sub(SLOWEST_VERDICT);
        let opening = self.samples(first, first + SAMPLE_OF_BED);
        let bed = match &self.bed {
            _ if first + SAMPLE_OF_BED <= surely_alone => {
                Bed::fit(&self.samples(first, surely_alone), self.rate)
            }
            Some(bed) => bed.clone(),
            // A bed comes on at its full level, and a consonant swells.
            None if first + SAMPLE_OF_BED <= now && is_steady(&opening, self.rate) => {
                Bed::fit(&opening, self.rate)
            }
            None => return first,
        };
        let over = standing_out(&mut bed.rewound(), self.timed());
        let word = over.chunk_by(|earlier, later| *later - *earlier <= CLOSURE).next_back();
        // If nothing stands out, the "bed" was a held vowel, or the voice is lost in it.
        word.map_or(if first < surely_alone { now } else { first }, |word| word[0])
    }
}

fn timed(
    start: Duration,
    rate: SampleRate,
    samples: &[i16],
) -> impl Iterator<Item = (Duration, i16)> {
    let time_of = move |index| start + rate.duration_of(index);
    samples.iter().enumerate().map(move |(index, &sample)| (time_of(index), sample))
}

fn standing_out(bed: &mut Bed, samples: impl Iterator<Item = (Duration, i16)>) -> Vec<Duration> {
    samples.filter(|&(_, sample)| bed.stands_out(sample)).map(|(at, _)| at).collect()
}

fn is_steady(samples: &[i16], rate: SampleRate) -> bool {
    let level = |part: &[i16]| part.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    let levels = samples.chunks_exact(rate.samples_in(ms(20))).map(level);
    let (least, most) = levels.fold((f64::MAX, 0.0), |(a, b), it| (it.min(a), it.max(b)));
    most <= least * STEADY
}
