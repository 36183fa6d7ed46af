//! The fields of LiveKit's `AgentSessionMessage` that a call needs. Others are passed over.

use prost::{Message, Oneof};

#[derive(Message)]
pub(super) struct Envelope {
    #[prost(oneof = "Content", tags = "1, 2, 3, 4, 5, 6, 7, 8")]
    pub(super) content: Option<Content>,
}

#[derive(Oneof)]
pub(super) enum Content {
    #[prost(message, tag = "1")]
    AudioInput(Audio),
    #[prost(message, tag = "2")]
    AudioOutput(Audio),
    #[prost(message, tag = "3")]
    Event(Event),
    #[prost(message, tag = "4")]
    Request(Request),
    #[prost(message, tag = "5")]
    Response(Response),
    #[prost(message, tag = "6")]
    Flush(()),
    #[prost(message, tag = "7")]
    Clear(()),
    #[prost(message, tag = "8")]
    Finished(()),
}

#[derive(Message)]
pub(super) struct Audio {
    #[prost(bytes = "vec", tag = "1")]
    pub(super) bytes: Vec<u8>,
    #[prost(uint32, tag = "2")]
    pub(super) rate: u32,
    #[prost(uint32, tag = "3")]
    pub(super) channels: u32,
    #[prost(uint32, tag = "4")]
    pub(super) samples: u32,
}

#[derive(Message)]
pub(super) struct Request {
    #[prost(string, tag = "1")]
    pub(super) id: String,
    #[prost(message, tag = "5")]
    pub(super) run_input: Option<Text>,
}

#[derive(Message)]
pub(super) struct Response {
    #[prost(string, tag = "2")]
    pub(super) error: String,
}

/// Any message whose first field is its text.
#[derive(Message)]
pub(super) struct Text {
    #[prost(string, tag = "1")]
    pub(super) text: String,
}

#[derive(Message)]
pub(super) struct Event {
    #[prost(oneof = "News", tags = "10, 11, 12, 13, 14, 15, 22")]
    pub(super) news: Option<News>,
}

#[derive(Oneof)]
pub(super) enum News {
    #[prost(message, tag = "10")]
    AgentState(Change),
    #[prost(message, tag = "11")]
    UserState(Change),
    #[prost(message, tag = "12")]
    ItemAdded(ItemAdded),
    #[prost(message, tag = "13")]
    Transcribed(Transcript),
    #[prost(message, tag = "14")]
    ToolsExecuted(ToolsExecuted),
    #[prost(message, tag = "15")]
    Error(Text),
    #[prost(message, tag = "22")]
    ToolUpdate(ToolUpdate),
}

pub(super) const AGENT_INITIALIZING: i32 = 0;
pub(super) const AGENT_THINKING: i32 = 3;
pub(super) const AGENT_SPEAKING: i32 = 4;
pub(super) const USER_SPEAKING: i32 = 0;
pub(super) const ASSISTANT: i32 = 3;
pub(super) const TOOL_CANCELLED: i32 = 3;

#[derive(Message)]
pub(super) struct Change {
    #[prost(int32, tag = "1")]
    pub(super) old: i32,
    #[prost(int32, tag = "2")]
    pub(super) new: i32,
}

#[derive(Message)]
pub(super) struct ItemAdded {
    #[prost(message, tag = "1")]
    pub(super) item: Option<Item>,
}

#[derive(Message)]
pub(super) struct Item {
    #[prost(message, tag = "1")]
    pub(super) message: Option<ChatMessage>,
}

#[derive(Message)]
pub(super) struct ChatMessage {
    #[prost(int32, tag = "2")]
    pub(super) role: i32,
    #[prost(message, repeated, tag = "3")]
    pub(super) content: Vec<Text>,
    #[prost(bool, tag = "4")]
    pub(super) is_interrupted: bool,
}

#[derive(Message)]
pub(super) struct Transcript {
    #[prost(string, tag = "1")]
    pub(super) text: String,
    #[prost(bool, tag = "2")]
    pub(super) is_final: bool,
}

#[derive(Message)]
pub(super) struct ToolsExecuted {
    #[prost(message, repeated, tag = "1")]
    pub(super) calls: Vec<FunctionCall>,
}

#[derive(Message)]
pub(super) struct FunctionCall {
    #[prost(string, tag = "2")]
    pub(super) id: String,
    #[prost(string, tag = "3")]
    pub(super) arguments: String,
    #[prost(string, tag = "4")]
    pub(super) name: String,
}

#[derive(Message)]
pub(super) struct ToolUpdate {
    #[prost(message, tag = "1")]
    pub(super) started: Option<ToolStarted>,
    #[prost(message, tag = "4")]
    pub(super) ended: Option<ToolEnded>,
}

#[derive(Message)]
pub(super) struct ToolStarted {
    #[prost(message, tag = "1")]
    pub(super) call: Option<FunctionCall>,
}

#[derive(Message)]
pub(super) struct ToolEnded {
    #[prost(string, tag = "2")]
    pub(super) id: String,
    #[prost(int32, tag = "4")]
    pub(super) status: i32,
}
