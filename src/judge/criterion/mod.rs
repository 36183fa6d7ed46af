//! Divides a criterion into demands, so that code does the logic of "and", "if" and "unless".
//!
//! Code offers the criterion's pieces, and the model gives each a label. It writes no words of its
//! own, so no word is lost. A clause that it is in doubt about stays with its neighbour, and such a
//! sentence is a demand.

mod cues;
mod demand;
mod labels;
mod pieces;
mod reach;
#[cfg(test)]
mod tests;

pub(crate) use demand::{Demand, Proviso};
pub(super) use labels::Label;
use labels::{borne_out, grouped};
use pieces::{Opening, pieces, tidy};
use reach::governed;

/// The demands of `criterion`; at least one. `label` is given the pieces that have their labels,
/// and the next.
pub(super) fn demands<E>(
    criterion: &str,
    mut label: impl FnMut(&[(&str, Label)], &str) -> Result<Label, E>,
) -> Result<Vec<Demand>, E> {
    let whole = Demand { text: tidy(criterion), provisos: Vec::new() };
    let pieces = pieces(criterion);
    if pieces.len() < 2 {
        return Ok(vec![whole]);
    }
    let mut labelled = Vec::new();
    for piece in &pieces {
        let given = match piece.opening {
            Opening::Item => Label::Demand,
            _ => label(&labelled, piece.text)?,
        };
        labelled.push((piece.text, borne_out(given, piece, labelled.is_empty())));
    }
    let groups = grouped(pieces.iter().zip(labelled.iter().map(|it| it.1)));
    let mut demands = governed(&groups).unwrap_or_default();
    let is_plain = demands.iter().all(|demand| demand.provisos.is_empty());
    if is_plain && demands.len() < 2 {
        demands.clear();
    }
    // What ties the demands together, such as their order, is in none of them.
    demands.extend(is_plain.then_some(whole));
    Ok(demands)
}
