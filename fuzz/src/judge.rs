//! The parts of the judge that need no model.

#[path = "../../src/judge/criterion/mod.rs"]
mod criterion;
#[path = "../../src/judge/question.rs"]
mod question;
#[path = "../../src/judge/wording.rs"]
mod wording;

pub(crate) use question::{Question, Verdict};

/// Each rule of a criterion, as its questions.
pub(crate) fn questions(criterion: &str) -> Vec<Vec<String>> {
    let rules = criterion::rules(criterion).into_iter();
    rules.map(|rule| rule.clauses.into_iter().map(|clause| clause.question).collect()).collect()
}
