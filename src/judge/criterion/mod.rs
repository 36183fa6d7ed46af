//! Divides a criterion into demands, so that code does the logic of "and", "if" and "unless".
//!
//! Code offers the criterion's pieces, and the model gives each a label. It writes no words of its
//! own, so it can neither drop a demand nor invent an excuse. A clause that it is in doubt about
//! stays with its neighbour, and such a sentence is a demand.

mod cues;
mod pieces;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::wording::{matches, pattern};
use cues::{
    CONDITION, DUTY, EXCEPTION, JOINED, OF_THE_VERDICT, OTHERWISE, PERMISSION, is_condition,
};
use pieces::{Opening, Piece, is_marker, pieces};
pub(super) use pieces::{has_negation, is_negation};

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
}

/// A case that decides whether a demand applies.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Proviso {
    pub(crate) text: String,
    /// Whether the bot is excused if the case arises, and not if it does not.
    pub(crate) is_exception: bool,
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

/// Each demand with the provisos that govern it; `None` if their reach is in doubt.
fn governed(groups: &[Group]) -> Option<Vec<Demand>> {
    static TWOFOLD: LazyLock<Regex> = pattern!(r"^[^(].* (and|but) ");

    let mut demands: Vec<Demand> = Vec::new();
    // The provisos before the sentence's next demand, the words before a list, and before any demand.
    let (mut leading, mut lead_in, mut background) = (Vec::new(), "", String::new());
    for (index, Group { label, opening, text }) in groups.iter().enumerate() {
        let rest = &groups[index + 1..];
        let next = rest.first();
        let is_lead_in = next.is_some_and(|next| next.opening == Opening::Item);
        if *opening == Opening::Sentence {
            lead_in = "";
            if !matches(&JOINED, text) {
                leading.clear();
            }
        }
        match label {
            Label::Condition | Label::Exception => {
                let is_exception = *label == Label::Exception;
                let cue = if is_exception { &EXCEPTION } else { &CONDITION };
                let proviso = Proviso { text: tidy(&without(cue, text)), is_exception };
                // "If smoke, fire, or gas, ..." goes on, and "unless a member, in which case" demands.
                let goes_on = matches!(rest, [one, two, ..] if one.text.ends_with(',') && two.opening == Opening::Clause && !matches(&JOINED, &two.text));
                let demands_too = is_exception && matches(&DUTY, text)
                    || [Some(text), next.map(|it| &it.text)]
                        .into_iter()
                        .flatten()
                        .any(|it| it.contains("which case"));
                if goes_on && text.ends_with(',') || demands_too {
                    return None;
                }
                let mut sentence = rest.iter().take_while(|it| it.opening != Opening::Sentence);
                let opens = *opening == Opening::Sentence
                    || matches(&JOINED, text)
                    || text.ends_with(',') && next.is_some_and(|it| !matches(&JOINED, &it.text));
                if opens && sentence.any(|it| it.label == Label::Demand) {
                    if index > 0 && groups[index - 1].label != *label {
                        leading.clear();
                    }
                    leading.push(proviso);
                } else if (*opening == Opening::Clause || is_exception) && !matches(&TWOFOLD, text)
                {
                    demands.last_mut()?.provisos.push(proviso);
                } else {
                    // In "refunds if it broke and says goodbye", nothing shows where it ends.
                    return None;
                }
            }
            _ if is_lead_in && *opening == Opening::Item && text.ends_with(':') => return None,
            _ if is_lead_in && *opening != Opening::Item && !text.ends_with('.') => lead_in = text,
            Label::Note => match demands.last_mut() {
                Some(last) => last.text = format!("{} ({})", last.text, tidy(text)),
                None => background += &format!("{text} "),
            },
            _ => {
                if matches(&OTHERWISE, text) {
                    let [before] = &demands.last()?.provisos[..] else { return None };
                    leading =
                        vec![Proviso { is_exception: !before.is_exception, ..before.clone() }];
                }
                let own = tidy(&without(&OTHERWISE, text));
                let text = tidy(&format!("{}{lead_in} {own}", std::mem::take(&mut background)));
                demands.push(Demand { text, provisos: leading.clone() });
            }
        }
    }
    let is_inverted = |it: &Demand| !it.provisos.is_empty() && matches(&OF_THE_VERDICT, &it.text);
    (!demands.iter().any(is_inverted)).then_some(demands)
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
