//! The parser of criteria. Its sources are included, since its crate would build the engines.

#[path = "../../src/judge/criterion/mod.rs"]
mod criterion;
#[path = "../../src/judge/wording.rs"]
mod wording;

/// Each rule of a criterion, as its questions.
pub(crate) fn questions(criterion: &str) -> Vec<Vec<String>> {
    let rules = criterion::rules(criterion).into_iter();
    rules.map(|rule| rule.clauses.into_iter().map(|clause| clause.question).collect()).collect()
}
