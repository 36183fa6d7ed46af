//! What a turn's input is for, and what its checks ask of the caller.

use super::{EventKind, Expectation, Measure, Turn};
use crate::text::{self, Pattern};
use crate::timeline::Intent;

impl Turn {
    /// What the turn's input is for, by its timing and its checks. `measures` are those that have
    /// a budget on it.
    #[doc(hidden)]
    pub fn intent(&self, mut measures: impl Iterator<Item = Measure>) -> Intent {
        if self.send_after.is_none() {
            Intent::Answer
        } else if self.expect.iter().any(Expectation::forbids_stopping)
            && !self.expects(EventKind::BotInterrupted)
        {
            Intent::Backchannel
        } else if self.expects(EventKind::BotInterrupted)
            || measures.any(|it| it == Measure::BargeInStop)
        {
            Intent::Interruption
        } else {
            Intent::Answer
        }
    }

    /// Whether the bot should answer the turn's input: it should, unless the checks say otherwise.
    #[doc(hidden)]
    pub fn is_owed_a_reply(&self) -> bool {
        let forbids_reply = |one: &Expectation| one.absent && one.is_about_a_reply();
        let may_go_unanswered = self.expects(EventKind::BotEnded)
            || self.expects(EventKind::Transfer)
            || self.expect.iter().any(|one| forbids_reply(one) || one.forbids_stopping());
        self.expects_a_reply() || (self.input.is_some() && !may_go_unanswered)
    }

    /// Whether one of the turn's checks waits for a reply.
    #[doc(hidden)]
    pub fn expects_a_reply(&self) -> bool {
        self.expect.iter().any(|one| !one.absent && one.is_about_a_reply())
    }

    /// Whether one of the turn's checks waits for `event`.
    #[doc(hidden)]
    pub fn expects(&self, event: EventKind) -> bool {
        self.expect.iter().any(|one| !one.absent && one.event == event)
    }
}

impl Expectation {
    /// Whether later words or tool calls could break the expectation, once it has held.
    pub(crate) fn is_prohibition(&self) -> bool {
        self.forbids_actions()
            || self.text_excludes.is_some()
            || self.whole_turn_criterion().is_some()
            || self.whole_turn_patterns().next().is_some()
    }

    /// Whether the expectation forbids tool calls or transfers: those that it names, or else all.
    pub(crate) fn forbids_actions(&self) -> bool {
        self.absent && matches!(self.event, EventKind::FunctionCall | EventKind::Transfer)
    }

    /// Whether the expectation forbids the bot to stop talking.
    pub(crate) fn forbids_stopping(&self) -> bool {
        self.absent
            && matches!(self.event, EventKind::BotInterrupted | EventKind::BotStoppedSpeaking)
    }

    /// The criterion on a reply, if more words could break it.
    pub(crate) fn whole_turn_criterion(&self) -> Option<&str> {
        self.eval.as_deref().filter(|eval| self.is_about_words() && !text::is_plain_demand(eval))
    }

    /// The patterns on a reply that more words could break.
    pub(crate) fn whole_turn_patterns(&self) -> impl Iterator<Item = &str> {
        let can_break =
            |pattern: &&str| Pattern::new(pattern).is_ok_and(|it| it.more_text_can_break());
        self.text_matches
            .iter()
            .map(String::as_str)
            .filter(|_| self.is_about_words())
            .filter(can_break)
    }

    /// Whether the expectation has a criterion or a pattern for a reply.
    pub(crate) fn describes_a_reply(&self) -> bool {
        self.is_about_words() && (self.eval.is_some() || !self.text_matches.is_empty())
    }

    pub(crate) fn is_about_words(&self) -> bool {
        matches!(self.event, EventKind::Response | EventKind::LlmResponse | EventKind::TtsResponse)
    }

    pub(crate) fn is_about_sound(&self) -> bool {
        use EventKind::{BotStartedSpeaking, BotStoppedSpeaking, Response};
        matches!(self.event, Response | BotStartedSpeaking | BotStoppedSpeaking)
    }

    fn is_about_a_reply(&self) -> bool {
        self.is_about_words()
            || matches!(self.event, EventKind::LlmStarted | EventKind::BotStartedSpeaking)
    }
}
