//! Phones a voice bot, talks to it, and says whether it behaved and how fast.
//!
//! Load a [`Scenario`] or build one, make a [`Session`] of it and a bot's URL, and run that for an
//! [`Outcome`]. The local [`Engines`] speak, listen and judge, unless the session is given a
//! [`Speech`], a [`Transcriber`] or a [`Judge`] of your own. `examples/check_bot.rs` is a whole
//! program.
//!
//! Structs gain fields and enums gain variants from one release to the next: start from a
//! constructor, and give each `match` a last arm for the rest.

#[doc(hidden)]
pub mod cli;

mod activity;
mod bench;
mod compare;
mod daemon;
mod demo;
mod doctor;
mod engines;
mod judge;
mod models;
mod report;
mod session;
mod store;
mod suite;
mod transport;

use voxcheck_core::{
    assess, audio, caller, conversation, engine, freeze, listen, measure, outcome, recorded,
    redact, scenario, text, timeline, wire,
};

pub use audio::{Pcm, SampleRate};
pub use conversation::Message;
pub use engine::{Find, Sought};
pub use engines::{EngineError, EngineOptions, Engines, GpuDevice, Speech, Transcriber};
pub use judge::{Answer, Finding, Judge, Part, Question, Quote, Source, Subject, Verdict};
pub use measure::Timing;
pub use models::Profile;
pub use outcome::{Failure, FailureKind, Outcome, Status};
pub use scenario::{
    Budget, CannedTool, EventKind, Expectation, ExpectedCall, LoadError, Measure, Modality,
    Phrases, Scenario, SessionSettings, Turn, WireKind,
};
#[doc(hidden)]
pub use session::pcm_path;
pub use session::{Progress, Session};
pub use timeline::PacketStats;
pub use transport::{AddressError, PhoneOptions};
pub use wire::sip::SipCodec;
