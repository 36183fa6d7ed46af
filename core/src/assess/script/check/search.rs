//! An expectation being looked for, and how that came out.

use std::time::Duration;

use crate::assess::script::reader::{Lapse, TurnView};
use crate::assess::script::window::{Cursor, Output};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::{CheckFrom, EventKind, Expectation, Phrases};
use crate::text::{self, Locale, Pattern};
use crate::timeline::Closing;

/// How an expectation came out in its place in the order.
pub struct Decision {
    /// What met the expectation, in short, or why nothing did.
    pub result: Result<String, Failure>,
    /// Where the next expectation's search begins.
    pub end: Cursor,
    /// When the result was certain, had no engine needed time.
    pub known: Duration,
    pub claims: Vec<Output>,
    pub judgements: Vec<Judgement>,
}

impl Decision {
    pub fn at(at: Duration, view: &TurnView<'_>, result: Result<String, Failure>) -> Self {
        let end = Cursor::at(view.scope.timeline, at);
        Self { result, end, known: at, claims: Vec::new(), judgements: Vec::new() }
    }
}

/// An expectation, and the part of the timeline in which it is looked for.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub expectation: &'a Expectation,
    /// The event that results name.
    pub event: EventKind,
    pub from: Cursor,
    pub within: Duration,
    pub deadline: Duration,
    /// Whether the event's text is a recognizer's, and so is compared by value.
    pub is_recognized: bool,
    /// The language of whoever speaks in the event.
    pub locale: Locale,
}

impl<'a> Search<'a> {
    pub fn new(expectation: &'a Expectation, previous: Cursor, view: &TurnView<'_>) -> Self {
        let from = match expectation.check_from {
            CheckFrom::Previous => previous,
            CheckFrom::TurnStart => view.window.start,
        };
        let within = expectation.within.unwrap_or(view.scope.rules.default_timeout);
        let event = view.scope.rules.resolve(expectation.event);
        let (rules, deadline) = (view.scope.rules, view.window.anchor + within);
        let (is_recognized, locale) = if event == EventKind::UserTranscription {
            // Keys and typed words come back as they were sent.
            let is_spoken = view.window.sent.as_ref().is_none_or(|it| it.utterance().is_some());
            (is_spoken, rules.caller_locale)
        } else {
            (rules.is_heard(event), rules.bot_locale)
        };
        Self { expectation, event, from, within, deadline, is_recognized, locale }
    }

    /// The rule of `text_contains`.
    pub fn holds(&self, text: &str, phrase: &str) -> bool {
        if self.is_recognized {
            text::contains_spoken(text, phrase, self.locale)
        } else {
            text::contains_verbatim(text, phrase)
        }
    }

    pub fn failure(&self, kind: FailureKind, reason: impl Into<String>) -> Failure {
        Failure::new(kind, self.event.name(), reason)
    }

    /// The failure of a search that the bot's going has ended.
    pub fn cut_short(&self, closing: &Closing) -> Failure {
        let reason = format!("{closing} before '{}' was decided", self.expectation.event);
        self.failure(FailureKind::of_closing(closing), reason)
    }

    /// The failure of a search that has lapsed, with `otherwise` for one that ran out of time.
    pub fn lapsed(
        &self,
        lapse: &Lapse,
        view: &TurnView<'_>,
        otherwise: impl FnOnce() -> Failure,
    ) -> Failure {
        match &lapse.closing {
            Some(closing) => self.cut_short(closing),
            None => self.hidden_by_pause(lapse.at, view).unwrap_or_else(otherwise),
        }
    }

    /// The failure of a search that ended at `time` while voxcheck stood still. What came just
    /// before that time is then stamped after it.
    pub fn hidden_by_pause(&self, time: Duration, view: &TurnView<'_>) -> Option<Failure> {
        let pause = millis(view.scope.timeline.pauses.longest(time, time)?);
        let reason = format!(
            "voxcheck was paused for {pause} ms, and cannot tell whether '{}' came within {} ms",
            self.expectation.event,
            self.within.as_millis()
        );
        Some(self.failure(FailureKind::Error, reason))
    }

    /// The failure of `text_excludes` on `text`. Speech is given no benefit of the doubt.
    pub fn forbidden_phrase(&self, text: &str, is_speech: bool) -> Option<Failure> {
        let holds = |text, phrase| match is_speech || self.is_recognized {
            true => text::mentions(text, phrase, self.locale),
            false => text::mentions_written(text, phrase),
        };
        let mut phrases = self.expectation.text_excludes.iter().flat_map(Phrases::iter);
        let (phrase, text) = (phrases.find(|phrase| holds(text, phrase))?, text.trim());
        Some(Failure {
            expected: Some(format!("no {phrase:?}")),
            heard: Some(text.into()),
            ..self.failure(FailureKind::TextPresent, format!("{text:?} contains {phrase:?}"))
        })
    }

    /// The failure of `pattern` on `text`.
    pub fn unmatched_pattern(&self, pattern: &str, text: &str) -> Option<Failure> {
        let failure = match Pattern::new(pattern).and_then(|compiled| compiled.is_match(text)) {
            Ok(true) => return None,
            Ok(false) => self.failure(
                FailureKind::TextUnmatched,
                format!("{:?} does not match {pattern:?}", text.trim()),
            ),
            Err(why) => self.failure(
                FailureKind::Error,
                format!("the pattern {pattern:?} could not be tried: {why}"),
            ),
        };
        Some(Failure { expected: Some(pattern.into()), heard: Some(text.trim().into()), ..failure })
    }

    /// The failure of `eval` on `judged`, which is a reply or a tool call.
    pub fn rejected(&self, judged: &str) -> Failure {
        let criterion = self.expectation.eval.clone().unwrap_or_default();
        let shown = if self.event == EventKind::FunctionCall {
            judged.into()
        } else {
            format!("{judged:?}")
        };
        let reason = format!("the judge said no to {shown} on {criterion:?}");
        Failure {
            expected: Some(criterion),
            heard: Some(judged.into()),
            ..self.failure(FailureKind::JudgeNo, reason)
        }
    }
}
