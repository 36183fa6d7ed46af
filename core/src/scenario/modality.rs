//! What cannot be done or checked unless a side speaks.

use std::fmt;

use super::uncarried::Uncarried;
use super::{EventKind, Input, Measure, Modality, Part, Plot, Quantity, Scenario, Scoring};

/// The sides of a call that speak, or that something needs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct SpeakingSides {
    pub(super) caller: bool,
    pub(super) bot: bool,
}

impl SpeakingSides {
    const NEITHER: Self = Self { caller: false, bot: false };
    const CALLER: Self = Self { caller: true, bot: false };
    const BOT: Self = Self { caller: false, bot: true };
    pub(super) const BOTH: Self = Self { caller: true, bot: true };

    pub(super) fn of(user: Modality, judge: Modality) -> Self {
        Self { caller: user == Modality::Audio, bot: judge == Modality::Audio }
    }

    fn lack(self, what: impl fmt::Display, needed: Self) -> Option<MissingAudio> {
        let missing = Self { caller: needed.caller && !self.caller, bot: needed.bot && !self.bot };
        (missing != Self::NEITHER).then(|| MissingAudio { what: what.to_string(), missing })
    }

    pub(super) fn lack_for_event(self, event: EventKind) -> Option<MissingAudio> {
        let needed = match event {
            EventKind::TtsResponse => Self::BOT,
            EventKind::VadUserStartedSpeaking | EventKind::VadUserStoppedSpeaking => Self::CALLER,
            _ => Self::NEITHER,
        };
        self.lack(format_args!("`{event}`"), needed)
    }

    pub(super) fn lack_for_measure(self, measure: Measure) -> Option<MissingAudio> {
        let needed = if measure.needs_speech() { Self::BOTH } else { Self::BOT };
        self.lack(format_args!("`{measure}`"), needed)
    }

    pub(super) fn lack_for_talk(self, key: &str) -> Option<MissingAudio> {
        self.lack(format_args!("`{key}`"), Self::BOTH)
    }

    pub(super) fn lack_for_line(self) -> Option<MissingAudio> {
        self.lack("`line`", Self::CALLER)
    }

    pub(super) fn lack_for_input(self, input: &Input) -> Option<MissingAudio> {
        match input {
            Input::Recording { .. } => self.lack("a recording", Self::CALLER),
            Input::Words(parts) if parts.iter().any(|part| matches!(part, Part::Pause(_))) => {
                self.lack("a pause", Self::CALLER)
            }
            Input::Words(_) | Input::Dtmf(_) => None,
        }
    }
}

/// Something that needs the voice of a side that only types.
pub(super) struct MissingAudio {
    what: String,
    missing: SpeakingSides,
}

impl MissingAudio {
    /// The setting that would supply the audio.
    pub(super) fn fix(&self) -> &'static str {
        match self.missing {
            SpeakingSides::BOTH => "set `modality: audio` under both `user:` and `judge:`",
            SpeakingSides::CALLER => "set `modality: audio` under `user:`",
            _ => "set `modality: audio` under `judge:`",
        }
    }
}

impl fmt::Display for MissingAudio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = match self.missing {
            SpeakingSides::BOTH => "the caller and the bot",
            SpeakingSides::CALLER => "the caller",
            _ => "the bot",
        };
        write!(f, "{} needs {who} to speak", self.what)
    }
}

impl Scenario {
    /// Why its modality or its wire cannot serve one of its turns or checks, if so. A file with
    /// such a scenario does not load.
    #[doc(hidden)]
    pub fn unservable(&self) -> Option<String> {
        let speaking = SpeakingSides::of(self.user.modality, self.judge.modality);
        let mut measures: Vec<_> = self.budgets.iter().map(|budget| budget.measure).collect();
        let mut lacks = Vec::from_iter(self.line.as_ref().and_then(|_| speaking.lack_for_line()));
        match &self.plot {
            Plot::Script(script) => {
                for turn in &script.turns {
                    let anchor = turn.send_after.as_ref().and_then(|timing| timing.event);
                    let events = turn.expect.iter().map(|expected| expected.event).chain(anchor);
                    lacks.extend(events.filter_map(|event| speaking.lack_for_event(event)));
                    lacks.extend(
                        turn.input.as_ref().and_then(|input| speaking.lack_for_input(input)),
                    );
                    measures.extend(turn.budgets.iter().map(|budget| budget.measure));
                }
            }
            Plot::Simulation(_) | Plot::Recording(_) => {
                measures.extend(self.metrics().iter().filter_map(|metric| match metric.scoring {
                    Scoring::Measured { quantity: Quantity::Timing(measure), .. } => Some(measure),
                    _ => None,
                }));
            }
        }
        lacks.extend(measures.into_iter().filter_map(|measure| speaking.lack_for_measure(measure)));
        lacks.first().map(|lack| format!("{lack}: {}", lack.fix())).or_else(|| {
            let Uncarried { location, message, fix } = self.uncarried().into_iter().next()?;
            let place = location.map(|location| format!("{location}: ")).unwrap_or_default();
            Some(format!("{place}{message}; {fix}"))
        })
    }
}
