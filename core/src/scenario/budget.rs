//! The measures by name, and bounds on them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Location;
use crate::named_enum::named_enum;

named_enum! {
    /// A time that is measured on each turn.
    #[non_exhaustive]
    Measure {
        /// From the caller's last audible sample to the reply's first.
        VoiceToVoice = "voice_to_voice_ms",
        /// From the reply's first sample to its first audible one.
        LeadingSilence = "leading_silence_ms",
        /// Until the bot's voice detector heard the caller stop.
        Endpointing = "endpointing_ms",
        /// From there until its final transcript.
        Transcription = "transcription_ms",
        /// From there until it took the turn as over.
        TurnDecision = "turn_decision_ms",
        /// From there until its LLM's first token.
        LlmFirstToken = "llm_first_token_ms",
        /// From there until its first audio.
        TtsFirstAudio = "tts_first_audio_ms",
        /// From the caller's last audible sample to the speech after the last tool result.
        Answer = "answer_ms",
        /// From the caller's first audible sample over the bot to the bot's last.
        BargeInStop = "barge_in_stop_ms",
        /// The bot's sound that began while the caller held the floor.
        TalkOver = "talk_over_ms",
        /// The time that the speaker ran dry inside the reply.
        Stall = "stall_ms",
    }
}

/// The most that a measure may be.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    /// What is bounded.
    pub measure: Measure,
    /// The bound.
    pub limit: Duration,
    /// Where it was written.
    pub location: Option<Location>,
}

impl Budget {
    /// The limit of a budget that asks only that its measure can be taken.
    #[doc(hidden)]
    pub const ANY_FIGURE: Duration = Duration::MAX;

    /// Bounds `measure` at `limit`.
    pub fn new(measure: Measure, limit: Duration) -> Self {
        Self { measure, limit, location: None }
    }
}

impl Measure {
    /// Whether a recording shows it.
    #[doc(hidden)]
    pub fn suits_a_recording(self) -> bool {
        matches!(self, Self::VoiceToVoice | Self::BargeInStop | Self::TalkOver | Self::Stall)
    }

    /// Whether it can be taken only on a turn that the caller speaks.
    pub(super) fn needs_speech(self) -> bool {
        !matches!(self, Self::LeadingSilence | Self::Stall)
    }
}
