//! What a call came to, as plain data.

mod call;
mod failure;
mod judgement;
mod second_look;
mod simulation;

pub use call::{EngineNames, ExpectationOutcome, Outcome, Status, TurnOutcome, TurnStatus};
pub use failure::{Failure, FailureKind};
pub use judgement::Judgement;
pub use second_look::SecondLook;
pub use simulation::{Assessment, EndCall, Ending, MetricOutcome, SimulationOutcome};
