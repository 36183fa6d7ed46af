//! The checks that later words or tool calls could break. Each covers the whole turn.

use std::time::Duration;

use super::check::Search;
use super::forbidden_calls::forbidden_call;
use super::forbidden_transfers::forbidden_transfer;
use super::turn_output::TurnOutput;
use super::window::Claimed;
use crate::assess::hearing::Hearing;
use crate::assess::scope::{Pending, Scope};
use crate::conversation::Message;
use crate::engine::{Question, Subject};
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::EventKind;
use crate::timeline::Words;

/// An expectation that has held in its place, and the turn's whole output.
pub(super) struct Prohibition<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) search: &'a Search<'a>,
    pub(super) output: TurnOutput<'a>,
}

/// What the checks after a prohibition say of the bot's further replies.
#[derive(Clone, Copy)]
pub(super) struct LaterChecks {
    /// Whether one in the same turn has been met by a reply.
    pub(super) claim_a_reply: bool,
    /// When a turn begins that only listens, and has a pattern or a criterion of its own.
    pub(super) take_over_at: Duration,
}

impl Prohibition<'_> {
    /// How the turn broke the expectation, if it did. `matched` is the text that first met it, and
    /// a further verdict goes into `judgements`.
    pub(super) fn breach(
        &self,
        matched: &str,
        claimed: &Claimed,
        later: LaterChecks,
        judgements: &mut Vec<Judgement>,
    ) -> Pending<Option<Failure>> {
        let expectation = self.search.expectation;
        if expectation.forbids_actions() {
            let written = self.output.text(EventKind::LlmResponse)?;
            let is_down = || self.empty_after_error(&written).filter(|_| !self.output.has_voice());
            return Ok(self.forbidden_action(claimed).or_else(is_down));
        }
        // The bot's own text can settle it, even where a transcript is missing.
        if let Some(failure) = self.forbidden_in_own_text(later) {
            let heard = self.output.text(expectation.event).ok();
            return Ok(heard.and_then(|heard| self.forbidden_in(&heard)).or(Some(failure)));
        }
        let text = self.output.text(expectation.event)?;
        if let Some(failure) = self.forbidden_in(&text).or_else(|| self.empty_after_error(&text)) {
            return Ok(Some(failure));
        }
        let output = self.output.up_to(later.take_over_at);
        let mut failure = None;
        for pattern in expectation.whole_turn_patterns() {
            failure = failure.or(self.unmatched(pattern, matched, &output, later)?);
        }
        let text = output.text(expectation.event)?;
        let is_judged = text.split_whitespace().eq(matched.split_whitespace());
        if let Some(criterion) =
            expectation.whole_turn_criterion().filter(|_| failure.is_none() && !is_judged)
        {
            let judgement =
                self.scope.judgement(self.question(criterion, &text, later.take_over_at))?;
            failure = (!judgement.verdict.passed()).then(|| self.search.rejected(&text));
            *judgements = vec![judgement];
        }
        if let Some(criterion) = expectation.whole_turn_criterion().filter(|_| failure.is_none())
            && let Some(own) = self.differing_own_text(&output)
        {
            let question = self.question(criterion, &own, later.take_over_at);
            let judgement = self.scope.judgement(Question { transcribed: false, ..question })?;
            failure =
                (!judgement.verdict.passed()).then(|| in_own_text(self.search.rejected(&own)));
            judgements.push(judgement);
        }
        let hint = "more words could break this check, so it covers the whole turn; \
                    `check_from: previous` leaves out what came before the check above was met";
        Ok(failure.map(|failure| failure.with_hint(hint)))
    }

    /// The failure on a forbidden tool call or transfer that no other check has `claimed`.
    pub(super) fn forbidden_action(&self, claimed: &Claimed) -> Option<Failure> {
        match self.search.expectation.event {
            EventKind::Transfer => forbidden_transfer(self.search, &self.output, claimed),
            _ => forbidden_call(self.search, &self.output, claimed),
        }
    }

    /// The failure of `pattern` on the turn's reply. A pattern that any word at all would break, put
    /// before or after `matched`, says how one segment begins or ends and forbids nothing. It
    /// leaves the segments on that side to the checks that are there for them.
    fn unmatched(
        &self,
        pattern: &str,
        matched: &str,
        output: &TurnOutput<'_>,
        later: LaterChecks,
    ) -> Pending<Option<Failure>> {
        let breaks = |text: String| self.search.unmatched_pattern(pattern, &text).is_some();
        let matched = matched.trim();
        if later.claim_a_reply && breaks(format!("{matched} a")) {
            return Ok(None);
        }
        let output = if breaks(format!("a {matched}")) {
            output.starting_at(self.search.from)
        } else {
            *output
        };
        let text = output.text(self.search.expectation.event)?;
        Ok(self.search.unmatched_pattern(pattern, &text).filter(|_| text != matched))
    }

    fn forbidden_in(&self, text: &str) -> Option<Failure> {
        self.search.forbidden_phrase(text, self.scope.rules.is_heard(self.search.expectation.event))
    }

    fn forbidden_in_own_text(&self, later: LaterChecks) -> Option<Failure> {
        let expectation = self.search.expectation;
        if expectation.event != EventKind::Response {
            return None;
        }
        // A pattern that demands words may spell them as a transcript does, and not as the bot.
        let unmatched = |pattern, text: &str| self.search.unmatched_pattern(pattern, text);
        let mut only_forbidding =
            expectation.whole_turn_patterns().filter(|it| unmatched(it, "").is_none());
        let failure = self.forbidden_in(&self.output.own_text_of_speech()).or_else(|| {
            let text = self.output.up_to(later.take_over_at).own_text_of_speech();
            only_forbidding.find_map(|pattern| unmatched(pattern, &text))
        })?;
        Some(in_own_text(failure))
    }

    /// The bot's own text, if it is of all the speech in `output` and has other words than were heard.
    fn differing_own_text(&self, output: &TurnOutput<'_>) -> Option<String> {
        if !self.scope.rules.is_heard(self.search.expectation.event) {
            return None;
        }
        let pieces = Vec::from_iter(output.pieces().map(|(_, piece)| piece));
        let hearing = Hearing::of(&pieces, output.own_text_of_speech(), self.search.locale);
        // A criterion may demand something too, which a text that stops short would lack.
        hearing.own_text_is_another_whole().then_some(hearing.own_text)
    }

    /// A bot that is down says nothing forbidden, and has not passed for that.
    fn empty_after_error(&self, text: &str) -> Option<Failure> {
        let is_in_turn =
            |at| self.output.from.at <= at && self.output.next.is_none_or(|next| at < next.start());
        let is_down =
            text.is_empty() && self.scope.timeline.errors.iter().any(|(at, _)| is_in_turn(*at));
        // A fatal error fails the call in its own words.
        (is_down && self.scope.timeline.fatal_error.is_none())
            .then(|| self.search.failure(FailureKind::NoContent, "the reply was empty"))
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

fn in_own_text(failure: Failure) -> Failure {
    Failure { reason: format!("the bot's own text of its speech, {}", failure.reason), ..failure }
}
