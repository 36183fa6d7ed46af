//! Outcomes and call folders: written, and read back.

pub(crate) mod bench;
pub(crate) mod call_folder;
mod digest;
mod failure;
mod outcome;

pub use call_folder::StoreError;
pub use failure::{Failure, FailureKind};
pub use outcome::{
    EngineNames, ExpectationOutcome, Judgement, Outcome, Status, TurnOutcome, TurnStatus,
};
