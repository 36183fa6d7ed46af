//! What a call came to, as plain data.

mod call;
mod failure;
mod simulation;

pub use call::{
    EngineNames, ExpectationOutcome, Judgement, Outcome, Status, TurnOutcome, TurnStatus,
};
pub use failure::{Failure, FailureKind};
pub use simulation::{Assessment, EndCall, Ending, MetricOutcome, SimulationOutcome};
