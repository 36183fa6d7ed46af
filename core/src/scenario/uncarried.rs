//! What of a scenario its wire cannot carry.

use super::{
    EventKind, Input, Location, Measure, Modality, Plot, Quantity, Scenario, Scoring, Turn,
    WireKind,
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
        let is_always_on = self.wire.capabilities().line_rate.is_some();
        (is_always_on || self.user.modality == Modality::Audio).then(|| self.speech_rate())
    }

    pub(super) fn likeliest_wire(&self) -> WireKind {
        let Plot::Script(script) = &self.plot else { return WireKind::default() };
        let names_transfer = script.expectations().any(|one| one.event == EventKind::Transfer);
        if names_transfer { WireKind::Sip } else { WireKind::default() }
    }

    /// Each check and input that needs more than its wire carries.
    pub(super) fn uncarried(&self) -> Vec<Uncarried<'_>> {
        let mut audit = Audit { wire: self.wire, found: Vec::new() };
        let whole = self.location.as_ref();
        if self.judge.modality == Modality::Text {
            audit.data(whole, "replies in text", "set `modality: audio` under `judge:`");
        }
        if !self.context.is_empty() {
            audit.data(whole, "`context`", "remove it, and reach that point by turns");
        }
        let mut budgets = Vec::from_iter(&self.budgets);
        let has_words = match &self.plot {
            Plot::Script(script) => {
                script.turns.iter().for_each(|turn| audit.turn(turn));
                budgets.extend(script.turns.iter().flat_map(|turn| &turn.budgets));
                script.turns.iter().any(|turn| matches!(turn.input, Some(Input::Words(_))))
            }
            Plot::Simulation(simulation) => {
                for metric in &simulation.metrics {
                    audit.metric(metric.location.as_ref(), &metric.scoring);
                }
                true
            }
        };
        if has_words && self.user.modality == Modality::Text {
            audit.data(whole, "typed turns", "set `modality: audio` under `user:`");
        }
        for budget in budgets {
            audit.measure(budget.location.as_ref(), budget.measure.name(), source(budget.measure));
        }
        audit.found
    }
}

struct Audit<'a> {
    wire: WireKind,
    found: Vec<Uncarried<'a>>,
}

impl<'a> Audit<'a> {
    fn turn(&mut self, turn: &'a Turn) {
        if turn.image.is_some() {
            self.data(turn.location.as_ref(), "`image`", "remove it");
        }
        if let Some(cue) = turn.send_after.as_ref().and_then(|timing| timing.event) {
            self.event(turn.location.as_ref(), cue, ", which `send_after` waits for");
        }
        for expectation in &turn.expect {
            self.event(expectation.location.as_ref(), expectation.event, "");
        }
    }

    fn metric(&mut self, at: Option<&'a Location>, scoring: &Scoring) {
        match *scoring {
            Scoring::Calls(_) => self.measure(at, "function_calls", Some(EventKind::FunctionCall)),
            Scoring::Measured { quantity, .. } => {
                let event = match quantity {
                    Quantity::Latency => Some(EventKind::UserStoppedSpeaking),
                    Quantity::Timing(measure) => source(measure),
                    Quantity::Turns | Quantity::Duration | Quantity::Words => None,
                };
                self.measure(at, quantity.name(), event);
            }
            Scoring::Judged { .. } => {}
        }
    }

    fn data(&mut self, at: Option<&'a Location>, what: &str, fix: &str) {
        if !self.wire.capabilities().data {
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

    fn measure(&mut self, at: Option<&'a Location>, name: &str, event: Option<EventKind>) {
        let carried = self.wire.capabilities().events;
        let Some(event) = event.filter(|event| !carried.contains(event)) else { return };
        let can_be_taken = |it: &&Measure| source(**it).is_none_or(|it| carried.contains(&it));
        let names = Vec::from_iter(Measure::ALL.iter().filter(can_be_taken).map(|it| it.name()));
        let fix = format!("its timings are: {}", names.join(", "));
        self.refuse(at, &format!("`{event}`, which `{name}` needs"), fix);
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
