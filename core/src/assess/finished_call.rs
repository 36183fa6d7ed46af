//! All that the verdict on a call rests on, but for the judge.

use super::Rules;
use crate::outcome::{Failure, SimulationOutcome};
use crate::scenario::Scenario;
use crate::timeline::Timeline;

/// A call that is over, live or read back, and what was asked of it.
pub struct FinishedCall<'a> {
    pub scenario: &'a Scenario,
    pub rules: Rules,
    pub timeline: &'a Timeline,
    pub end: CallEnd,
    /// What a simulated caller knows of the call, such as why it ended it.
    pub simulated: Option<SimulationOutcome>,
}

/// How far the caller got.
#[derive(Debug, Clone)]
pub enum CallEnd {
    /// The caller did all that it had to.
    Completed,
    /// The bot never became ready for the first turn.
    NeverBegan(Failure),
    /// voxcheck was interrupted, or one of its engines failed.
    BrokenOff(Failure),
}
