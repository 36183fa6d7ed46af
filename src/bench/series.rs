//! The figures that a benchmark keeps apart, by name.

use std::fmt;
use std::str::FromStr;

use super::Sample;
use crate::scenario::Measure;
use crate::store::bench::CallFigures;

/// One measure over one kind of turn. A tool's time would hide a change in any other turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Series {
    Turns(Measure),
    ToolTurns(Measure),
    Greeting,
    Ring,
}

impl Series {
    /// One value for each turn that was owed a reply or had one.
    pub(crate) const REPLIES: [Self; 2] =
        [Self::Turns(Measure::VoiceToVoice), Self::ToolTurns(Measure::VoiceToVoice)];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let measures = || Measure::ALL.iter().copied();
        let plain = measures().filter(|&measure| measure != Measure::Answer).map(Self::Turns);
        plain.chain(measures().map(Self::ToolTurns)).chain([Self::Greeting, Self::Ring])
    }

    /// Whether this is a part of `voice_to_voice_ms`. A stage explains a regression, and is none itself.
    pub(crate) fn is_stage(self) -> bool {
        use Measure::*;
        let (Self::Turns(measure) | Self::ToolTurns(measure)) = self else { return false };
        !matches!(measure, VoiceToVoice | Answer | BargeInStop | TalkOver | Stall)
    }

    pub(crate) fn sample(self, calls: &[CallFigures]) -> Sample {
        self.sample_less(calls, |_| 0.0)
    }

    /// With the benefit of the doubt: as if all of our own lateness had gone into the figures.
    pub(super) fn lowest_sample(self, calls: &[CallFigures]) -> Sample {
        self.sample_less(calls, |call| call.doubt_ms)
    }

    fn sample_less(self, calls: &[CallFigures], less: impl Fn(&CallFigures) -> f64) -> Sample {
        let name = self.to_string();
        Sample::new(calls.iter().map(|call| {
            let figures = call.figures.get(&name).into_iter().flatten();
            figures.map(|ms| ms.map_or(f64::INFINITY, |ms| (ms - less(call)).max(0.0))).collect()
        }))
    }
}

impl fmt::Display for Series {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Turns(measure) => write!(f, "{measure}"),
            Self::ToolTurns(measure) => write!(f, "tool_turns.{measure}"),
            Self::Greeting => f.write_str("greeting_ms"),
            Self::Ring => f.write_str("ring_ms"),
        }
    }
}

impl FromStr for Series {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if name == Measure::Answer.name() {
            return Ok(Self::ToolTurns(Measure::Answer));
        }
        Self::all().find(|series| series.to_string() == name).ok_or_else(|| {
            let names = Vec::from_iter(Measure::ALL.iter().map(|measure| measure.name()));
            format!(
                "there is no measure {name:?}; name greeting_ms, ring_ms, or one of these, with \
                 `tool_turns.` before it for the turns that call a tool: {}",
                names.join(", ")
            )
        })
    }
}
