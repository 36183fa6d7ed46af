//! The model's labels for a criterion's pieces, held to what their wording allows.

use super::super::wording::matches;
use super::cues::{DUTY, EXCEPTION, JOINED, OF_THE_VERDICT, OTHERWISE, PERMISSION, is_condition};
use super::pieces::{Opening, Piece};

/// What the model says of a piece.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::judge) enum Label {
    Demand,
    /// It only completes the piece before it.
    Same,
    Condition,
    Exception,
    /// Background or permission.
    Note,
}

/// Pieces that belong together.
pub(super) struct Group {
    pub(super) label: Label,
    pub(super) opening: Opening,
    pub(super) text: String,
}

/// The label that `piece` keeps, and that the model is shown when it labels the next.
pub(super) fn borne_out(given: Label, piece: &Piece<'_>, is_first: bool) -> Label {
    let &Piece { text, opening } = piece;
    let is_remark = text.starts_with('(') && text.trim_end_matches(',').contains(',');
    let is_advice = !is_first && matches(&OF_THE_VERDICT, text);
    // A proviso can excuse the bot, so the model's word for it is not enough.
    match given {
        Label::Condition if !is_condition(text) || is_remark => Label::Same,
        Label::Demand | Label::Same if opening != Opening::Item && is_advice => Label::Note,
        // A sentence is a demand unless the model is sure, and the wording allows, that it is none.
        Label::Same if opening == Opening::Sentence && matches(&PERMISSION, text) => Label::Note,
        Label::Note if matches(&DUTY, text) && !is_advice => Label::Demand,
        Label::Exception if !matches(&EXCEPTION, text) => Label::Same,
        given => given,
    }
}

/// Joins each piece that completes another to it.
pub(super) fn grouped<'a>(pieces: impl Iterator<Item = (&'a Piece<'a>, Label)>) -> Vec<Group> {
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
