//! The divider of criteria. Its sources are included, since its crate would build the engines.

#[allow(dead_code)]
#[path = "../../src/judge/criterion/mod.rs"]
mod criterion;
#[allow(dead_code)]
#[path = "../../src/judge/wording.rs"]
mod wording;

use criterion::Label;

/// The demands of a criterion, with labels that depend on its pieces in the model's place.
pub(crate) fn demands(criterion: &str) -> Vec<String> {
    let labels = [Label::Demand, Label::Same, Label::Condition, Label::Exception, Label::Note];
    let label = |_: &[(&str, Label)], piece: &str| {
        Ok::<_, std::convert::Infallible>(labels[piece.len() % 5])
    };
    let Ok(demands) = criterion::demands(criterion, label);
    demands.into_iter().map(|demand| demand.text).collect()
}
