//! The checks on a turn's whole reply, which outlast its expectations: `text_excludes` and budgets.

use std::time::Duration;

use super::check::{Search, forbidden_text};
use super::reader::{Read, Reader, Reading};
use super::scope::{Claimed, Pending, Scope, Window};
use crate::measure::{Gap, TurnMeasures, millis};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Budget, EventKind, Expectation, Measure, Turn};
use crate::timeline::{Activity, Closing};

/// What follows a turn.
#[derive(Clone, Copy)]
pub(super) enum Sequel {
    /// No send, so an open tool call is waited for.
    Listening,
    /// A send, and its time if that is set and has come. An open tool call does not hold it back.
    Send(Option<Duration>),
}

/// A `text_excludes` that has held so far.
pub(super) struct Watch<'a> {
    pub(super) expectation_index: usize,
    pub(super) search: Search<'a>,
    /// What the expectations above it used, which is not its reply.
    pub(super) claimed: Claimed,
}

impl<'a> Watch<'a> {
    pub(super) fn is_needed_for(expectation: &Expectation) -> bool {
        use EventKind::*;
        expectation.text_excludes.is_some()
            && matches!(expectation.event, Response | LlmResponse | TtsResponse)
    }

    fn fault(
        &self,
        scope: Scope<'_>,
        window: &Window,
        until: Duration,
    ) -> Pending<Option<Failure>> {
        let event = self.search.expectation.event;
        let mut reader = Reader::new(event, window.start, &scope);
        let mut texts = Vec::new();
        let closing = loop {
            match reader.next(Reading { scope, window, claimed: &self.claimed }, until)? {
                Read::Segment(segment) => texts.push(segment.text),
                Read::StretchEnded(_) => {}
                Read::Lapsed(lapse) => break lapse.closing,
            }
        };
        if scope.rules.resolve(event) == EventKind::LlmResponse {
            texts.extend(scope.timeline.unfinished_runs(window.start.at, until));
        }
        let text = texts.join(" ");
        let mut errors = scope.timeline.errors.iter();
        let is_down =
            text.trim().is_empty() && errors.any(|it| (window.start.at..=until).contains(&it.0));
        let broken = closing.filter(|closing| *closing != Closing::HungUp);
        let failure = forbidden_text(&text, scope.rules.is_heard(event), &self.search)
            .or_else(|| broken.map(|closing| self.search.cut_short(&closing)))
            .or_else(|| {
                is_down.then(|| self.search.failure(FailureKind::NoContent, "the reply was empty"))
            });
        Ok(failure.map(|failure| Failure {
            expectation_index: Some(self.expectation_index),
            location: self.search.expectation.location.clone(),
            ..failure
        }))
    }
}

pub(super) struct Afterword<'a> {
    pub(super) turn_index: usize,
    pub(super) turn: &'a Turn,
    pub(super) window: Window,
    /// When the turn's expectations were decided.
    pub(super) decided: Duration,
    pub(super) watches: Vec<Watch<'a>>,
    pub(super) budgets: Vec<&'a Budget>,
}

impl Afterword<'_> {
    /// When the reply was over, and what was wrong with it.
    pub(super) fn poll(
        &self,
        scope: Scope<'_>,
        sequel: Sequel,
    ) -> Pending<(Duration, Vec<Failure>)> {
        let over = self.reply_over(&scope, sequel);
        let (end, until, was_cut) = match sequel {
            // Speech that the next send talked over is still this turn's.
            Sequel::Send(Some(send)) if !over.as_ref().is_ok_and(|&over| over <= send) => {
                (send, scope.end_of_speech_at(send)?, true)
            }
            _ => over.map(|over| (over, over, false))?,
        };
        let mut failures = Vec::new();
        for watch in &self.watches {
            let is_heard = scope.rules.is_heard(watch.search.expectation.event);
            failures.extend(watch.fault(
                scope,
                &self.window,
                if is_heard { until } else { end },
            )?);
        }
        if let Some(sent) = &self.window.sent {
            let measures = TurnMeasures::new(scope.timeline, sent, end);
            // A reply that the next send cut off is owed only if it was late by then.
            let waited = sent.utterance().map(|speech| end.saturating_sub(speech.last_audible));
            let is_late = |budget: &Budget| {
                matches!(budget.measure, Measure::VoiceToVoice | Measure::Answer)
                    && waited > Some(budget.limit)
            };
            let is_owed = |budget| self.expects_reply() && (!was_cut || is_late(budget));
            failures.extend(
                self.budgets
                    .iter()
                    .filter_map(|budget| over_budget(budget, &measures, is_owed(budget))),
            );
        }
        Ok((end, failures))
    }

    fn reply_over(&self, scope: &Scope<'_>, sequel: Sequel) -> Pending<Duration> {
        let budgets =
            self.turn.expect.iter().map(|one| one.within.unwrap_or(scope.rules.default_timeout));
        let deadline = self.window.anchor + budgets.max().unwrap_or(scope.rules.default_timeout);
        let from = self.window.after_caller(self.decided).max(self.reply_begun(scope, deadline)?);
        let settle = scope.rules.settle;
        let last_chance = match sequel {
            Sequel::Send(_) => from,
            Sequel::Listening => {
                let quiet = scope.timeline.activity.calm(Activity::Quiet, from, settle);
                quiet.map_or(deadline, |quiet| deadline.min(quiet - settle)).max(from)
            }
        };
        scope.calm(Activity::Working, last_chance, settle)
    }

    /// A budget needs a reply to measure, even where no expectation has waited for one.
    fn reply_begun(&self, scope: &Scope<'_>, deadline: Duration) -> Pending<Duration> {
        let measured = self.window.sent.as_ref().filter(|_| scope.rules.bot_audio);
        let Some(sent) = measured.filter(|_| !self.budgets.is_empty() && self.expects_reply())
        else {
            return Ok(Duration::ZERO);
        };
        let reply = TurnMeasures::new(scope.timeline, sent, deadline).voice().ok();
        let gone = scope.timeline.bot_gone();
        scope.reach(
            reply.map(|voice| voice.known).into_iter().chain(gone).fold(deadline, Duration::min),
        )
    }

    /// A turn that the bot should let pass, such as a backchannel, has no reply to time.
    fn expects_reply(&self) -> bool {
        use EventKind::*;
        let is_reply = |one: &&Expectation| {
            matches!(
                one.event,
                Response | LlmResponse | TtsResponse | LlmStarted | BotStartedSpeaking
            )
        };
        let absent = self
            .turn
            .expect
            .iter()
            .any(|one| one.absent && (is_reply(&one) || one.event == BotInterrupted));
        !absent || self.turn.expect.iter().filter(is_reply).any(|one| !one.absent)
    }
}

fn over_budget(
    budget: &Budget,
    measures: &TurnMeasures<'_>,
    reply_is_owed: bool,
) -> Option<Failure> {
    let (measure, limit): (Measure, _) = (budget.measure, millis(budget.limit));
    let (reason, heard) = match measures.get(measure).map(millis) {
        Ok(taken) if taken <= limit => return None,
        Ok(taken) => (
            format!("{measure} was {taken}, over its budget of {limit}"),
            Some(format!("{taken} ms")),
        ),
        Err(Gap::NoReply | Gap::NoVoice | Gap::NoAnswer) if !reply_is_owed => return None,
        Err(gap) if gap.is_a_fault() => {
            (format!("{measure} has a budget of {limit}, but {gap}"), None)
        }
        Err(_) => return None,
    };
    Some(Failure {
        expected: Some(format!("at most {limit} ms")),
        heard,
        location: budget.location.clone(),
        ..Failure::new(FailureKind::OverBudget, measure.name(), reason)
    })
}
