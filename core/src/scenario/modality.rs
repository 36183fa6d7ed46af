//! What cannot be done or checked unless a side speaks.

use std::fmt;

use super::wire::Uncarried;
use super::{EventKind, Input, Measure, Modality, Part, Plot, Quantity, Scenario, Scoring};

/// The sides of a call that speak, or that something needs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Voices {
    pub(super) caller: bool,
    pub(super) bot: bool,
}

impl Voices {
    const NEITHER: Self = Self { caller: false, bot: false };
    const CALLER: Self = Self { caller: true, bot: false };
    const BOT: Self = Self { caller: false, bot: true };
    const BOTH: Self = Self { caller: true, bot: true };

    pub(super) fn of(user: Modality, judge: Modality) -> Self {
        Self { caller: user == Modality::Audio, bot: judge == Modality::Audio }
    }

    fn gap(self, what: impl fmt::Display, needed: Self) -> Option<Gap> {
        let missing = Self { caller: needed.caller && !self.caller, bot: needed.bot && !self.bot };
        (missing != Self::NEITHER).then(|| Gap { what: what.to_string(), missing })
    }

    pub(super) fn event_gap(self, event: EventKind) -> Option<Gap> {
        let needed = match event {
            EventKind::TtsResponse => Self::BOT,
            EventKind::VadUserStartedSpeaking | EventKind::VadUserStoppedSpeaking => Self::CALLER,
            _ => Self::NEITHER,
        };
        self.gap(format_args!("`{event}`"), needed)
    }

    pub(super) fn measure_gap(self, measure: Measure) -> Option<Gap> {
        let needed = if measure.needs_speech() { Self::BOTH } else { Self::BOT };
        self.gap(format_args!("`{measure}`"), needed)
    }

    pub(super) fn line_gap(self) -> Option<Gap> {
        self.gap("`line`", Self::CALLER)
    }

    pub(super) fn input_gap(self, input: &Input) -> Option<Gap> {
        match input {
            Input::Recording { .. } => self.gap("a recording", Self::CALLER),
            Input::Words(parts) if parts.iter().any(|part| matches!(part, Part::Pause(_))) => {
                self.gap("a pause", Self::CALLER)
            }
            Input::Words(_) | Input::Dtmf(_) => None,
        }
    }
}

/// Something that needs the voice of a side that only types.
pub(super) struct Gap {
    what: String,
    missing: Voices,
}

impl Gap {
    /// The setting that would close it.
    pub(super) fn fix(&self) -> &'static str {
        match self.missing {
            Voices::BOTH => "set `modality: audio` under both `user:` and `judge:`",
            Voices::CALLER => "set `modality: audio` under `user:`",
            _ => "set `modality: audio` under `judge:`",
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = match self.missing {
            Voices::BOTH => "the caller and the bot",
            Voices::CALLER => "the caller",
            _ => "the bot",
        };
        write!(f, "{} needs {who} to speak", self.what)
    }
}

impl Scenario {
    /// Why its modality or its wire cannot serve one of its turns or checks, if so. A file with
    /// such a scenario does not load.
    pub fn unservable(&self) -> Option<String> {
        let voices = Voices::of(self.user.modality, self.judge.modality);
        let mut measures: Vec<_> = self.budgets.iter().map(|budget| budget.measure).collect();
        let mut gaps = Vec::from_iter(self.line.as_ref().and_then(|_| voices.line_gap()));
        match &self.plot {
            Plot::Script(script) => {
                for turn in &script.turns {
                    let anchor = turn.send_after.as_ref().and_then(|timing| timing.event);
                    let events = turn.expect.iter().map(|expected| expected.event).chain(anchor);
                    gaps.extend(events.filter_map(|event| voices.event_gap(event)));
                    gaps.extend(turn.input.as_ref().and_then(|input| voices.input_gap(input)));
                    measures.extend(turn.budgets.iter().map(|budget| budget.measure));
                }
            }
            Plot::Simulation(simulation) => {
                measures.extend(simulation.metrics.iter().filter_map(
                    |metric| match metric.scoring {
                        Scoring::Measured { quantity: Quantity::Timing(measure), .. } => {
                            Some(measure)
                        }
                        _ => None,
                    },
                ));
            }
        }
        gaps.extend(measures.into_iter().filter_map(|measure| voices.measure_gap(measure)));
        gaps.first().map(|gap| format!("{gap}: {}", gap.fix())).or_else(|| {
            let Uncarried { location, message, fix } = self.uncarried().into_iter().next()?;
            let place = location.map(|location| format!("{location}: ")).unwrap_or_default();
            Some(format!("{place}{message}; {fix}"))
        })
    }
}
