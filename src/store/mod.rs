//! Outcomes and run folders: written, and read back.

mod failure;
mod outcome;

pub use failure::{Failure, FailureKind};
pub use outcome::{
    EngineNames, ExpectationOutcome, Judgement, Outcome, Status, TurnOutcome, TurnStatus,
};
