//! What may be known of a call at one moment, and what is waited for when that is not enough.

use std::time::Duration;

use super::Rules;
use crate::engine::Question;
use crate::outcome::Judgement;
use crate::timeline::{Activity, Closing, Piece, Stretch, Timeline, Words};

/// How long the caller waits for a bot that says it is busy, and for one that can be heard to be.
const PATIENCE: Duration = Duration::from_secs(30);
const PATIENCE_WHILE_AUDIBLE: Duration = Duration::from_secs(120);
/// Stands for a voice's words in a call that is only timed. No check on words ever reads it.
const ANY_WORDS: &str = "(a voice)";

/// What stands between a check and its decision.
#[derive(Debug, PartialEq)]
pub enum Wait {
    /// This time, unless the bot does something first.
    Until(Duration),
    Transcript,
    Verdict(Box<Question>),
}

/// A result, or what it waits for.
pub type Pending<T> = Result<T, Wait>;

/// A timeline as far as `now`. A finished one holds later entries too.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub timeline: &'a Timeline,
    pub rules: &'a Rules,
    pub now: Duration,
    /// Whether the caller went on or hung up at `now`, so that waiting is in vain.
    pub is_cut: bool,
    /// The verdicts that were given after the call, and so are not on its timeline.
    later_verdicts: &'a [Judgement],
}

impl<'a> Scope<'a> {
    /// A call in progress, whose timeline is complete up to `now`.
    pub fn live(timeline: &'a Timeline, rules: &'a Rules, now: Duration) -> Self {
        Self { timeline, rules, now, is_cut: false, later_verdicts: &[] }
    }

    /// The whole of a call that is over.
    pub(super) fn finished(
        timeline: &'a Timeline,
        rules: &'a Rules,
        later_verdicts: &'a [Judgement],
    ) -> Self {
        Self {
            timeline,
            rules,
            now: timeline.hung_up.unwrap_or_default(),
            is_cut: true,
            later_verdicts,
        }
    }

    /// The call up to the caller's next input after `turn`, if it has come.
    pub(super) fn until_input_after(self, turn: usize) -> Self {
        match self.timeline.input_after(turn) {
            Some(next) if next.at <= self.now => Self { now: next.at, is_cut: true, ..self },
            _ => self,
        }
    }

    pub fn reach(&self, time: Duration) -> Pending<Duration> {
        if self.now >= time { Ok(time) } else { Err(Wait::Until(time)) }
    }

    pub(super) fn judgement(&self, question: Question) -> Pending<Judgement> {
        let during =
            self.timeline.verdicts.iter().map(|it| (&it.question, &it.verdict, &it.findings));
        let after = self.later_verdicts.iter().map(|it| (&it.question, &it.verdict, &it.findings));
        match during.chain(after).rfind(|(asked, ..)| **asked == question) {
            Some((_, verdict, findings)) => {
                let (verdict, findings) = (verdict.clone(), findings.clone());
                Ok(Judgement { question, verdict, findings, reason: None })
            }
            None => Err(Wait::Verdict(question.into())),
        }
    }

    /// The words in a piece of `stretch`, if it holds any.
    pub(super) fn words_in(&self, stretch: &Stretch, piece: &'a Piece) -> Pending<Option<&'a str>> {
        if self.rules.words != Words::Heard {
            return Ok(stretch.voice.filter(|voice| voice.onset <= piece.end).map(|_| ANY_WORDS));
        }
        piece.text.as_ref().map(|_| piece.words()).ok_or(Wait::Transcript)
    }

    /// How the bot's side closed, if it had by `time`.
    pub(super) fn closed_by(&self, time: Duration) -> Option<(Duration, &'a Closing)> {
        let (at, closing) = self.timeline.closed.as_ref()?;
        (*at <= time.min(self.now)).then_some((*at, closing))
    }

    /// When the bot has been silent for `quiet` from `from` on, though it may still be at work; or
    /// when the caller's patience ends.
    pub fn silence(&self, from: Duration, quiet: Duration) -> Pending<Duration> {
        let audible = self.timeline.speech.open_at(from + PATIENCE).is_some();
        let patience = if audible { PATIENCE_WHILE_AUDIBLE } else { PATIENCE };
        let silent = self.timeline.reply_over(from, Activity::Working, quiet);
        self.reach(silent.unwrap_or(Duration::MAX).min(from + patience + quiet))
    }

    /// When the stretch that is open at `time` closes; `time` itself if there is none.
    pub(super) fn end_of_speech_at(&self, time: Duration) -> Pending<Duration> {
        self.reach(time)?;
        let latest = time + PATIENCE_WHILE_AUDIBLE;
        let open = self.timeline.speech.open_at(time);
        self.reach(open.map_or(time, |stretch| stretch.closed.unwrap_or(latest).min(latest)))
    }
}
