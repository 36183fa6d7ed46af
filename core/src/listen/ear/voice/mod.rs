//! Tells the bot's voice from its other sounds: Silero finds it, and the samples say exactly when.
//!
//! Most bots send nothing but their voice, and then the level alone decides what sounds. Once a
//! sound has gone on with no voice in it, it is a [`Background`], and only voice over it counts.

mod background;
mod confirmation;

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use crate::audio::{Pcm, SampleRate, is_audible};
use crate::engine::{EngineError, VoiceDetector};
use background::Background;
use confirmation::is_confirmed;
pub(crate) use confirmation::{NOTE_SPAN, is_held_note};

/// Silero's makers' thresholds, for a voice to begin and to end.
const VOICE_BEGINS: f32 = 0.5;
const VOICE_ENDS: f32 = 0.35;
/// Silero waits for a vowel, and "six" takes a third of a second to come to one.
const SLOWEST_VERDICT: Duration = Duration::from_millis(400);
/// How much of a background alone is needed to know it.
const SAMPLE_OF_BACKGROUND: Duration = Duration::from_millis(100);
/// A sound with no voice in it is a background after this long.
const LONGEST_PRELUDE: Duration = Duration::from_millis(650);
/// A quiet this long ends a sound, and with it any background.
const BREAK: Duration = Duration::from_millis(250);
/// The silence inside a word, as in "st".
const CLOSURE: Duration = Duration::from_millis(100);
/// Where a voice is plain to hear, Silero is asked again only after this long.
const REST: Duration = Duration::from_millis(1_000);
/// A steady sound's level varies by less than this factor from one 20 ms to the next.
const STEADY: f64 = 1.3;

/// What one block holds.
#[derive(Default)]
pub(super) struct BlockContent {
    /// The block's first and last samples that count as sound.
    pub(super) span: Option<(Duration, Duration)>,
    /// When the voice began, if this block made that certain. It may be before the block.
    pub(super) voice_began: Option<Duration>,
    /// Whether the sound so far has just turned out to be a background.
    pub(super) is_only_background: bool,
}

impl BlockContent {
    /// With no detector, every audible sample is the voice's.
    pub(super) fn by_level(start: Duration, block: &Pcm) -> Self {
        let span = block.audible_span().map(|(first, last)| (start + first, start + last));
        Self { span, voice_began: span.map(|span| span.0), is_only_background: false }
    }
}

pub(super) struct VoiceFinder {
    detector: Box<dyn VoiceDetector>,
    sound: Option<AudibleRun>,
    /// Whether the last onset that was wanted has been found.
    has_onset: bool,
}

/// Audio that has been audible with no [`BREAK`].
struct AudibleRun {
    rate: SampleRate,
    /// The latest blocks, each with its start.
    recent: VecDeque<(Duration, Vec<i16>)>,
    last_audible: Duration,
    /// Since when Silero has listened and heard no voice. Until then, it rests.
    voiceless_since: Duration,
    /// Silero's own word, which the start of a note can fool.
    is_voice: bool,
    /// How many frames running Silero has put over [`VOICE_BEGINS`].
    voiced_frames: usize,
    /// Where the voice began, if those frames turn out to be one.
    possible_onset: Option<Duration>,
    background: Option<Background>,
    /// Where Silero's next sample lies in the next block.
    position: f64,
}

impl VoiceFinder {
    pub(super) fn new(detector: Box<dyn VoiceDetector>) -> Self {
        Self { detector, sound: None, has_onset: false }
    }

    /// Whether the level alone no longer says what sounds.
    pub(super) fn has_background(&self) -> bool {
        self.sound.as_ref().is_some_and(|sound| sound.background.is_some())
    }

    /// Hears the next block. With `wants_onset`, it looks for where a voice began.
    pub(super) fn hear(
        &mut self,
        start: Duration,
        block: &Pcm,
        wants_onset: bool,
    ) -> Result<BlockContent, EngineError> {
        if wants_onset && mem::take(&mut self.has_onset) {
            self.forget_voice();
        }
        let level = BlockContent::by_level(start, block).span;
        let heard_at = level.map_or(start, |span| span.0);
        self.sound
            .take_if(|sound| sound.rate != block.rate || heard_at > sound.last_audible + BREAK);
        if let (None, Some((first, _))) = (&self.sound, level) {
            self.detector.reset();
            self.sound = Some(AudibleRun::new(block.rate, first));
        }
        let Some(sound) = &mut self.sound else { return Ok(BlockContent::default()) };
        let end = start + block.duration();
        sound.last_audible = level.map_or(sound.last_audible, |span| span.1);
        sound.remember(start, block);
        if sound.voiceless_since > end {
            return Ok(BlockContent { span: level, ..BlockContent::default() });
        }

        let needs_certainty = wants_onset || sound.background.is_none();
        let mut is_certain = false;
        for probability in self.detector.push(&sound.at_sileros_rate(block))? {
            sound.note_frame(probability, wants_onset, end);
            is_certain = needs_certainty
                && is_confirmed(sound.voiced_frames, probability, || {
                    is_held_note(&sound.samples(end.saturating_sub(NOTE_SPAN), end), sound.rate)
                });
        }
        let mut content = BlockContent { span: level, ..BlockContent::default() };
        if let Some(background) = &mut sound.background {
            let over = standing_out(background, timed(start, block.rate, &block.samples));
            content.span = over.first().copied().zip(over.last().copied());
            content.span.take_if(|_| !sound.is_voice);
        }
        if sound.is_voice {
            sound.voiceless_since = end;
        }
        if is_certain {
            if wants_onset {
                self.has_onset = true;
                content.voice_began = sound.possible_onset;
                // A voice that is too faint to stand out is a voice all the same.
                content.span = content.span.or(sound.background.as_ref().map(|_| (start, start)));
            }
            if sound.background.is_none() {
                sound.voiceless_since = end + REST;
                sound.forget_frames();
                self.detector.reset();
            }
        } else if sound.background.is_none()
            && sound.last_audible >= sound.voiceless_since + LONGEST_PRELUDE
        {
            let alone = sound.samples(end - LONGEST_PRELUDE, end - SLOWEST_VERDICT);
            sound.background = Some(Background::fit(&alone, sound.rate).rewound());
            (content.span, content.is_only_background) = (None, true);
        }
        Ok(content)
    }

    /// The speech that is over must not pass for the start of the next.
    fn forget_voice(&mut self) {
        self.detector.reset();
        self.sound.take_if(|sound| sound.background.is_none());
        if let Some(sound) = &mut self.sound {
            sound.recent.clear();
            sound.forget_frames();
        }
    }
}

impl AudibleRun {
    fn new(rate: SampleRate, first_audible: Duration) -> Self {
        Self {
            rate,
            recent: VecDeque::new(),
            last_audible: first_audible,
            voiceless_since: first_audible,
            is_voice: false,
            voiced_frames: 0,
            possible_onset: None,
            background: None,
            position: 0.0,
        }
    }

    /// Takes Silero's probability for the frame that ends at `now`.
    fn note_frame(&mut self, probability: f32, wants_onset: bool, now: Duration) {
        self.is_voice = probability >= if self.is_voice { VOICE_ENDS } else { VOICE_BEGINS };
        if probability < VOICE_BEGINS {
            (self.voiced_frames, self.possible_onset) = (0, None);
            return;
        }
        self.voiced_frames += 1;
        // Found at the first frame, since a few frames later a steady vowel looks like a background.
        if wants_onset && self.possible_onset.is_none() {
            self.possible_onset = Some(self.onset_of_voice(now));
        }
    }

    fn forget_frames(&mut self) {
        (self.is_voice, self.voiced_frames, self.possible_onset) = (false, 0, None);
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

    /// The first sample of the voice that Silero first hears at `now`.
    fn onset_of_voice(&self, now: Duration) -> Duration {
        let first = self.timed().find(|&(_, sample)| is_audible(sample)).map_or(now, |it| it.0);
        let surely_alone = now.saturating_sub(SLOWEST_VERDICT);
        let opening = self.samples(first, first + SAMPLE_OF_BACKGROUND);
        let background = match &self.background {
            _ if first + SAMPLE_OF_BACKGROUND <= surely_alone => {
                Background::fit(&self.samples(first, surely_alone), self.rate)
            }
            Some(background) => background.clone(),
            // A background comes on at its full level, and a consonant swells.
            None if first + SAMPLE_OF_BACKGROUND <= now && is_steady(&opening, self.rate) => {
                Background::fit(&opening, self.rate)
            }
            None => return first,
        };
        let over = standing_out(&mut background.rewound(), self.timed());
        let word = over.chunk_by(|earlier, later| *later - *earlier <= CLOSURE).next_back();
        // If nothing stands out, the "background" was a held vowel, or the voice is lost in it.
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

fn standing_out(
    background: &mut Background,
    samples: impl Iterator<Item = (Duration, i16)>,
) -> Vec<Duration> {
    samples.filter(|&(_, sample)| background.stands_out(sample)).map(|(at, _)| at).collect()
}

fn is_steady(samples: &[i16], rate: SampleRate) -> bool {
    let level = |part: &[i16]| part.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    let levels = samples.chunks_exact(rate.samples_in(Duration::from_millis(20))).map(level);
    let (least, most) = levels.fold((f64::MAX, 0.0), |(a, b), it| (it.min(a), it.max(b)));
    most <= least * STEADY
}
