//! How long a turn must be watched once its expectations have been met.

use std::time::Duration;

use super::exchange::Exchange;
use super::matched_turn::MatchedTurn;
use crate::assess::scope::{Pending, Scope};
use crate::scenario::{Input, Measure};
use crate::timeline::LAST_WORD_WAIT;

/// How long a bot has to begin a reply that nothing checks, since it may rightly give none.
const WAIT_FOR_UNCHECKED_REPLY: Duration = Duration::from_secs(10);

impl Exchange<'_> {
    /// When the bot has had the time to break each prohibition, and to give each reply that a
    /// budget needs. With `hears_any_reply`, a turn that has no check gets its reply too.
    pub fn watched(&self, scope: &Scope<'_>, hears_any_reply: bool) -> Pending<Duration> {
        let mut end = self.handover().finished;
        if !self.begun.iter().any(|turn| turn.has_forbidden_action(*scope, &self.claimed)) {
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
        let over = |from, quiet| timeline.own_reply_over(self.window.start.at, from, quiet);
        let limits = self.turn.expect.iter().map(|one| one.within.unwrap_or(rules.default_timeout));
        // A budget needs a reply, however soon the turn's other events are due.
        let needs_reply = !self.budgets.is_empty() && !self.turn.expects_a_reply();
        let limits = limits.chain(needs_reply.then_some(rules.default_timeout));
        let deadline = self.window.anchor + limits.max().unwrap_or(rules.default_timeout);
        // A short `within_ms` says how soon the reply must come, and not that its rest is free.
        let latest = match over(deadline, Duration::ZERO) {
            Some(time) if time == deadline => deadline,
            _ => {
                over(deadline, rules.settle).unwrap_or(Duration::MAX).min(deadline + LAST_WORD_WAIT)
            }
        };
        let last_match = self.settled.map_or(self.window.anchor, |handover| handover.last_match);
        let from = self.window.after_caller(last_match);
        let over = self.answered(scope).and_then(|at| over(at.max(from), quiet));
        scope.reach(over.into_iter().chain(timeline.bot_gone()).fold(latest, Duration::min))
    }

    /// From when on no reply is owed any more, if that time is known.
    fn answered(&self, scope: &Scope<'_>) -> Option<Duration> {
        let is_awaited = !self.turn.expects_a_reply() || !self.budgets.is_empty();
        let owed = self.window.sent.as_ref().filter(|_| is_awaited && self.turn.is_owed_a_reply());
        let Some(sent) = owed else { return Some(Duration::ZERO) };
        let patience = match self.turn.input {
            // A key may be one of several that the bot collects in silence.
            Some(Input::Dtmf(_)) => Some(LAST_WORD_WAIT),
            _ => (self.turn.expect.is_empty() && self.budgets.is_empty())
                .then_some(WAIT_FOR_UNCHECKED_REPLY),
        };
        let answered = scope.timeline.answered_at(sent, scope.rules.bot_audio);
        answered.into_iter().chain(patience.map(|patience| sent.end() + patience)).min()
    }
}
