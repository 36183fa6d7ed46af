//! Keeps secrets out of all that is saved of a call, once it has been checked.
//!
//! A secret may be spread over tokens, pieces and turns, each of which is later quoted alone. So
//! each side's words are searched as one text, and every part of a find is then masked wherever it
//! stands. Of the audio, only speech that is known to be free of them is kept.

mod rules;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use rules::Rule;

use crate::audio::{Pcm, Side};
use crate::text::Locale;
use crate::timeline::{Entry, EventKind, Happening, Report, Timeline};

type Span = Range<Duration>;

/// One for each byte, so that a place in a text stays what it was.
const MASK: &str = "*";
/// A shorter part of a secret would be found in every text, and tells nothing.
const SHORTEST_PART: usize = 3;
/// Soft consonants lie outside a piece, and an echo comes later still.
const AROUND_SPEECH: Duration = Duration::from_millis(150);
const AROUND_SECRET: Duration = Duration::from_millis(500);
/// The keys under which a number is the bot's or the user's, and no figure of voxcheck's.
const DATA_KEYS: [&str; 5] = ["args", "arguments", "context", "data", "fields"];

/// What to keep out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redaction(pub Vec<Rule>);

impl Redaction {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For what is passed on before the call is over, and may hold any part of a secret.
    pub fn in_passing(&self, locale: Locale) -> Redactor {
        Redactor { is_in_passing: true, ..self.knowing_nothing(locale) }
    }

    /// For all that is saved of the call in `timeline`.
    pub fn of_call(&self, timeline: &Timeline, locale: Locale) -> Redactor {
        let mut redactor = self.knowing_nothing(locale);
        let events = |kind| timeline.events().iter().filter(move |event| event.kind == kind);
        redactor.learn(events(EventKind::UserTranscription).map(|event| event.text.as_str()));

        let sends = Vec::from_iter(timeline.sends.iter().filter(|sent| sent.text().is_some()));
        let told = redactor.learn(sends.iter().filter_map(|sent| sent.text()));
        for (sent, has_secret) in sends.iter().zip(told) {
            redactor.sort(Side::Caller, sent.start()..sent.end(), has_secret);
        }

        // Whisper may mishear a secret that the bot's own text has.
        let mut written = Vec::new();
        let runs = timeline.llm_runs(Duration::ZERO, Duration::MAX);
        let told = redactor.learn(runs.iter().map(|run| run.text.as_str()));
        written.extend(runs.iter().zip(told).filter(|it| it.1).map(|(run, _)| run.began));
        let told = redactor.learn(events(EventKind::TtsResponse).map(|event| event.text.as_str()));
        written
            .extend(events(EventKind::TtsResponse).zip(told).filter(|it| it.1).map(|it| it.0.at));
        let turn_of = |time| timeline.sent_by(time).map(|sent| sent.turn);
        let written = BTreeSet::from_iter(written.into_iter().map(turn_of));

        let pieces = &timeline.speech.pieces;
        redactor.learn(pieces.iter().map(|piece| piece.text.as_deref().unwrap_or_default()));
        let told = redactor.learn(pieces.iter().map(|piece| piece.words().unwrap_or_default()));
        for stretch in &timeline.speech.stretches {
            let is_written = written.contains(&turn_of(stretch.onset));
            for (piece, &is_told) in
                pieces.iter().zip(&told).take(stretch.pieces.end).skip(stretch.pieces.start)
            {
                let Some(text) = piece.words() else { continue };
                if is_written {
                    let numbers = rules::numbers(text, locale).into_iter();
                    numbers.for_each(|(span, _)| redactor.remember(&text[span]));
                }
                redactor.sort(Side::Bot, piece.onset..piece.end, is_told || is_written);
            }
        }
        redactor
    }

    fn knowing_nothing(&self, locale: Locale) -> Redactor {
        let (parts, clean, secret) = Default::default();
        Redactor { rules: self.0.clone(), locale, is_in_passing: false, parts, clean, secret }
    }
}

/// Masks one call's secrets.
pub struct Redactor {
    rules: Vec<Rule>,
    locale: Locale,
    is_in_passing: bool,
    /// Each part of a secret that was said apart from the rest.
    parts: BTreeSet<String>,
    /// Each side's speech that has none, and the speech of either that has.
    clean: [Vec<Span>; 2],
    secret: Vec<Span>,
}

impl Redactor {
    /// Whether the call held any secret.
    pub fn has_found_any(&self) -> bool {
        !self.parts.is_empty() || !self.secret.is_empty()
    }

    pub fn text(&self, text: &str) -> String {
        let mut masked = text.to_owned();
        let known = self.parts.iter().flat_map(|part| text.match_indices(part.as_str()));
        for span in self.find(text).into_iter().chain(known.map(|(at, it)| at..at + it.len())) {
            masked.replace_range(span.clone(), &MASK.repeat(span.len()));
        }
        masked
    }

    /// `value` with each of its texts masked. An error means that a pattern hides a word of
    /// voxcheck's own, such as an event's name.
    pub fn value<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<T, String> {
        let masked = serde_json::to_value(value).and_then(|mut json| {
            self.mask(&mut json, false);
            serde_json::from_value(json)
        });
        masked.map_err(|_| "a pattern of --redact hides voxcheck's own words; narrow it".into())
    }

    /// Masks a timeline's entries. Tokens are masked by their place in their run.
    pub fn entries(&self, entries: &mut [Entry]) -> Result<(), String> {
        let begins_run = |entry: &Entry| {
            matches!(entry.what, Happening::Bot(Report::Event { kind: EventKind::LlmStarted, .. }))
        };
        for run in entries.chunk_by_mut(|_, next| !begins_run(next)) {
            let mut tokens =
                Vec::from_iter(run.iter_mut().filter_map(|entry| match &mut entry.what {
                    Happening::Bot(Report::LlmText(token)) => Some(token),
                    _ => None,
                }));
            let mut masked = self.text(&String::from_iter(tokens.iter().map(|it| it.as_str())));
            tokens
                .iter_mut()
                .rev()
                .for_each(|token| **token = masked.split_off(masked.len() - token.len()));
        }
        let has_text = |it: &&mut Entry| {
            !matches!(
                it.what,
                Happening::MicFrame { .. } | Happening::BotAudio { .. } | Happening::Sound(_)
            )
        };
        entries.iter_mut().filter(has_text).try_for_each(|entry| {
            *entry = self.value(entry)?;
            Ok(())
        })
    }

    /// Silences what may not be kept of `audio`, which is of `side` and begins at `at`.
    pub fn audio(&self, side: Side, at: Duration, audio: &mut Pcm) {
        let (whole, rate) = (std::mem::take(&mut audio.samples), audio.rate);
        let place = |time: Duration| rate.samples_in(time.saturating_sub(at)).min(whole.len());
        audio.samples.resize(whole.len(), 0);
        for span in self.clean[side as usize].iter().map(|it| place(it.start)..place(it.end)) {
            audio.samples[span.clone()].copy_from_slice(&whole[span]);
        }
        self.secret.iter().for_each(|it| audio.samples[place(it.start)..place(it.end)].fill(0));
    }

    fn find(&self, text: &str) -> Vec<Range<usize>> {
        self.rules
            .iter()
            .flat_map(|rule| rule.find(text, self.locale, self.is_in_passing))
            .collect()
    }

    /// Searches `texts` as one, and tells which of them hold part of a secret.
    fn learn<'a>(&mut self, texts: impl Iterator<Item = &'a str>) -> Vec<bool> {
        let texts = Vec::from_iter(texts);
        let (found, mut start) = (self.find(&texts.join(" ")), 0);
        let told = texts.iter().map(|text| {
            let place = |at: usize| at.saturating_sub(start).min(text.len());
            let parts = found.iter().map(|it| &text[place(it.start)..place(it.end)]);
            let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
            parts.iter().for_each(|part| self.remember(part));
            start += text.len() + 1;
            !parts.is_empty()
        });
        told.collect()
    }

    fn remember(&mut self, part: &str) {
        let part = part.trim_matches(|it: char| !it.is_alphanumeric());
        self.parts.extend((part.len() >= SHORTEST_PART).then(|| part.to_owned()));
    }

    fn sort(&mut self, side: Side, speech: Span, has_secret: bool) {
        let (spans, around) = match has_secret {
            true => (&mut self.secret, AROUND_SECRET),
            false => (&mut self.clean[side as usize], AROUND_SPEECH),
        };
        spans.push(speech.start.saturating_sub(around)..speech.end + around);
    }

    fn mask(&self, json: &mut Value, is_data: bool) {
        match json {
            Value::String(text) => *text = self.text(text),
            Value::Number(number) if is_data => {
                let digits = number.to_string();
                let masked = self.text(&digits);
                if !number.is_f64() && masked != digits {
                    *json = masked.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.mask(item, is_data)),
            Value::Object(keys) => keys.iter_mut().for_each(|(key, value)| {
                // A digest of ours has digits by chance.
                if is_data || !key.ends_with("fingerprint") {
                    self.mask(value, is_data || DATA_KEYS.contains(&key.as_str()));
                }
            }),
            _ => {}
        }
    }
}
