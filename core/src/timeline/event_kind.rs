//! The events that a scenario can name.

use crate::named_enum::named_enum;

named_enum! {
    /// Something that a bot does or reports.
    #[non_exhaustive]
    EventKind {
        /// The bot took the caller's turn as begun.
        UserStartedSpeaking = "user_started_speaking",
        /// The bot took the caller's turn as over.
        UserStoppedSpeaking = "user_stopped_speaking",
        /// The bot's voice detector heard the caller start.
        VadUserStartedSpeaking = "vad_user_started_speaking",
        /// The bot's voice detector heard the caller stop.
        VadUserStoppedSpeaking = "vad_user_stopped_speaking",
        /// The bot's final transcript of the caller.
        UserTranscription = "user_transcription",
        /// The bot took the caller's words as a mere acknowledgment.
        UserBackchannel = "user_backchannel",
        /// The bot's audio began to leave.
        BotStartedSpeaking = "bot_started_speaking",
        /// The bot's audio ceased to leave.
        BotStoppedSpeaking = "bot_stopped_speaking",
        /// The bot dropped what it was saying.
        BotInterrupted = "bot_interrupted",
        /// The bot acknowledged the caller in passing.
        BotBackchannel = "bot_backchannel",
        /// The bot hung up.
        BotEnded = "bot_ended",
        /// The bot's LLM began a run.
        LlmStarted = "llm_started",
        /// The reply: as heard in audio, the LLM's text otherwise.
        Response = "response",
        /// The text of one LLM run.
        LlmResponse = "llm_response",
        /// A turn-completion marker in the LLM's output.
        LlmMarker = "llm_marker",
        /// The text that the bot says it spoke.
        TtsResponse = "tts_response",
        /// A tool call began.
        FunctionCall = "function_call",
        /// A tool call finished or was cancelled.
        FunctionCallStopped = "function_call_stopped",
        /// The bot put out an image.
        Image = "image",
        /// The bot's voice performed a delivery, sound or pause.
        Expression = "expression",
        /// The bot's own measurements.
        Metrics = "metrics",
        /// A message of the bot's own making.
        ServerMessage = "server_message",
        /// The bot's flow entered a node.
        FlowNode = "flow_node",
        /// The bot asked for the call to be put through to the address that the text names.
        Transfer = "transfer",
    }
}
