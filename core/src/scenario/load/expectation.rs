//! Reads an expectation, and refuses each key that would check nothing where it stands.

use super::field::Field;
use super::place::Place;
use super::problem::{quoted, suggest};
use super::reader::Reader;
use crate::scenario::{CheckFrom, EventKind, Expectation, Phrases};
use crate::text::Pattern;

/// The keys that mean something for any event, and for its absence.
const ALWAYS: &[&str] = &["event", "within_ms", "absent"];
/// The keys that say which tool calls an absent `function_call` forbids, and from where.
const FORBIDDEN_CALL: &[&str] = &["name", "args", "calls", "check_from"];
const FORBIDDEN_TRANSFER: &[&str] = &["text_contains", "check_from"];

const METRICS: &[&str] =
    &["ttfb", "ttfa", "ttfat", "processing", "tokens", "stt_usage", "characters"];

/// Whether `key` checks anything on `event`.
fn applies(key: &str, event: EventKind) -> bool {
    use EventKind::*;
    let has_text = matches!(
        event,
        Response
            | LlmResponse
            | TtsResponse
            | UserTranscription
            | UserBackchannel
            | BotBackchannel
            | LlmMarker
            | Expression
            | ServerMessage
            | FlowNode
    );
    match key {
        "text_contains" | "text_excludes" | "text_matches" | "allow_continue" if has_text => true,
        "text_contains" | "text_excludes" | "text_matches" => event == Transfer,
        "allow_continue" => false,
        "eval" => has_text || event == FunctionCall,
        "calls" | "name" | "args" => matches!(event, FunctionCall | FunctionCallStopped),
        "marker" | "marker_first" | "markers" | "text_after" => event == LlmMarker,
        "metric" | "processor" => event == Metrics,
        _ => true,
    }
}

impl Reader<'_> {
    pub(super) fn expectation(&mut self, map: &Field, allow_continue: bool) -> Option<Expectation> {
        let patterns = map.items("text_matches").into_iter();
        let text_matches = patterns.filter_map(|pattern| self.pattern(pattern)).collect();
        let event = map.choice("event")?;
        self.require_event(event, &map.get("event")?.place);
        let absent = map.flag("absent").unwrap_or(false);
        self.refuse_idle_keys(map, event, absent);
        if let Some(metric) = map.get("metric")
            && let Some(name) = metric.as_text().filter(|name| !METRICS.contains(name))
        {
            let message = format!("Pipecat reports no metric {}", quoted(name));
            self.problems.warn(&metric.place, message, suggest(name, METRICS));
        }
        let mut calls: Vec<_> =
            map.items("calls").into_iter().map(|call| self.expected_call(call)).collect();
        if map.has("name") || map.has("args") {
            calls.push(self.expected_call(map));
        }
        let phrases = |key| Phrases::new(map.items(key).into_iter().filter_map(Field::as_text));
        Some(Expectation {
            event,
            within: map.millis("within_ms"),
            text_contains: phrases("text_contains"),
            text_excludes: phrases("text_excludes"),
            text_matches,
            eval: map.text("eval"),
            allow_continue: map.flag("allow_continue").unwrap_or(allow_continue),
            calls,
            marker: map.choice("marker"),
            marker_first: map.flag("marker_first"),
            markers: map.count("markers"),
            text_after: map.flag("text_after"),
            metric: map.text("metric"),
            processor: map.text("processor"),
            absent,
            check_from: map.choice("check_from").unwrap_or(CheckFrom::Previous),
            forbids_from: map.choice("check_from").unwrap_or(CheckFrom::TurnStart),
            location: Some(map.place.location()),
        })
    }

    /// Refuses an event that cannot come in this modality, and warns of one that seldom does.
    pub(super) fn require_event(&mut self, event: EventKind, at: &Place) {
        use EventKind::{BotStartedSpeaking, BotStoppedSpeaking, Expression};
        self.refuse_missing_audio(at, self.speaking.lack_for_event(event));
        if !self.speaking.bot
            && matches!(event, BotStartedSpeaking | BotStoppedSpeaking | Expression)
        {
            let message =
                format!("`{event}` may never come: in text, the bot's replies are not spoken");
            self.problems.warn(at, message, "set `modality: audio` under `judge:`");
        }
    }

    fn refuse_idle_keys(&mut self, map: &Field, event: EventKind, absent: bool) {
        let checks =
            map.fields().filter(|field| !ALWAYS.contains(&field.name) && !field.is_invalid());
        let beside_absent = match event {
            EventKind::FunctionCall => FORBIDDEN_CALL,
            EventKind::Transfer => FORBIDDEN_TRANSFER,
            _ => &[],
        };
        for Field { name, key, .. } in checks {
            let (why, help) = if absent && !beside_absent.contains(name) {
                let help = "`absent` forbids an event, or a `function_call` by `name` and `args`; \
                            to forbid some text, use `text_excludes`";
                ("with `absent: true`".to_owned(), help.to_owned())
            } else if !applies(name, event) {
                let fitting = EventKind::ALL.iter().filter(|&&other| applies(name, other));
                let fitting: Vec<_> = fitting.map(|other| other.name()).collect();
                (format!("on `{event}`"), format!("it applies to: {}", fitting.join(", ")))
            } else if *name == "allow_continue" && !map.has("eval") {
                ("without `eval`".to_owned(), "add `eval:`, or remove it".to_owned())
            } else if matches!(*name, "name" | "args") && map.has("calls") {
                ("beside `calls`".to_owned(), "move it into an item of `calls:`".to_owned())
            } else {
                continue;
            };
            self.problems.error(key, format!("`{name}` checks nothing {why}"), help);
        }
    }

    fn pattern(&mut self, field: &Field) -> Option<String> {
        let pattern = field.as_text()?;
        let known = self.faults.patterns.entry(pattern.to_owned());
        if let Some(fault) = known.or_insert_with(|| Pattern::new(pattern).err()) {
            let help = "use Python's syntax, in single quotes so that backslashes are kept";
            self.problems.error(&field.place, format!("not a valid pattern: {fault}"), help);
        }
        Some(pattern.to_owned())
    }
}
