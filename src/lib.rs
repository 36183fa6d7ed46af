//! Phones a voice bot, talks to it, and says whether it behaved and how fast.
//!
//! Load a [`Scenario`] or build one, make a [`Session`] of it and a bot's URL, and run that for an
//! [`Outcome`]. The local [`Engines`] speak, listen and judge, unless the session is given a
//! [`Speech`], a [`Transcriber`] or a [`Judge`] of your own. `examples/check_bot.rs` is a whole
//! program.

#[doc(hidden)]
pub mod cli;

mod bench;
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
    assess, audio, caller, conversation, engine, freeze, listen, measure, outcome, scenario, text,
    timeline, wire,
};

pub use audio::line::{LinePreset, LineSettings, Noise, NoiseKind};
#[doc(hidden)]
pub use session::pcm_path;

pub use audio::{Pcm, SampleRate};
pub use conversation::Message;
pub use engines::{EngineError, Speech, Transcriber};
pub use engines::{EngineOptions, Engines, GpuDevice};
pub use judge::{Answer, Judge, Question, Subject, Verdict};
pub use measure::{Clock, Timing};
pub use models::Profile;
pub use outcome::{Assessment, EndCall, Ending, MetricOutcome, SimulationOutcome};
pub use outcome::{
    EngineNames, ExpectationOutcome, Failure, FailureKind, Judgement, Outcome, Status, TurnOutcome,
    TurnStatus,
};
pub use scenario::{
    Budget, CheckFrom, EngineChoice, EventKind, Expectation, ExpectedCall, Input, JudgeSettings,
    Location, MarkerKind, Measure, Modality, Part, Plot, Scenario, Script, SendAfter,
    SpeechSettings, TranscriptionSettings, Turn, UserSettings,
};
pub use scenario::{LoadError, Metric, Quantity, Scoring, Simulation, WireKind};
pub use session::{Progress, Session};
pub use store::StoreError;
pub use transport::AddressError;
