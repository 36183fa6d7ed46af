//! From a criterion to a verdict.

mod question;

pub use question::{Answer, Judge, Question, Subject, Verdict};
