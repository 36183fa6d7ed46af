//! Outcomes and call folders: written, and read back.

pub(crate) mod bench;
pub(crate) mod call_folder;
mod conversation;
mod digest;
mod failure;
mod outcome;
mod simulation;
pub(crate) mod whole_file;

pub use call_folder::StoreError;
pub(crate) use conversation::read_conversation;
pub use failure::{Failure, FailureKind};
pub use outcome::{
    EngineNames, ExpectationOutcome, Judgement, Outcome, Status, TurnOutcome, TurnStatus,
};
pub use simulation::{Assessment, EndCall, Ending, MetricOutcome, SimulationOutcome};
