//! How long a turn must be watched once its expectations have been met.

use std::time::Duration;

use super::exchange::Exchange;
use super::matched_turn::MatchedTurn;
use crate::assess::scope::{Pending, Scope};
use crate::scenario::{Input, Measure};
use crate::timeline::{Activity, LAST_WORD_WAIT};

impl Exchange<'_> {
    /// When the bot has had the time to break each prohibition, and to give each reply that a
    /// budget needs. With `hears_any_reply`, a turn that has no check gets its reply too.
    pub fn watched(&self, scope: &Scope<'_>, hears_any_reply: bool) -> Pending<Duration> {
        let mut end = self.handover().finished;
        if !self.begun.iter().any(|turn| turn.has_forbidden_call(*scope, &self.claimed)) {
            for turn in &self.begun {
                end = end.max(turn.watched(scope, hears_any_reply)?);
            }
        }
        scope.reach(end)
    }
}

impl MatchedTurn<'_> {
    fn watched(&self, scope: &Scope<'_>, hears_any_reply: bool) -> Pending<Duration> {
        // The other measures are fixed by the reply's start.
        let can_grow = |measure| matches!(measure, Measure::Stall | Measure::Answer);
        if self.has_prohibition || self.budgets.iter().any(|budget| can_grow(budget.measure)) {
            self.reply_over(scope, LAST_WORD_WAIT)
        } else if !self.budgets.is_empty()
            || (hears_any_reply && self.turn.expect.is_empty() && self.window.sent.is_some())
        {
            let over = self.reply_over(scope, Duration::ZERO)?;
            scope.silence(over, scope.rules.settle)
        } else {
            Ok(Duration::ZERO)
        }
    }

    /// When the reply, open tool calls included, has been over for `quiet`; or the turn's deadline.
    pub(super) fn reply_over(&self, scope: &Scope<'_>, quiet: Duration) -> Pending<Duration> {
        let Scope { timeline, rules, .. } = *scope;
        let limits = self.turn.expect.iter().map(|one| one.within.unwrap_or(rules.default_timeout));
        let deadline = self.window.anchor + limits.max().unwrap_or(rules.default_timeout);
        let last_match = self.settled.map_or(self.window.anchor, |handover| handover.last_match);
        let from = self.window.after_caller(last_match);
        let answered = match self.window.sent.as_ref().filter(|_| self.turn.is_owed_a_reply()) {
            // A key may be one of several that the bot collects in silence.
            Some(sent) if matches!(self.turn.input, Some(Input::Dtmf(_))) => {
                let given_up = sent.end() + LAST_WORD_WAIT;
                Some(
                    timeline
                        .answered_at(sent, rules.bot_audio)
                        .map_or(given_up, |at| at.min(given_up)),
                )
            }
            Some(sent) if !self.turn.expects_a_reply() || !self.budgets.is_empty() => {
                timeline.answered_at(sent, rules.bot_audio)
            }
            _ => Some(from),
        };
        let over =
            answered.and_then(|at| timeline.reply_over(at.max(from), Activity::Quiet, quiet));
        scope.reach(over.into_iter().chain(timeline.bot_gone()).fold(deadline, Duration::min))
    }
}
