//! The checks that later words or tool calls could break. Each covers the whole turn.

use std::time::Duration;

use super::check::Search;
use super::turn_output::TurnOutput;
use super::window::{Claimed, Output};
use crate::assess::scope::{Pending, Scope};
use crate::assess::tools::fits;
use crate::conversation::Message;
use crate::engine::{Question, Subject};
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::EventKind;
use crate::timeline::{Event, Words};

/// An expectation that has held in its place, and the turn's whole output.
pub(super) struct Prohibition<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) search: &'a Search<'a>,
    pub(super) output: TurnOutput<'a>,
}

impl Prohibition<'_> {
    /// How the turn broke the expectation, if it did. `matched` is the text that first met it, and
    /// a further verdict goes into `judgements`. From `handed_over` on, a later turn has a pattern
    /// or a criterion of its own for what the bot says.
    pub(super) fn breach(
        &self,
        matched: &str,
        claimed: &Claimed,
        handed_over: Duration,
        judgements: &mut Vec<Judgement>,
    ) -> Pending<Option<Failure>> {
        let expectation = self.search.expectation;
        if expectation.forbids_calls() {
            return Ok(self.forbidden_call(claimed));
        }
        // The bot's own text can settle it, even where a transcript is missing.
        if let Some(failure) = self.forbidden_in_own_text() {
            let heard = self.output.text(expectation.event).ok();
            return Ok(heard.and_then(|heard| self.forbidden_in(&heard)).or(Some(failure)));
        }
        let text = self.output.text(expectation.event)?;
        if let Some(failure) = self.forbidden_in(&text).or_else(|| self.empty_after_error(&text)) {
            return Ok(Some(failure));
        }
        let mut output = self.output;
        output.until = handed_over;
        let text = output.text(expectation.event)?;
        if text.split_whitespace().eq(matched.split_whitespace()) {
            return Ok(None);
        }
        let mut patterns = expectation.whole_turn_patterns();
        let failure = match (
            patterns.find_map(|it| self.search.unmatched_pattern(it, &text)),
            expectation.whole_turn_criterion(),
        ) {
            (None, Some(criterion)) => {
                let judgement =
                    self.scope.judgement(self.question(criterion, &text, handed_over))?;
                let failure = (!judgement.verdict.passed()).then(|| self.search.rejected(&text));
                *judgements = vec![judgement];
                failure
            }
            (unmatched, _) => unmatched,
        };
        let hint = "more words could break this check, so it covers the whole turn; \
                    `check_from: previous` leaves out what came before the check above was met";
        Ok(failure.map(|failure| failure.with_hint(hint)))
    }

    fn forbidden_in(&self, text: &str) -> Option<Failure> {
        self.search.forbidden_phrase(text, self.scope.rules.is_heard(self.search.expectation.event))
    }

    fn forbidden_in_own_text(&self) -> Option<Failure> {
        let expectation = self.search.expectation;
        if expectation.event != EventKind::Response || expectation.text_excludes.is_none() {
            return None;
        }
        let failure = self.forbidden_in(&self.output.own_text_of_speech())?;
        Some(Failure {
            reason: format!("the bot's own text of its speech, {}", failure.reason),
            ..failure
        })
    }

    /// A bot that is down says nothing forbidden, and has not passed for that.
    fn empty_after_error(&self, text: &str) -> Option<Failure> {
        let is_in_turn =
            |at| self.output.from.at <= at && self.output.next.is_none_or(|next| at < next.start());
        let is_down =
            text.is_empty() && self.scope.timeline.errors.iter().any(|(at, _)| is_in_turn(*at));
        is_down.then(|| self.search.failure(FailureKind::NoContent, "the reply was empty"))
    }

    /// The failure on the first forbidden call that no other check has claimed.
    pub(super) fn forbidden_call(&self, claimed: &Claimed) -> Option<Failure> {
        let calls = self.output.events(EventKind::FunctionCall);
        let unclaimed: Vec<&Event> = calls
            .filter(|(place, _)| !claimed.contains(&Output::Event(*place)))
            .map(|(_, event)| event)
            .collect();
        let calls = || unclaimed.iter().filter_map(|event| event.tool_call());
        let listed = &self.search.expectation.calls;
        if let Some(call) =
            calls().find(|call| listed.is_empty() || listed.iter().any(|it| fits(call, it)))
        {
            let failure = self.search.failure(
                FailureKind::UnexpectedEvent,
                format!("the bot called {call}, which this turn forbids"),
            );
            return Some(Failure { heard: Some(call.to_string()), ..failure });
        }
        calls().any(|call| call.name.is_none()).then(|| {
            let reason =
                "the bot called a tool and did not say which, so it may be a forbidden one";
            self.search
                .failure(FailureKind::Error, reason)
                .with_hint("have the bot report its tool calls in full")
        })
    }

    fn question(&self, criterion: &str, text: &str, until: Duration) -> Question {
        let transcribed = self.scope.rules.is_heard(self.search.expectation.event);
        let words = if transcribed { Words::Heard } else { Words::Written };
        let end = self.output.next.map_or(Duration::MAX, |next| next.at).min(until);
        let mut conversation =
            self.scope.timeline.conversation_before(words, self.output.from.at, end);
        conversation.push(Message::Assistant { content: text.into() });
        let subject = Subject::Reply { allow_continue: false, tool_call_open: false };
        Question { criterion: criterion.into(), subject, conversation, transcribed }
    }
}
