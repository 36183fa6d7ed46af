//! The answers of a judge.

use serde::{Deserialize, Serialize};

/// What a judge can answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The criterion is met.
    Yes,
    /// It is not.
    No,
    /// The reply is only on its way to an answer.
    Continue,
    /// The criterion's condition did not arise, which counts as met.
    NotApplicable,
}
