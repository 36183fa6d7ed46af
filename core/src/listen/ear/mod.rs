//! An ideal speaker, and an ear beside it.
//!
//! A sample sounds when it has arrived and the one before it has finished, so paced and burst
//! audio measure alike. The ear cuts what sounds into stretches, and those into pieces at pauses.
//! The ear owns no clock: what it notices is stamped with the moment at which it became true.

mod faint;
mod voice;

pub(crate) use voice::{NOTE_SPAN, is_held_note};

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use crate::audio::Pcm;
use crate::engine::{EngineError, VoiceDetector};
use crate::timeline::{LONGEST_PAUSE_IN_PIECE, LONGEST_PAUSE_IN_STRETCH, Sound};
use faint::FaintSpeech;
use voice::{BlockContent, VoiceFinder};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// The pause that closes a piece of at least this length. Whisper hears long pieces best, and the
/// verdict follows short ones most closely.
const PAUSE_BY_LENGTH: [(Duration, Duration); 3] =
    [(ms(12_000), ms(120)), (ms(1_500), ms(300)), (ms(0), LONGEST_PAUSE_IN_PIECE)];
/// Whisper takes in 30 s at once.
const LONGEST_PIECE: Duration = ms(28_000);
/// Soft consonants lie under the audible level, and so may a quiet bot's first words. So a piece
/// takes in this much before its onset.
pub const LEAD_IN: Duration = ms(800);
/// A dry spell this long, outside a stretch, parts one reply's audio from the next one's.
const NEW_AUDIO_AFTER: Duration = ms(250);
/// Shorter than every pause, so that only a block's first and last audible samples matter.
const BLOCK: Duration = ms(10);
const ROUNDING: Duration = Duration::from_micros(1);
/// The silence that ends a stretch: once the bot has said that it stopped, where it says nothing
/// of its speaking, and while it says that it is still speaking.
const GAP_AFTER_STOP: Duration = ms(100);
const GAP_UNANNOUNCED: Duration = LONGEST_PAUSE_IN_STRETCH;
const GAP_WHILE_ANNOUNCED: Duration = ms(3_000);

/// What the ear hands on.
#[derive(Debug, PartialEq)]
pub enum Heard {
    Sound(Duration, Sound),
    /// The audio of the [`Sound::Piece`] just before.
    PieceAudio(Pcm),
    /// Audio that has played, and when it began to.
    Played(Duration, Pcm),
}

enum Queued {
    Frame(Frame),
    Started(Duration),
    Stopped(Duration),
}

struct Frame {
    pcm: Pcm,
    arrived: Duration,
    start: Duration,
    /// How long the speaker was dry before it.
    underrun: Duration,
    /// How much of that the bot did not mean.
    stall: Duration,
    /// How many of its samples have played.
    played: usize,
}

#[derive(Default)]
struct OpenStretch {
    /// The onset of the open piece.
    piece: Option<Duration>,
    /// The last audible sample so far.
    end: Duration,
    stalled: Duration,
    /// Underruns since `end`: stalls only if more of the stretch follows.
    dry: Duration,
    has_voice: bool,
}

#[derive(Default)]
pub struct Ear {
    queue: VecDeque<Queued>,
    /// When all that is queued will have played.
    free_at: Duration,
    /// How long the bot meant to be silent before its next audio.
    meant_silence: Duration,
    /// When the last audible sample queued plays; `None` once that is heard out.
    audible_until: Option<Duration>,
    /// When the current run of audio began to play.
    first_sample: Option<Duration>,
    /// Whether the bot says that it is speaking, as of the audio now at the speaker.
    announced: bool,
    /// When it said that it stopped, unless it has sounded since.
    stopped: Option<Duration>,
    stretch: Option<OpenStretch>,
    /// What has played of the open piece, or may yet lead into one.
    recent: Option<Pcm>,
    heard: Vec<Heard>,
    finder: Option<VoiceFinder>,
    faint: FaintSpeech,
    fault: Option<EngineError>,
}

impl Ear {
    /// Without a detector, any audible sound is taken for the bot's voice.
    pub fn new(detector: Option<Box<dyn VoiceDetector>>) -> Self {
        Self { finder: detector.map(VoiceFinder::new), ..Self::default() }
    }

    /// Why the detector has failed, if it has. Nothing heard since can be relied on.
    pub fn take_fault(&mut self) -> Option<EngineError> {
        self.fault.take()
    }

    pub fn audio(&mut self, now: Duration, pcm: Pcm) {
        self.advance(now);
        if pcm.samples.is_empty() {
            return;
        }
        let start = self.free_at.max(now);
        // Over a background, what is voice is known only as it plays.
        if !self.has_background()
            && let Some((_, last)) = pcm.audible_span()
        {
            self.expect_sound(now, start + last);
        }
        let underrun = start - mem::replace(&mut self.free_at, start + pcm.duration());
        self.queue.push_back(Queued::Frame(Frame {
            pcm,
            arrived: now,
            start,
            underrun,
            stall: underrun.saturating_sub(mem::take(&mut self.meant_silence)),
            played: 0,
        }));
    }

    /// Takes a dry spell of up to `length` before the next audio for a pause, and no stall.
    pub fn allow_silence(&mut self, length: Duration) {
        self.meant_silence = length;
    }

    pub fn bot_started(&mut self, now: Duration) {
        self.queue.push_back(Queued::Started(self.free_at.max(now)));
        self.advance(now);
    }

    pub fn bot_stopped(&mut self, now: Duration) {
        self.queue.push_back(Queued::Stopped(self.free_at.max(now)));
        self.advance(now);
    }

    /// Drops what has not played.
    pub fn interrupt(&mut self, now: Duration) {
        self.advance(now);
        if let Some(Queued::Frame(mut frame)) = self.queue.pop_front() {
            frame.pcm.samples.truncate(frame.played);
            self.heard.push(Heard::Played(frame.start, frame.pcm));
        }
        self.queue.clear();
        self.free_at = self.free_at.min(now);
        match &self.stretch {
            Some(stretch) => self.audible_until = Some(stretch.end),
            None => self.drain(now),
        }
        self.bot_stopped(now);
    }

    /// Stops listening, and closes what is open.
    pub fn cut(&mut self, now: Duration) {
        self.interrupt(now);
        self.close_piece(now);
        self.close_stretch(now);
    }

    /// How many frames wait to be played, and how long they last.
    pub fn backlog(&self, now: Duration) -> (usize, Duration) {
        (self.queue.len(), self.free_at.saturating_sub(now))
    }

    /// How long it will be until the last audible sample so far has played.
    pub fn sound_ahead(&self, now: Duration) -> Duration {
        self.audible_until.unwrap_or_default().saturating_sub(now)
    }

    /// Whether time alone can make it notice something.
    pub fn is_busy(&self) -> bool {
        self.audible_until.is_some() || !self.queue.is_empty()
    }

    /// Plays up to `now`, and hands on all that it has noticed.
    pub fn listen(&mut self, now: Duration) -> Vec<Heard> {
        self.advance(now);
        mem::take(&mut self.heard)
    }

    fn advance(&mut self, now: Duration) {
        while let Some(mut next) = self.queue.pop_front() {
            match &mut next {
                Queued::Started(at) if *at <= now => {
                    self.wait_until(*at);
                    self.announced = true;
                }
                Queued::Stopped(at) if *at <= now => {
                    self.wait_until(*at);
                    (self.announced, self.stopped, self.first_sample) = (false, Some(*at), None);
                }
                Queued::Frame(frame) if frame.start < now => {
                    self.play(frame, now);
                    if frame.played < frame.pcm.samples.len() {
                        self.queue.push_front(next);
                        break;
                    }
                    let samples = mem::take(&mut frame.pcm.samples);
                    self.heard.push(Heard::Played(frame.start, Pcm { samples, ..frame.pcm }));
                }
                _ => {
                    self.queue.push_front(next);
                    break;
                }
            }
        }
        self.wait_until(now);
    }

    fn play(&mut self, frame: &mut Frame, now: Duration) {
        let rate = frame.pcm.rate;
        if frame.played == 0 {
            self.wait_until(frame.start);
            if let Some(stretch) = &mut self.stretch {
                stretch.dry += frame.stall;
            }
            if self.first_sample.is_none() || frame.underrun >= NEW_AUDIO_AFTER {
                self.first_sample = Some(frame.start);
            }
        }
        let until = rate.samples_in(now - frame.start).min(frame.pcm.samples.len());
        for block in frame.pcm.samples[frame.played..until].chunks(rate.samples_in(BLOCK)) {
            let start = frame.start + rate.duration_of(frame.played);
            self.hear(start, &Pcm { rate, samples: block.to_vec() }, frame.arrived);
            frame.played += block.len();
        }
    }

    fn hear(&mut self, start: Duration, block: &Pcm, arrived: Duration) {
        self.wait_until(start);
        let wants_onset = self.stretch.as_ref().is_none_or(|stretch| !stretch.has_voice);
        let found = self.finder.as_mut().map(|finder| finder.hear(start, block, wants_onset));
        let content = found.and_then(|found| found.map_err(|it| self.fault = Some(it)).ok());
        let BlockContent { span, voice_began, is_only_background } =
            content.unwrap_or_else(|| BlockContent::by_level(start, block));
        // Only audible sound begins a stretch, but faint sound keeps one going.
        let goes_on = self.stretch.is_some() && !self.has_background();
        let faint = self.faint.hear(block).filter(|_| goes_on && block.audible_span().is_none());
        let span = span.or(faint.map(|(first, last)| (start + first, start + last)));
        let at = span.map_or(start, |span| span.0);
        if let Some((first, last)) = span {
            self.wait_until(first);
            self.sounded(first, last, arrived);
        }
        if let Some(onset) = voice_began
            && let Some(stretch) = &mut self.stretch
            && !mem::replace(&mut stretch.has_voice, true)
        {
            self.heard.push(Heard::Sound(at, Sound::Voice { onset }));
        }
        self.remember(block);
        if is_only_background {
            self.close_piece(at);
            self.close_stretch(at);
            self.drain(at);
        }
    }

    fn has_background(&self) -> bool {
        self.finder.as_ref().is_some_and(VoiceFinder::has_background)
    }

    fn expect_sound(&mut self, now: Duration, until: Duration) {
        if self.audible_until.is_none() {
            self.heard.push(Heard::Sound(now, Sound::Queued));
        }
        self.audible_until = self.audible_until.max(Some(until));
    }

    fn sounded(&mut self, first: Duration, last: Duration, arrived: Duration) {
        self.expect_sound(first, last);
        let stretch = self.stretch.get_or_insert_with(|| {
            let first_sample = self.first_sample.unwrap_or(first);
            self.heard.push(Heard::Sound(first, Sound::Began { first_sample, arrived }));
            OpenStretch::default()
        });
        stretch.piece.get_or_insert(first);
        stretch.end = last;
        stretch.stalled += mem::take(&mut stretch.dry);
        self.stopped = None;
    }

    fn remember(&mut self, block: &Pcm) {
        let recent = self.recent.get_or_insert_with(|| Pcm::silence(block.rate, Duration::ZERO));
        if recent.rate != block.rate {
            *recent = recent.resampled(block.rate);
        }
        recent.samples.extend(&block.samples);
        if self.stretch.as_ref().is_none_or(|stretch| stretch.piece.is_none()) {
            let surplus = recent.samples.len().saturating_sub(block.rate.samples_in(LEAD_IN));
            recent.samples.drain(..surplus);
        }
    }

    /// Closes what the silence up to `time` has ended.
    fn wait_until(&mut self, time: Duration) {
        let Some(&OpenStretch { piece, end, .. }) = self.stretch.as_ref() else { return };
        let over = match self.stopped {
            Some(stopped) => stopped.max(end + GAP_AFTER_STOP),
            None if self.announced => end + GAP_WHILE_ANNOUNCED,
            None => end + GAP_UNANNOUNCED,
        };
        if let Some(onset) = piece {
            let pause = PAUSE_BY_LENGTH.iter().find(|(length, _)| end - onset >= *length);
            let paused = end + pause.map_or(LONGEST_PAUSE_IN_PIECE, |row| row.1);
            let closed = paused.min(over).min(end.max(onset + LONGEST_PIECE));
            if closed <= time {
                self.close_piece(closed);
            }
        }
        if over <= time {
            self.close_stretch(over);
        }
    }

    fn close_piece(&mut self, at: Duration) {
        let Some(stretch) = &mut self.stretch else { return };
        if let Some(onset) = stretch.piece.take() {
            self.heard.push(Heard::Sound(at, Sound::Piece { onset, end: stretch.end }));
            self.heard.extend(self.recent.take().map(Heard::PieceAudio));
        }
    }

    fn close_stretch(&mut self, at: Duration) {
        let Some(OpenStretch { end, stalled, .. }) = self.stretch.take() else { return };
        self.heard.push(Heard::Sound(at, Sound::Ended { stalled }));
        // The two are worked out from different samples' times, which round differently.
        if self.audible_until.is_some_and(|until| until <= end + ROUNDING) {
            self.drain(at);
        }
    }

    fn drain(&mut self, at: Duration) {
        if self.audible_until.take().is_some() {
            self.heard.push(Heard::Sound(at, Sound::Drained));
        }
    }
}

#[cfg(test)]
mod tests;
