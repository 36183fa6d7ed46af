//! Whether the bot has answered, and when its reply is over. The callers, the checks and the
//! measures all ask here, so they cannot disagree.

use std::time::Duration;

use super::EventKind::{BotInterrupted, BotStartedSpeaking, FunctionCall, LlmResponse, LlmStarted};
use super::{Activity, Sent, Stretch, Timeline, Voice};

/// A bot that has been quiet for this long has no more to say.
pub const LAST_WORD_WAIT: Duration = Duration::from_secs(5);

impl Timeline {
    /// When the bot was known to have begun its reply to `sent`. Until then, a reply is owed.
    pub fn answered_at(&self, sent: &Sent, is_aloud: bool) -> Option<Duration> {
        let mut runs = self.events_of(LlmResponse, sent.start(), Duration::MAX);
        let written = runs.find(|run| run.began >= sent.start()).map(|run| run.at);
        if !is_aloud {
            return written;
        }
        let voice = self.spoken_replies(sent, Duration::MAX).next().map(|(_, voice)| voice.known);
        // An LLM may choose to say nothing.
        voice.into_iter().chain(written.map(|at| at + LAST_WORD_WAIT)).min()
    }

    /// The first moment at which the bot has done no more than `most` for `quiet`, counted from
    /// `from`, or is gone. A moment still to come stands only if nothing else happens first.
    pub fn reply_over(&self, from: Duration, most: Activity, quiet: Duration) -> Option<Duration> {
        let gone = self.bot_gone().map(|gone| gone.max(from));
        self.reply.calm(most, from, quiet).into_iter().chain(gone).min()
    }

    /// When the reply to a turn that began at `start` has been over for `quiet`, counted from `from`.
    /// The turn's own tool calls hold it open, and one that an earlier turn left open does not.
    pub fn own_reply_over(
        &self,
        start: Duration,
        from: Duration,
        quiet: Duration,
    ) -> Option<Duration> {
        let mut calls = self.events_of(FunctionCall, Duration::ZERO, start);
        if !calls.any(|call| call.ended_at().is_none()) {
            return self.reply_over(from, Activity::Quiet, quiet);
        }
        let mut calls = self.events_of(FunctionCall, start, Duration::MAX);
        let from = calls.try_fold(from, |latest, call| Some(latest.max(call.ended_at()?)))?;
        self.reply_over(from, Activity::Working, quiet)
    }

    /// When the bot's latest words have been over for `quiet`, where it may have gone on after an earlier quiet.
    pub fn latest_reply_over(&self, quiet: Duration) -> Option<Duration> {
        let caller_done = self.sends.last().map(Sent::end).or(self.ready).unwrap_or_default();
        self.reply_over(self.reply.quiet_since()?.max(caller_done), Activity::Quiet, quiet)
    }

    /// When the last of the bot's sound had played, once its side has closed.
    pub fn bot_gone(&self) -> Option<Duration> {
        let (closed, _) = self.closed.as_ref()?;
        self.reply.quiet_since().map(|quiet| quiet.max(*closed))
    }

    /// Whether `stretch` can be the bot's reply to `sent`, and is not what it was saying anyway.
    /// For a stretch that began over the caller, this is settled once the caller has finished.
    pub fn is_reply(&self, stretch: &Stretch, sent: &Sent) -> bool {
        let begun_before = stretch.arrived < sent.start();
        let cut_off = self.has_event(BotInterrupted, stretch.arrived, sent.end());
        !(begun_before || cut_off || self.old_reply_goes_on(sent, stretch.arrived))
    }

    /// Whether what the bot puts out at `time` is still the reply that `sent` talked over. Where a
    /// bot reports its LLM runs, a new reply has one of its own.
    pub fn old_reply_goes_on(&self, sent: &Sent, time: Duration) -> bool {
        self.reply.at(sent.start()) == Activity::Talking
            && self.has_event(LlmStarted, Duration::ZERO, sent.start())
            && !self.has_event(LlmStarted, sent.start(), time)
    }

    /// From when on the bot's speech is no longer the rest of a reply that `sent` talked over.
    pub fn old_reply_ends(&self, sent: &Sent) -> Duration {
        let start = sent.start();
        if !self.old_reply_goes_on(sent, start) {
            return start;
        }
        let first = |kind, from| self.events_of(kind, from, Duration::MAX).next().map(|it| it.at);
        let spoke_anew = first(BotInterrupted, start).and_then(|at| first(BotStartedSpeaking, at));
        let next_input = self.input_after(sent.turn).map(Sent::start);
        let ends = [first(LlmStarted, start), spoke_anew, next_input];
        ends.into_iter().flatten().min().unwrap_or(Duration::MAX)
    }

    /// The stretches of the reply to `sent` that began by `until`.
    pub fn reply_stretches(&self, sent: &Sent, until: Duration) -> impl Iterator<Item = &Stretch> {
        let begun = self.speech.stretches_from(sent.start()).iter();
        begun
            .take_while(move |stretch| stretch.onset <= until)
            .filter(|stretch| self.is_reply(stretch, sent))
    }

    /// Those of them whose voice began once the caller had fallen silent.
    pub fn spoken_replies(
        &self,
        sent: &Sent,
        until: Duration,
    ) -> impl Iterator<Item = (&Stretch, Voice)> {
        self.reply_stretches(sent, until)
            .filter_map(|stretch| Some((stretch, stretch.voice?)))
            .filter(|(_, voice)| voice.onset >= sent.last_sound())
    }
}
