//! The measures of one turn of the caller's.

use std::time::Duration;

use crate::scenario::{EventKind, Measure};
use crate::timeline::{
    LAST_WORD_WAIT, LONGEST_PAUSE_IN_STRETCH, Sent, Stretch, Timeline, Utterance, Voice,
};

/// The stages between the caller's last sound and the reply's first sample, in order.
pub const STAGES: [Measure; 5] = [
    Measure::Endpointing,
    Measure::Transcription,
    Measure::TurnDecision,
    Measure::LlmFirstToken,
    Measure::TtsFirstAudio,
];

/// Why a measure could not be taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unmeasured {
    #[error("the caller did not speak")]
    NotSpoken,
    #[error("the caller asked for no reply")]
    NoTurn,
    #[error("no spoken reply began after the caller had finished")]
    NoReply,
    #[error("the bot made a sound, but no voice was in it (--any-sound times any sound)")]
    NoVoice,
    #[error("the bot did not report this stage, or not in order")]
    StageUnreported,
    #[error("this wire carries the bot's sound, and none of its reports")]
    SoundOnly,
    #[error("the bot's audio runs on through its silences")]
    UnbrokenAudio,
    #[error("the bot called no tool")]
    NoTool,
    #[error("no speech began after the tool's result, or it ran on from a filler with no pause")]
    NoAnswer,
    #[error("the caller did not begin over the bot's speech")]
    NoBargeIn,
    #[error("the bot was between words, and made no more sound")]
    StoppedInPause,
    #[error("the bot was still speaking when the call ended")]
    NeverStopped,
}

impl Unmeasured {
    /// Whether the gap is that the bot did not answer.
    pub fn is_a_missing_reply(self) -> bool {
        matches!(self, Self::NoReply | Self::NoVoice | Self::NoAnswer)
    }

    /// Whether the turn should have had the measure, so that a budget on it fails.
    pub fn is_a_fault(self) -> bool {
        !matches!(
            self,
            Self::NotSpoken | Self::NoTurn | Self::NoTool | Self::NoBargeIn | Self::StoppedInPause
        )
    }
}

/// One turn, from its send up to `until`.
pub struct TurnMeasures<'a> {
    timeline: &'a Timeline,
    sent: &'a Sent,
    until: Duration,
}

impl<'a> TurnMeasures<'a> {
    pub fn new(timeline: &'a Timeline, sent: &'a Sent, until: Duration) -> Self {
        Self { timeline, sent, until }
    }

    pub fn get(&self, measure: Measure) -> Result<Duration, Unmeasured> {
        match measure {
            _ if !self.sent.intent.is_a_turn() => Err(Unmeasured::NoTurn),
            Measure::VoiceToVoice => {
                Ok(self.speech().and(self.voice())?.onset - self.speech()?.last_audible)
            }
            Measure::LeadingSilence => Ok(self.voice()?.onset - self.first_sample()?),
            Measure::BargeInStop => self.barge_in_stop(),
            Measure::TalkOver => self.talk_over(),
            Measure::Stall => self.stall(),
            _ if self.timeline.is_sound_only => Err(Unmeasured::SoundOnly),
            Measure::Answer => self.answer(),
            stage => self.stage(stage).map(|(from, until)| until - from),
        }
    }

    /// Where the reply's voice begins.
    fn voice(&self) -> Result<Voice, Unmeasured> {
        self.reply().map(|reply| reply.1)
    }

    fn reply(&self) -> Result<(&'a Stretch, Voice), Unmeasured> {
        self.replies().next().ok_or_else(|| {
            let mut sounds = self.timeline.reply_stretches(self.sent, self.until);
            let is_noise =
                sounds.any(|it| it.voice.is_none() && it.onset >= self.sent.last_sound());
            if is_noise { Unmeasured::NoVoice } else { Unmeasured::NoReply }
        })
    }

    /// The stretch that the caller began to speak over. One that was in a pause counts only if
    /// it went on or was interrupted, which is settled once it has closed.
    pub fn talked_over(&self) -> Option<&'a Stretch> {
        let first = self.sent.utterance()?.first_audible;
        self.timeline.speech.open_at(first).filter(|stretch| {
            stretch.voice.is_some_and(|voice| voice.onset <= first)
                && (stretch.end >= first || self.timeline.was_cut_in_pause(stretch, first))
        })
    }

    /// How far our own lateness may have moved `measure`: the worst of it while that was timed.
    pub fn error(&self, measure: Measure) -> Duration {
        let Ok(figure) = self.get(measure) else { return Duration::ZERO };
        let Timeline { mic, pauses, .. } = self.timeline;
        let worst = |(from, until)| {
            // After a pause, the bot gets the missed speech at once, and has that to work through.
            let backlog = pauses.longest(self.sent.start(), until).unwrap_or_default();
            self.timeline.held_up(from, until).max(mic.delay_of_stamp(until)).max(backlog)
        };
        let at_arrival = self.first_sample().map_or(Duration::ZERO, |at| mic.delay_of_stamp(at));
        let last_audible = self.sent.last_sound();
        let first_audible = self.speech().map_or(last_audible, |speech| speech.first_audible);
        match measure {
            Measure::VoiceToVoice | Measure::Answer => {
                worst((last_audible, last_audible + figure)).max(at_arrival)
            }
            Measure::BargeInStop => worst((first_audible, first_audible + figure)),
            // A reply that was read late may have begun before the caller had finished.
            Measure::TalkOver if figure.is_zero() => {
                let gap = self.get(Measure::VoiceToVoice).unwrap_or(Duration::MAX);
                mic.delay_of_stamp(last_audible).saturating_sub(gap)
            }
            Measure::TalkOver => worst((first_audible, last_audible)),
            Measure::LeadingSilence => {
                self.first_sample().map_or(Duration::ZERO, |from| worst((from, from + figure)))
            }
            // Audio that we read late looks like audio that came late. But a reply that we began to
            // read late has that much in hand, which hides a gap as long.
            Measure::Stall => {
                let mut stretches = self.replies().map(|reply| reply.0);
                let first = stretches.next();
                let span = first.zip(stretches.last().or(first)).map(|(a, z)| (a.onset, z.end));
                span.map_or(Duration::ZERO, worst).min(figure).max(at_arrival)
            }
            stage => self.stage(stage).map_or(Duration::ZERO, worst),
        }
    }

    fn speech(&self) -> Result<&'a Utterance, Unmeasured> {
        self.sent.utterance().ok_or(Unmeasured::NotSpoken)
    }

    fn replies(&self) -> impl Iterator<Item = (&'a Stretch, Voice)> + use<'a> {
        self.timeline.spoken_replies(self.sent, self.until)
    }

    fn first_sample(&self) -> Result<Duration, Unmeasured> {
        let first_sample = self.reply()?.0.first_sample;
        if first_sample < self.sent.last_sound() {
            Err(Unmeasured::UnbrokenAudio)
        } else {
            Ok(first_sample)
        }
    }

    /// A stage's start and end. One that is missing or out of order gives its time to the next,
    /// so that all still sum.
    fn stage(&self, wanted: Measure) -> Result<(Duration, Duration), Unmeasured> {
        let start = self.speech()?.last_audible;
        let first_sample = self.first_sample().unwrap_or(self.voice()?.onset);
        let mut previous = start;
        for stage in STAGES {
            let last =
                |kind| Some(self.timeline.events_of(kind, previous, first_sample).next_back()?.at);
            let reached = match stage {
                Measure::Endpointing => last(EventKind::VadUserStoppedSpeaking),
                Measure::Transcription => last(EventKind::UserTranscription),
                Measure::TurnDecision => last(EventKind::UserStoppedSpeaking),
                Measure::LlmFirstToken => {
                    self.first_token_from(previous).filter(|&at| at <= first_sample)
                }
                _ => Some(first_sample),
            };
            if stage == wanted {
                return reached.map(|at| (previous, at)).ok_or(Unmeasured::StageUnreported);
            }
            previous = reached.unwrap_or(previous);
        }
        Err(Unmeasured::StageUnreported)
    }

    fn first_token_from(&self, time: Duration) -> Option<Duration> {
        let tokens = self.timeline.first_tokens();
        tokens.get(tokens.partition_point(|&at| at < time)).copied()
    }

    fn answer(&self) -> Result<Duration, Unmeasured> {
        let start = self.speech()?.last_audible;
        let last = |kind| self.timeline.events_of(kind, self.sent.start(), self.until).next_back();
        let call = last(EventKind::FunctionCall).ok_or(Unmeasured::NoTool)?;
        let result = last(EventKind::FunctionCallStopped)
            .filter(|result| result.at >= call.at)
            .ok_or(Unmeasured::NoAnswer)?;
        // A slow filler may begin after the result, but not after the answer's first token.
        // Where tokens have no time, the start of their run stands in.
        let token = self.first_token_from(result.at).filter(|&at| at <= self.until);
        let run = self.timeline.events_of(EventKind::LlmStarted, result.at, self.until).next();
        let worded = token.or(run.map(|run| run.at)).unwrap_or(result.at);
        let (_, answer) =
            self.replies().find(|reply| reply.0.arrived >= worded).ok_or(Unmeasured::NoAnswer)?;
        Ok(answer.onset - start)
    }

    fn barge_in_stop(&self) -> Result<Duration, Unmeasured> {
        let first = self.speech()?.first_audible;
        let stretch = self.talked_over().ok_or(Unmeasured::NoBargeIn)?;
        let hung_up = self.timeline.hung_up.unwrap_or(Duration::MAX);
        if stretch.closed.is_none_or(|closed| closed > hung_up) {
            return Err(Unmeasured::NeverStopped);
        }
        stretch.end.checked_sub(first).ok_or(Unmeasured::StoppedInPause)
    }

    /// The speaker's underruns, and each silence that is too long for a pause in speech.
    fn stall(&self) -> Result<Duration, Unmeasured> {
        self.reply()?;
        let stretches = || self.replies().map(|reply| reply.0);
        let within = stretches().map(|stretch| {
            let pieces = self.timeline.speech.pieces_of(stretch);
            let pauses = pieces.windows(2).map(|pair| (pair[0].end, pair[1].onset));
            let long = pauses
                .filter(|&(from, until)| is_dead_air(from, until) && !self.is_excused(from, until));
            stretch.stalled.max(long.map(|(from, until)| until - from).sum())
        });
        let parted = stretches().zip(stretches().skip(1));
        let between = parted.filter(|(earlier, later)| !self.is_excused(earlier.end, later.onset));
        let between = between.map(|(earlier, later)| {
            let resumed = if is_dead_air(earlier.end, later.onset) {
                later.onset
            } else {
                later.first_sample
            };
            resumed.saturating_sub(earlier.end)
        });
        Ok(within.chain(between).sum())
    }

    /// Whether a silence is the wait for a tool, which `answer_ms` times, or comes before a new
    /// remark of the bot's, such as asking whether the caller is still there.
    fn is_excused(&self, from: Duration, until: Duration) -> bool {
        let count = |kind, until| self.timeline.events_of(kind, self.sent.start(), until).count();
        let awaits_tool =
            count(EventKind::FunctionCall, until) > count(EventKind::FunctionCallStopped, from);
        awaits_tool || self.timeline.has_event(EventKind::LlmStarted, from + LAST_WORD_WAIT, until)
    }

    fn talk_over(&self) -> Result<Duration, Unmeasured> {
        let speech = self.speech()?;
        let heard = &self.timeline.speech;
        let begun = heard.stretches_from(speech.first_audible).iter();
        Ok(begun
            .take_while(|stretch| stretch.onset < speech.last_audible)
            // Hiss may have opened the stretch long before its voice.
            .filter_map(|stretch| Some((stretch, stretch.voice?.onset)))
            .filter(|&(_, onset)| speech.first_audible < onset && onset < speech.last_audible)
            .flat_map(|(stretch, onset)| {
                let pieces = heard.pieces_of(stretch).iter();
                pieces.map(move |piece| piece.end.saturating_sub(piece.onset.max(onset)))
            })
            .sum())
    }
}

fn is_dead_air(from: Duration, until: Duration) -> bool {
    until.saturating_sub(from) >= LONGEST_PAUSE_IN_STRETCH
}
