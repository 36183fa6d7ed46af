//! One thing that went wrong on a call.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::named_enum::named_enum;
use crate::scenario::{EventKind, Location};
use crate::timeline::{Closing, Refusal, Timeline};

const LAST_EVENTS: usize = 6;
const LAST_ERRORS: usize = 3;

named_enum! {
    /// How a check failed: the key to group failures by.
    #[non_exhaustive]
    FailureKind {
        /// The event did not come in time.
        Timeout = "timeout",
        /// The judge rejected the reply or the call.
        JudgeNo = "judge_no",
        /// The reply never got past a filler.
        JudgeContinue = "judge_continue",
        /// The event had no text to judge, or the bot's speech was only silence.
        NoContent = "no_content",
        /// `text_contains` was not found.
        TextMismatch = "text_mismatch",
        /// `text_excludes` was found.
        TextPresent = "text_present",
        /// A `text_matches` pattern did not match.
        TextUnmatched = "text_unmatched",
        /// The marker had another meaning.
        MarkerMismatch = "marker_mismatch",
        /// The text around the marker had another shape.
        MarkerFormat = "marker_format",
        /// A tool call was not made.
        MissingFunctionCall = "missing_function_call",
        /// A tool call had other arguments.
        FunctionArgsMismatch = "function_args_mismatch",
        /// An event came that should have been absent.
        UnexpectedEvent = "unexpected_event",
        /// The event that a send waited for never came.
        SendAfterTimeout = "send_after_timeout",
        /// The bot hung up before the check was met, or it crashed or had a fatal error.
        BotEnded = "bot_ended",
        /// The bot broke its protocol, or went past a limit.
        ProtocolError = "protocol_error",
        /// The bot could not be reached.
        ConnectFailed = "connect_failed",
        /// The bot's line was busy.
        Busy = "busy",
        /// The call was turned down.
        Declined = "declined",
        /// The call rang, and was not taken.
        Unanswered = "unanswered",
        /// The password or signature was missing, or refused.
        Unauthorized = "unauthorized",
        /// The call was answered, but sound went only one way.
        OneWayAudio = "one_way_audio",
        /// The bot closed the connection before it was ready.
        ClosedBeforeReady = "closed_before_ready",
        /// The bot never said that it was ready.
        HandshakeTimeout = "handshake_timeout",
        /// The bot has turned off audio that the scenario needs.
        AudioUnsupported = "audio_unsupported",
        /// A measure was over its budget, or could not be taken.
        OverBudget = "over_budget",
        /// A check had no chance to fail, such as a barge-in that overlapped no sound.
        NotExercised = "not_exercised",
        /// A simulated call ran into `max_turns`, `max_duration_s` or `max_silence_s`.
        Backstop = "backstop",
        /// A measured metric was outside its bounds.
        OutOfRange = "out_of_range",
        /// A listed tool call was not made, or one that was made is not listed.
        FunctionCalls = "function_calls",
        /// No judge could be loaded.
        NoJudge = "no_judge",
        /// The judge failed, or was unsure where that is not allowed.
        JudgeNoVerdict = "judge_no_verdict",
        /// A check rests on a phrase that the ear can neither confirm nor rule out.
        UnclearSpeech = "unclear_speech",
        /// The simulated caller left its brief, or could not be understood.
        InvalidCaller = "invalid_caller",
        /// voxcheck itself failed, or could not decide.
        Error = "error",
    }
}

impl FailureKind {
    #[doc(hidden)]
    pub fn of_closing(closing: &Closing) -> Self {
        match closing {
            Closing::HungUp | Closing::Crashed(_) => Self::BotEnded,
            Closing::Misbehaved(_) => Self::ProtocolError,
            Closing::Refused(Refusal::Busy, _) => Self::Busy,
            Closing::Refused(Refusal::Declined, _) => Self::Declined,
            Closing::Refused(Refusal::Unanswered, _) => Self::Unanswered,
            Closing::Refused(Refusal::Unauthorized, _) => Self::Unauthorized,
            Closing::Refused(Refusal::Other, _) => Self::ConnectFailed,
        }
    }

    /// Whether the fault is voxcheck's, and so says nothing of the bot.
    pub fn is_ours(self) -> bool {
        matches!(
            self,
            Self::NoJudge
                | Self::JudgeNoVerdict
                | Self::UnclearSpeech
                | Self::InvalidCaller
                | Self::Error
        )
    }
}

/// One thing that went wrong. Its texts may hold anything that a bot sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The turn, from 0; `None` for a failure of the whole call.
    pub turn_index: Option<usize>,
    /// The expectation within the turn, from 0; `None` for a failure of the whole turn.
    pub expectation_index: Option<usize>,
    /// The event or measure that was checked, or the stage that failed.
    pub event_name: String,
    /// How it failed.
    pub kind: FailureKind,
    /// What happened, complete in itself.
    pub reason: String,
    /// What the check asked for.
    pub expected: Option<String>,
    /// What the bot gave.
    pub heard: Option<String>,
    /// What to try.
    pub hint: Option<String>,
    /// The bot's last events before the failure, a line each.
    pub last_events: Vec<String>,
    /// Where the check was written.
    pub location: Option<Location>,
}

impl Failure {
    /// Pipecat's name for the stage of a failure that is the caller's own.
    #[doc(hidden)]
    pub const HARNESS: &str = "<harness>";

    #[doc(hidden)]
    pub fn new(
        kind: FailureKind,
        event_name: impl Into<String>,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            turn_index: None,
            expectation_index: None,
            event_name: event_name.into(),
            kind,
            reason: reason.into(),
            expected: None,
            heard: None,
            hint: None,
            last_events: Vec::new(),
            location: None,
        }
    }

    #[doc(hidden)]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Adds the errors that the bot had reported by `time`, and its last events.
    #[doc(hidden)]
    pub fn in_light_of(mut self, timeline: &Timeline, time: Duration) -> Self {
        let mut errors: Vec<_> =
            timeline.errors.iter().filter(|(at, _)| *at <= time).map(|(_, text)| text).collect();
        errors.dedup();
        for error in &errors[errors.len().saturating_sub(LAST_ERRORS)..] {
            self.reason += &format!("; the bot reported an error: {error:?}");
        }
        let earlier = timeline
            .events()
            .iter()
            .rev()
            .filter(|event| event.at <= time && event.kind != EventKind::Metrics);
        self.last_events = earlier
            .take(LAST_EVENTS)
            .map(|event| format!("{:.3} s  {event}", event.happened.as_secs_f64()))
            .collect();
        self.last_events.reverse();
        self
    }
}
