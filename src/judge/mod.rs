//! From a criterion to a verdict.
//!
//! `criterion` divides a criterion into demands, and `view` puts the conversation into plain form.
//! `evidence` has code (`counts`, `values`, `order`, `filler`) or the `model` answer for each demand, and
//! `thresholds` turns the answers into a verdict and its findings. `cases` and `agreement` measure
//! the whole.

mod agreement;
mod cases;
mod counts;
mod criterion;
mod evidence;
mod filler;
mod fitted;
mod local;
mod misheard;
mod model;
mod odds;
mod order;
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
pub(crate) use criterion::Demand;
pub(crate) use local::{FitError, LocalJudge, local};
pub(crate) use prompt::rehearsals;
pub use voxcheck_core::engine::{
    Answer, Finding, Judge, Part, Question, Quote, Source, Subject, Verdict,
};

/// Rises with any change to the prompts or the code that could change a verdict.
const METHOD: u32 = 5;
