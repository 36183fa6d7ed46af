//! From a criterion to a verdict.
//!
//! `criterion` takes a criterion apart into plain questions, and `view` puts the conversation into
//! plain form. `evidence` has code (`values`, `filler`) or the `model` answer each question, and
//! `thresholds` turns the answers into a verdict. `cases` and `agreement` measure the whole.

mod agreement;
mod cases;
mod criterion;
mod evidence;
mod filler;
mod local;
mod misheard;
mod model;
mod prompt;
mod steering;
#[cfg(test)]
mod tests;
mod thresholds;
mod values;
mod view;
mod wording;

pub(crate) use agreement::{Agreement, JudgedCase};
pub(crate) use cases::read_cases;
pub(crate) use local::{FitError, LocalJudge, local};
pub use voxcheck_core::engine::{Answer, Judge, Question, Subject, Verdict};
