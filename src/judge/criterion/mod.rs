//! Divides a criterion into demands, so that code does the logic of "and", "if" and "unless".
//!
//! Code offers the criterion's pieces, and the model gives each a label. It writes no words of its
//! own, so no word is lost. A clause that it is in doubt about stays with its neighbour, and such a
//! sentence is a demand.

mod cues;
mod pieces;
mod reach;
#[cfg(test)]
mod tests;

use fancy_regex::Regex;

use super::wording::{has_negation, is_one_of, matches};
use cues::{
    ANY_EXCEPTION, DUTY, EXCEPTION, JOINED, OF_THE_VERDICT, OTHERWISE, PERMISSION, REPORTS,
    is_condition,
};
use pieces::{Opening, Piece, is_marker, pieces};
use reach::governed;

/// What the model says of a piece.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Label {
    Demand,
    /// It only completes the piece before it.
    Same,
    Condition,
    Exception,
    /// Background or permission.
    Note,
}

/// Something that the bot must do, or must not.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Demand {
    pub(crate) text: String,
    /// Any one of these can excuse the bot.
    pub(crate) provisos: Vec<Proviso>,
}

impl Demand {
    /// Whether saying nothing could meet it.
    pub(super) fn is_negative(&self) -> bool {
        has_negation(&self.text)
    }

    /// Whether its own words may excuse the bot, in a way that could not be made a proviso.
    pub(super) fn may_hold_an_excuse(&self) -> bool {
        let report = REPORTS.find(&self.text).ok().flatten();
        let reported = report.map_or("", |report| &self.text[report.start()..]);
        matches(&ANY_EXCEPTION, &self.text)
            || reported.split(' ').any(|it| is_one_of("if when", it))
    }
}

/// A case that decides whether a demand applies.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Proviso {
    pub(crate) text: String,
    /// Whether the bot is excused if the case arises, and not if it does not.
    pub(crate) is_exception: bool,
    /// Whether the wording leaves it open that this governs the demand at all.
    pub(crate) is_doubtful: bool,
}

impl Proviso {
    fn doubted(&self) -> Self {
        Self { is_doubtful: true, ..self.clone() }
    }

    fn negated(&self) -> Self {
        Self { is_exception: !self.is_exception, ..self.clone() }
    }
}

/// Pieces that belong together.
struct Group {
    label: Label,
    opening: Opening,
    text: String,
}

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
        let is_remark =
            piece.text.starts_with('(') && piece.text.trim_end_matches(',').contains(',');
        let is_advice = !labelled.is_empty() && matches(&OF_THE_VERDICT, piece.text);
        // A proviso can excuse the bot, so the model's word for it is not enough.
        let checked = match given {
            Label::Condition if !is_condition(piece.text) || is_remark => Label::Same,
            Label::Demand | Label::Same if piece.opening != Opening::Item && is_advice => {
                Label::Note
            }
            // A sentence is a demand unless the model is sure, and the wording allows, that it is none.
            Label::Same
                if piece.opening == Opening::Sentence && matches(&PERMISSION, piece.text) =>
            {
                Label::Note
            }
            Label::Note if matches(&DUTY, piece.text) && !is_advice => Label::Demand,
            Label::Exception if !matches(&EXCEPTION, piece.text) => Label::Same,
            given => given,
        };
        labelled.push((piece.text, checked));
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

fn grouped<'a>(pieces: impl Iterator<Item = (&'a Piece<'a>, Label)>) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for (&Piece { text, opening }, label) in pieces {
        let is_after_condition = groups
            .last()
            .is_some_and(|last| last.label == Label::Condition && last.text.ends_with(','));
        let label = match label {
            _ if opening != Opening::Item && matches(&OTHERWISE, text) => Label::Demand,
            Label::Same if opening == Opening::Sentence => Label::Demand,
            // What follows a condition's comma is what it governs.
            Label::Same if is_after_condition && !matches(&JOINED, text) => Label::Demand,
            label => label,
        };
        let continues = |last: &&mut Group| match (last.label, label) {
            _ if opening != Opening::Clause => false,
            // "It may offer a voucher if asked" is all permission.
            (Label::Note, Label::Condition | Label::Exception) | (_, Label::Same) => true,
            // Half of an exception must not excuse the bot.
            (Label::Exception, Label::Demand) => !last.text.ends_with([',', ')']),
            _ => false,
        };
        match groups.last_mut().filter(continues) {
            Some(last) => last.text = format!("{} {text}", last.text),
            None => groups.push(Group { label, opening, text: text.into() }),
        }
    }
    groups
}

fn without(opening: &Regex, text: &str) -> String {
    opening.try_replacen(text, 1, "").map_or(text.into(), Into::into)
}

/// `text` on one line, less what only joined it to its neighbours.
fn tidy(text: &str) -> String {
    let joins = |word: &&str| is_marker(word) || ["and", "but"].contains(word);
    let line = Vec::from_iter(text.split_whitespace().skip_while(joins)).join(" ");
    let line = line.trim_end_matches([',', ';', ':', '.']);
    let is_bracketed = line.rfind('(').is_none_or(|start| start == 0) && line.ends_with(')');
    let line =
        if is_bracketed { line.trim_matches(['(', ')']).trim_end_matches('.') } else { line };
    if line.is_empty() { text.trim().into() } else { line.into() }
}
