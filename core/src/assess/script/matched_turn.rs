//! A scripted turn that has begun, and its expectations as far as they are decided.

use std::time::Duration;

use super::check::{Decision, Search};
use super::prohibition::Prohibition;
use super::turn_output::TurnOutput;
use super::window::{Claimed, Handover, Window};
use crate::assess::scope::{Pending, Scope};
use crate::measure::TurnMeasures;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Budget, CheckFrom, Intent, Turn};

pub(super) struct MatchedTurn<'a> {
    pub(super) index: usize,
    pub(super) turn: &'a Turn,
    pub(super) window: Window,
    pub(super) budgets: Vec<&'a Budget>,
    pub(super) intent: Intent,
    /// Whether any of the turn's expectations is a prohibition.
    pub(super) has_prohibition: bool,
    pub(super) decisions: Vec<(Search<'a>, Decision)>,
    /// A failure of the turn's own, such as a barge-in that overlapped no sound.
    pub(super) fault: Option<Failure>,
    /// Where the turn left off, once it is settled.
    pub(super) settled: Option<Handover>,
}

impl MatchedTurn<'_> {
    /// After an event that never came, the expectations below it would only fail in its wake.
    pub(super) fn is_cut_short(&self) -> bool {
        use FailureKind::{BotEnded, ProtocolError, Timeout};
        let last = self.decisions.last().and_then(|(_, decision)| decision.result.as_ref().err());
        self.fault.is_some()
            || last
                .is_some_and(|failure| matches!(failure.kind, Timeout | BotEnded | ProtocolError))
    }

    /// The failure of speech that was meant to overlap the bot's and did not. Typing needs none.
    pub(super) fn missed_the_bots_speech(&self, scope: &Scope<'_>) -> Pending<Option<Failure>> {
        let meant = match self.intent {
            Intent::Interruption => "interrupt the bot",
            Intent::Backchannel => "overlap the bot's",
            _ => return Ok(None),
        };
        let Some(sent) = self.window.sent.as_ref().filter(|_| scope.rules.bot_audio) else {
            return Ok(None);
        };
        let Some(speech) = sent.utterance() else { return Ok(None) };
        scope.reach(speech.first_audible)?;
        if TurnMeasures::new(scope.timeline, sent, scope.now).talked_over().is_some() {
            return Ok(None);
        }
        scope.end_of_speech_at(speech.first_audible)?;
        let reason =
            format!("the caller's speech was meant to {meant}, but began while it made no sound");
        let hint = "time it from bot_started_speaking, with a delay_ms that falls inside the reply";
        Ok(Some(Failure::new(FailureKind::NotExercised, "send_after", reason).with_hint(hint)))
    }

    /// The end of the time that an `absent` tool call's or transfer's own `within_ms` asks for.
    pub(super) fn actions_watched_until(&self, scope: &Scope<'_>) -> Duration {
        let searches = self.decisions.iter().map(|(search, _)| search);
        let timed = searches.filter(|search| {
            search.expectation.forbids_actions() && search.expectation.within.is_some()
        });
        let gone = scope.timeline.closed.as_ref().map_or(Duration::MAX, |(at, _)| *at);
        timed.map(|search| search.deadline.min(gone)).max().unwrap_or_default()
    }

    /// Whether the bot has made a forbidden call or transfer that is not among those `claimed`.
    pub(super) fn has_forbidden_action(&self, scope: Scope<'_>, claimed: &Claimed) -> bool {
        let mut forbidding =
            self.decisions.iter().filter(|(search, _)| search.expectation.forbids_actions());
        forbidding.any(|(search, decision)| {
            self.prohibition(scope, search, decision).forbidden_action(claimed).is_some()
        })
    }

    pub(super) fn prohibition<'s>(
        &'s self,
        scope: Scope<'s>,
        search: &'s Search<'s>,
        decision: &'s Decision,
    ) -> Prohibition<'s> {
        let from = match search.expectation.forbids_from {
            CheckFrom::Previous => search.from,
            CheckFrom::TurnStart => self.window.start,
        };
        let output = TurnOutput::new(scope, self.index, &self.window, from, &decision.claims);
        Prohibition { scope, search, output }
    }

    /// Says in `failure` where it belongs: to this turn, and to the expectation at `place`.
    pub(super) fn place(&self, failure: Failure, place: Option<usize>) -> Failure {
        let expectation = place.map(|place| &self.turn.expect[place]);
        let written = expectation.and_then(|one| one.location.clone());
        let location = written.or(failure.location).or_else(|| self.turn.location.clone());
        Failure { turn_index: Some(self.index), expectation_index: place, location, ..failure }
    }
}
