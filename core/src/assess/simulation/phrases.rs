//! The words that a bot must say in a call, and those that it must not.

use super::judged::JudgedConversation;
use crate::assess::hearing::Hearing;
use crate::conversation::Message;
use crate::outcome::{FailureKind, MetricOutcome};
use crate::scenario::{EventKind, Phrases};
use crate::text;
use crate::timeline::Timeline;

pub(super) fn said(
    conversation: &JudgedConversation<'_>,
    timeline: Option<&Timeline>,
    contains: &Option<Phrases>,
    excludes: &Option<Phrases>,
) -> MetricOutcome {
    let JudgedConversation { messages, transcribed, locale, .. } = *conversation;
    let replies = Vec::from_iter(messages.iter().filter_map(|message| match message {
        Message::Assistant { content } => Some(content.as_str()),
        _ => None,
    }));
    let own_text = timeline.map(own_text).unwrap_or_default();
    let has = |phrase: &&str| {
        replies.iter().any(|reply| match transcribed {
            true => text::contains_spoken(reply, phrase, locale),
            false => text::contains_verbatim(reply, phrase),
        })
    };
    let mentions = |phrase: &&str| {
        replies.iter().chain([&own_text.as_str()]).any(|reply| match transcribed {
            true => text::mentions(reply, phrase, locale),
            false => text::mentions_written(reply, phrase),
        })
    };
    let pieces = Vec::from_iter(timeline.iter().flat_map(|it| &it.speech.pieces));
    let hearing = Hearing::of(&pieces, own_text.clone(), locale);
    let doubt = |phrase: &str| hearing.doubt(phrase).filter(|_| transcribed);
    let [contains, excludes] = [contains, excludes].map(|it| it.iter().flat_map(Phrases::iter));
    let mut lacking = contains.clone().filter(|phrase| !has(phrase) && doubt(phrase).is_none());

    let fault = if replies.is_empty() {
        Some((FailureKind::NoContent, "the bot said nothing".into()))
    } else if let Some(phrase) = excludes.clone().find(mentions) {
        Some((FailureKind::TextPresent, format!("the bot said {phrase:?}")))
    } else if let Some(phrase) = lacking.next() {
        Some((FailureKind::TextMismatch, format!("the bot never said {phrase:?}")))
    } else {
        let look = contains.chain(excludes).find_map(doubt);
        look.map(|look| (FailureKind::UnclearSpeech, hearing.unclear("", look).reason))
    };
    let (failure_kind, reason) = fault.unzip();
    MetricOutcome {
        score: Some(f64::from(failure_kind.is_none())),
        reason: reason.unwrap_or_else(|| "the bot's words were as they must be".into()),
        failure_kind,
        ..MetricOutcome::default()
    }
}

/// What the bot says that it spoke, or else what its LLM wrote.
pub(super) fn own_text(timeline: &Timeline) -> String {
    let text_of = |kind| {
        let events = timeline.events().iter().filter(|event| event.kind == kind);
        Vec::from_iter(events.map(|event| event.text.as_str())).join(" ")
    };
    let spoken = Some(text_of(EventKind::TtsResponse)).filter(|text| !text.is_empty());
    spoken.unwrap_or_else(|| text_of(EventKind::LlmResponse))
}
