//! The measures of one turn, and how far the call's clock can be trusted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::scenario::{Intent, Measure};

/// The measures of one turn of the caller's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    /// The turn, from 0.
    pub turn_index: usize,
    /// What a simulated or recorded caller meant by it.
    #[serde(default, skip_serializing_if = "Intent::is_default")]
    pub intent: Intent,
    /// How long the caller held this turn back for a transcript or a verdict.
    pub caller_wait_ms: f64,
    /// Whether the bot called a tool for this turn.
    pub used_tool: bool,
    /// The bot's errors in its transcript of this turn, over the words spoken; `None` if the
    /// caller typed, or the bot reported no transcript.
    pub word_error_rate: Option<f64>,
    /// Why each measure that is `None` could not be taken.
    pub missing: BTreeMap<Measure, String>,
    /// How far voxcheck's own lateness may have moved each measure, in ms, where over 1.
    #[serde(default)]
    pub error_bounds: BTreeMap<Measure, f64>,
    /// Every measure, in milliseconds.
    #[serde(flatten)]
    pub measures: BTreeMap<Measure, Option<f64>>,
}

impl Timing {
    /// One measure in milliseconds, if it could be taken.
    pub fn get(&self, measure: Measure) -> Option<f64> {
        self.measures.get(&measure).copied().flatten()
    }
}

/// How punctual voxcheck itself was on a call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// The 99th percentile of the microphone frames' lateness; `None` when the caller typed.
    pub mic_late_p99_ms: Option<f64>,
    /// The latest frame's lateness.
    pub mic_late_max_ms: Option<f64>,
    /// The most that our own lateness may have moved any figure.
    #[serde(default)]
    pub error_ms: f64,
    /// Whether that is no more than about one frame.
    pub trusted: bool,
    /// What happened, if not.
    pub cause: Option<String>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            mic_late_p99_ms: None,
            mic_late_max_ms: None,
            error_ms: 0.0,
            trusted: true,
            cause: None,
        }
    }
}
