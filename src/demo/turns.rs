//! Finds where the caller's turns begin and end.

use crate::audio::{Pcm, Resampler, SampleRate};
use crate::engine::VoiceDetector;
use crate::engines::EngineError;
use crate::engines::silero::FRAME;

const SPEECH: f32 = 0.5;
/// About 100 ms of speech opens a turn, and 500 ms without it closes one.
const FRAMES_TO_START: usize = 3;
const FRAMES_TO_STOP: usize = 16;
/// The samples that are kept from before a turn opens.
const LEAD_IN: usize = 16 * FRAME;
/// About 30 s. A caller who never pauses is answered anyway.
const LONGEST_TURN: usize = 940 * FRAME;

pub(super) enum TurnChange {
    Started,
    /// The turn is over, and this is its sound, at 16 kHz.
    Stopped(Pcm),
}

pub(super) struct TurnDetector {
    detector: Box<dyn VoiceDetector>,
    resampler: Resampler,
    heard: Vec<i16>,
    is_in_turn: bool,
    /// Frames in a row that disagree with `is_in_turn`.
    contrary_frames: usize,
}

impl TurnDetector {
    pub(super) fn new(detector: Box<dyn VoiceDetector>) -> Self {
        let resampler = Resampler::new(SampleRate::WIDEBAND, SampleRate::WIDEBAND);
        Self { detector, resampler, heard: Vec::new(), is_in_turn: false, contrary_frames: 0 }
    }

    pub(super) fn push(&mut self, audio: &Pcm) -> Result<Vec<TurnChange>, EngineError> {
        if self.resampler.input_rate() != audio.rate {
            self.resampler = Resampler::new(audio.rate, SampleRate::WIDEBAND);
        }
        let mut samples = Vec::new();
        self.resampler.push(&audio.samples, &mut samples);
        let mut changes = Vec::new();
        for chunk in samples.chunks(FRAME) {
            self.heard.extend(chunk);
            for probability in self.detector.push(chunk)? {
                changes.extend(self.count_frame(probability >= SPEECH));
            }
        }
        Ok(changes)
    }

    fn count_frame(&mut self, is_speech: bool) -> Option<TurnChange> {
        let is_contrary = is_speech != self.is_in_turn;
        self.contrary_frames = if is_contrary { self.contrary_frames + 1 } else { 0 };
        let change = if self.is_in_turn {
            let is_over = self.contrary_frames == FRAMES_TO_STOP || self.heard.len() > LONGEST_TURN;
            let sound = || Pcm { rate: SampleRate::WIDEBAND, samples: self.heard.split_off(0) };
            TurnChange::Stopped(is_over.then(sound)?)
        } else {
            self.heard.drain(..self.heard.len().saturating_sub(LEAD_IN));
            (self.contrary_frames == FRAMES_TO_START).then_some(TurnChange::Started)?
        };
        (self.is_in_turn, self.contrary_frames) = (!self.is_in_turn, 0);
        Some(change)
    }
}
