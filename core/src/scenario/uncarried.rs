//! What a scenario needs of its wire, and what of that the wire cannot carry.

use super::{
    EventKind, Feature, Input, Location, Measure, Modality, Plot, Quantity, Scenario, Scoring,
    SessionSettings, Turn, WireKind,
};
use crate::audio::SampleRate;

/// A part of a scenario that its wire cannot carry.
pub(super) struct Uncarried<'a> {
    pub(super) location: Option<&'a Location>,
    pub(super) message: String,
    pub(super) fix: String,
}

impl Scenario {
    /// The rate of the caller's speech.
    #[doc(hidden)]
    pub fn speech_rate(&self) -> SampleRate {
        self.wire.capabilities().line_rate.unwrap_or(self.user.speech.sample_rate)
    }

    /// The microphone's rate, if the call has one.
    #[doc(hidden)]
    pub fn mic_rate(&self) -> Option<SampleRate> {
        let is_always_on = self.wire.capabilities().has_open_mic;
        (is_always_on || self.user.modality == Modality::Audio).then(|| self.speech_rate())
    }

    /// Whether the caller waits for the bot to speak first.
    #[doc(hidden)]
    pub fn awaits_greeting(&self) -> bool {
        let Plot::Script(script) = &self.plot else { return true };
        script.turns.first().is_some_and(|turn| {
            turn.input.is_none() || turn.send_after.as_ref().is_some_and(|it| it.event.is_some())
        })
    }

    /// The client's half of the bot, if its wire has one.
    #[doc(hidden)]
    pub fn session_in_use(&self) -> Option<&SessionSettings> {
        self.wire.capabilities().has(Feature::Session).then_some(&self.session)
    }

    /// Whether a check or a cue names `event`.
    #[doc(hidden)]
    pub fn names(&self, event: EventKind) -> bool {
        let Plot::Script(script) = &self.plot else { return false };
        let cues = script.turns.iter().filter_map(|turn| turn.send_after.as_ref()?.event);
        script.expectations().map(|one| one.event).chain(cues).any(|named| named == event)
    }

    pub(super) fn likeliest_wire(&self) -> WireKind {
        let Plot::Script(script) = &self.plot else { return WireKind::default() };
        let has_all = |wire: &WireKind| {
            let carried = wire.capabilities().events;
            script.expectations().all(|one| carried.contains(&one.event))
        };
        WireKind::ALL.iter().copied().find(has_all).unwrap_or_default()
    }

    /// Each check and input that needs more than its wire carries.
    pub(super) fn uncarried(&self) -> Vec<Uncarried<'_>> {
        let mut audit = Audit { wire: self.wire, replies: self.judge.modality, found: Vec::new() };
        let whole = self.location.as_ref();
        if self.judge.modality == Modality::Text {
            audit.feature(
                whole,
                Feature::Text,
                "replies in text",
                "set `modality: audio` under `judge:`",
            );
        }
        if !self.context.is_empty() {
            audit.feature(
                whole,
                Feature::Context,
                "`context`",
                "remove it, and reach that point by turns",
            );
        }
        let mut budgets = Vec::from_iter(&self.budgets);
        let has_words = match &self.plot {
            Plot::Script(script) => {
                script.turns.iter().for_each(|turn| audit.turn(turn));
                budgets.extend(script.turns.iter().flat_map(|turn| &turn.budgets));
                script.turns.iter().any(|turn| matches!(turn.input, Some(Input::Words(_))))
            }
            Plot::Simulation(_) | Plot::Recording(_) => {
                for metric in self.metrics() {
                    audit.metric(metric.location.as_ref(), &metric.scoring);
                }
                true
            }
        };
        if has_words && self.user.modality == Modality::Text {
            audit.feature(
                whole,
                Feature::Text,
                "typed turns",
                "set `modality: audio` under `user:`",
            );
        }
        for budget in budgets {
            audit.timing(budget.location.as_ref(), budget.measure);
        }
        audit.found
    }
}

struct Audit<'a> {
    wire: WireKind,
    replies: Modality,
    found: Vec<Uncarried<'a>>,
}

impl<'a> Audit<'a> {
    fn turn(&mut self, turn: &'a Turn) {
        if turn.image.is_some() {
            self.feature(turn.location.as_ref(), Feature::Images, "`image`", "remove it");
        }
        if matches!(turn.input, Some(Input::Dtmf(_))) {
            self.feature(turn.location.as_ref(), Feature::Keys, "`dtmf`", "it has no keypad");
        }
        if let Some(cue) = turn.send_after.as_ref().and_then(|timing| timing.event) {
            self.event(turn.location.as_ref(), cue, ", which `send_after` waits for");
        }
        for expectation in &turn.expect {
            let (at, event) = (expectation.location.as_ref(), expectation.event);
            self.event(at, event, "");
            if expectation.absent && self.wire.capabilities().optional_events.contains(&event) {
                let fix = "a bot need not report it there, so its absence would prove nothing";
                self.refuse(at, &format!("`absent` on `{event}`"), fix.into());
            }
            if expectation.absent && self.is_late_text(event) {
                let fix =
                    "a reply's text comes only after its speech: forbid a `response` in audio";
                self.refuse(at, &format!("`absent` on a written `{event}`"), fix.into());
            }
        }
    }

    fn metric(&mut self, at: Option<&'a Location>, scoring: &Scoring) {
        match *scoring {
            Scoring::Calls(_) => self.measure(at, "function_calls", Some(EventKind::FunctionCall)),
            Scoring::Measured { quantity: Quantity::Timing(measure), .. } => {
                self.timing(at, measure)
            }
            Scoring::Measured { quantity: quantity @ Quantity::Latency, .. } => {
                self.measure(at, quantity.name(), Some(EventKind::UserStoppedSpeaking));
                if self.is_late_text(EventKind::Response) {
                    self.refuse(at, "the `latency` of replies in text", self.timings());
                }
            }
            Scoring::Measured { .. } | Scoring::Judged { .. } | Scoring::Words { .. } => {}
        }
    }

    fn is_late_text(&self, event: EventKind) -> bool {
        let is_written = event == EventKind::LlmResponse
            || (event == EventKind::Response && self.replies == Modality::Text);
        is_written && self.wire.capabilities().has_late_text
    }

    fn feature(&mut self, at: Option<&'a Location>, feature: Feature, what: &str, fix: &str) {
        if !self.wire.capabilities().has(feature) {
            self.refuse(at, what, fix.into());
        }
    }

    fn event(&mut self, at: Option<&'a Location>, event: EventKind, role: &str) {
        let carried = self.wire.capabilities().events;
        if !carried.contains(&event) {
            let names = Vec::from_iter(carried.iter().map(|event| event.name()));
            let fix = match event {
                EventKind::Transfer => "only a SIP call shows a transfer".into(),
                _ => format!("its events are: {}", names.join(", ")),
            };
            self.refuse(at, &format!("`{event}`{role}"), fix);
        }
    }

    fn timing(&mut self, at: Option<&'a Location>, measure: Measure) {
        if self.wire.capabilities().untimed.contains(&measure) {
            self.refuse(at, &format!("`{}`", measure.name()), self.timings());
        } else {
            self.measure(at, measure.name(), source(measure));
        }
    }

    fn measure(&mut self, at: Option<&'a Location>, name: &str, event: Option<EventKind>) {
        if let Some(event) = event.filter(|it| !self.wire.capabilities().events.contains(it)) {
            self.refuse(at, &format!("`{event}`, which `{name}` needs"), self.timings());
        }
    }

    fn timings(&self) -> String {
        let wire = self.wire.capabilities();
        let can_be_taken = |measure: &&Measure| {
            !wire.untimed.contains(measure)
                && source(**measure).is_none_or(|event| wire.events.contains(&event))
        };
        let names = Vec::from_iter(Measure::ALL.iter().filter(can_be_taken).map(|it| it.name()));
        format!("its timings are: {}", names.join(", "))
    }

    fn refuse(&mut self, location: Option<&'a Location>, what: &str, fix: String) {
        let message = format!("the {} wire cannot carry {what}", self.wire);
        self.found.push(Uncarried { location, message, fix });
    }
}

/// The report of the bot's that `measure` is taken from, unless the sound is enough.
fn source(measure: Measure) -> Option<EventKind> {
    match measure {
        Measure::Endpointing => Some(EventKind::VadUserStoppedSpeaking),
        Measure::Transcription => Some(EventKind::UserTranscription),
        Measure::TurnDecision => Some(EventKind::UserStoppedSpeaking),
        Measure::LlmFirstToken | Measure::TtsFirstAudio => Some(EventKind::LlmResponse),
        Measure::Answer => Some(EventKind::FunctionCall),
        Measure::VoiceToVoice
        | Measure::LeadingSilence
        | Measure::BargeInStop
        | Measure::TalkOver
        | Measure::Stall => None,
    }
}
