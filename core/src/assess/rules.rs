//! The settings, beside its scenario, that a call's verdict depends on.

use std::time::Duration;

use crate::scenario::{EventKind, Modality, Plot, Scenario};
use crate::text::Locale;
use crate::timeline::Words;

/// The settings, beside its scenario, that a call's verdict depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rules {
    /// The deadline of an expectation that names none.
    pub default_timeout: Duration,
    /// How long the bot must be quiet for its reply to be over.
    pub settle: Duration,
    /// Whether the bot speaks its replies.
    pub bot_audio: bool,
    /// Speech is transcribed only for a scenario that checks it.
    pub words: Words,
    /// The language that the bot speaks.
    pub bot_locale: Locale,
    /// The language that the caller speaks.
    pub caller_locale: Locale,
    /// The fix for a bot that hides its tools' names or arguments.
    pub reveals_tools: &'static str,
}

impl Rules {
    pub fn new(scenario: &Scenario, default_timeout: Duration, settle: Duration) -> Self {
        let bot_audio = scenario.judge.modality == Modality::Audio;
        let listens = match &scenario.plot {
            Plot::Script(script) => {
                script.expectations().any(|one| one.event == EventKind::Response)
            }
            Plot::Simulation(_) | Plot::Recording(_) => true,
        };
        let words = if bot_audio && listens { Words::Heard } else { Words::Written };
        let bot_language = scenario.judge.transcription.language.as_deref();
        let bot_locale = Locale::of(bot_language);
        let caller_locale = Locale::of(scenario.user.speech.language.as_deref().or(bot_language));
        let reveals_tools = scenario.wire.capabilities().reveals_tools;
        Self { default_timeout, settle, bot_audio, words, bot_locale, caller_locale, reveals_tools }
    }

    /// The same rules with any voice taken for a reply, unless a check is about the reply's words.
    pub fn untranscribed_if_possible(self, scenario: &Scenario) -> Self {
        let script = match &scenario.plot {
            Plot::Script(script) => script,
            Plot::Recording(_) if !scenario.scores_words() => {
                return Self { words: Words::Written, ..self };
            }
            _ => return self,
        };
        let needs_words =
            script.expectations().filter(|one| one.event == EventKind::Response).any(|one| {
                one.text_contains.is_some()
                    || one.text_excludes.is_some()
                    || one.eval.is_some()
                    || !one.text_matches.is_empty()
            });
        if needs_words { self } else { Self { words: Words::Written, ..self } }
    }

    /// Whether `kind` is met by the bot's speech, as heard.
    pub(super) fn is_heard(&self, kind: EventKind) -> bool {
        kind == EventKind::Response && self.bot_audio
    }

    /// The event that stands for `kind`: a reply that is not spoken is the LLM's text.
    pub(super) fn resolve(&self, kind: EventKind) -> EventKind {
        if kind == EventKind::Response && !self.bot_audio { EventKind::LlmResponse } else { kind }
    }
}
