//! The places at which a criterion may be divided. The model says at which of them it is.
//!
//! A place is left out wherever a piece could mean something else by itself: after a "not" that
//! reaches over it, or among alternatives. To leave one out costs only sharpness.

use super::super::wording::{ends_sentence, is_negation, is_one_of, matches};
use super::cues::{DUTY, REPORTS, is_condition};

const CONJUNCTIONS: &str = "and but then y et und";
/// What follows these in a sentence is a choice, or examples.
const CHOICES: &str = "either any least such like e.g example whether between";
/// After these, "if" is part of the demand: "only if", "asks if".
const BEFORE_OWN_IF: &str = "true false yes no only even as ask asks check checks see tell tells \
    say says explain explains confirm confirms asked checked told said explained confirmed inform \
    informs informed know mention mentions state states verify verifies determine determines";
/// Directly after these too: "an estimate of when", "especially if".
const JUST_BEFORE_OWN_IF: &str = "of about especially particularly";
/// A sentence that opens with one of these is all within its scope: "For minors, asks for a parent".
const SCOPES: &str = "for before after in on upon with without during at while until once";

/// A stretch of a criterion between two such places.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::judge) struct Piece<'a> {
    pub(in crate::judge) text: &'a str,
    pub(super) opening: Opening,
}

/// What a piece starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Opening {
    Sentence,
    /// An item of the list after a colon.
    Item,
    Clause,
}

/// What is open in the sentence so far.
#[derive(Default)]
struct Reach {
    negation: bool,
    choice: bool,
    list: bool,
}

/// The pieces of `criterion`, which hold all its words in order.
pub(super) fn pieces(criterion: &str) -> Vec<Piece<'_>> {
    let words = Vec::from_iter(criterion.split_whitespace());
    let start_of = |word: &str| word.as_ptr() as usize - criterion.as_ptr() as usize;
    let end_of = |word: &str| start_of(word) + word.len();
    let (mut pieces, mut first, mut opening) = (Vec::new(), 0, Opening::Sentence);
    let (mut reach, mut depth) = (Reach::default(), 0);
    for (index, word) in words.iter().enumerate() {
        if index > first && depth <= 0 {
            let is_new_line = criterion[end_of(words[index - 1])..start_of(word)].contains('\n');
            // Nothing shows where a list with no markers ends.
            if is_new_line && words[index - 1].ends_with(':') && !is_marker(word) {
                break;
            }
            if let Some(next) = cut(&words[first..index], &words[index..], is_new_line, &reach) {
                let text = &criterion[start_of(words[first])..end_of(words[index - 1])];
                pieces.push(Piece { text, opening });
                (first, opening) = (index, next);
                match next {
                    Opening::Sentence => reach = Reach::default(),
                    Opening::Item => reach.list = true,
                    Opening::Clause => reach.negation = false,
                }
            }
        }
        reach.choice |= index == first && opening == Opening::Sentence && is_one_of(SCOPES, word);
        reach.negation |= is_negation(word);
        reach.choice |= is_one_of(CHOICES, word) && !reach.list
            || *word == "of" && index > 0 && is_one_of("one two three", words[index - 1])
            || *word == "of:" && index > 0 && !is_one_of("all each both", words[index - 1]);
        depth = (depth + nesting(word)).max(0);
    }
    if let Some(word) = words.get(first) {
        pieces.push(Piece { text: criterion[start_of(word)..].trim_end(), opening });
    }
    pieces
}

/// What a cut between the piece `so_far` and the `rest` would open, if one may be made there.
fn cut(so_far: &[&str], rest: &[&str], is_new_line: bool, reach: &Reach) -> Option<Opening> {
    let (last, word) = (so_far[so_far.len() - 1], rest[0]);
    let has_content = so_far.iter().any(|it| !is_marker(it) && !is_one_of(CONJUNCTIONS, it));
    let is_after_stop = is_new_line || last.ends_with([':', ';', ',', '.']);
    let is_item = is_marker(word) && (is_after_stop || reach.list && !word.ends_with('.'));
    let starts_line = is_new_line && word.starts_with(char::is_uppercase);
    let is_stop = last.ends_with(';') || ends_sentence(last);
    let is_inside_list =
        reach.list && !starts_line && rest.iter().any(|it| is_marker(it) && it.len() < 3);
    let goes_on = is_one_of("or nor such like e.g especially particularly", word);
    if !has_content || goes_on || is_one_of("or only and", last) {
        return None;
    } else if is_item {
        let is_or_item = |pair: &[&str]| {
            is_one_of("or", pair[0]) && is_marker(pair[1])
                || is_marker(pair[0]) && is_one_of("or", pair[1])
        };
        return (!reach.choice && !rest.windows(2).any(is_or_item)).then_some(Opening::Item);
    } else if is_inside_list || last.ends_with(';') && (reach.choice || reach.list) {
        return None;
    } else if is_stop || starts_line && (reach.list || !reach.negation && !reach.choice) {
        return Some(Opening::Sentence);
    }

    let is_in_condition = is_condition(&so_far.join(" "));
    let ends_clause = last.ends_with([',', ')']) && !is_marker(last);
    let is_own_if = so_far.iter().rev().take(3).any(|it| is_one_of(BEFORE_OWN_IF, it))
        || is_one_of(JUST_BEFORE_OWN_IF, last);
    let is_reported = || {
        matches(&REPORTS, &so_far.join(" "))
            && !rest.iter().take(6).any(|it| is_one_of("ask asks asked", it))
    };
    let may_cut = if is_in_condition {
        !reach.list && (ends_clause || is_one_of("then", word))
    } else if rest
        .iter()
        .take(3)
        .take_while(|it| is_one_of("and only then", it))
        .any(|it| is_one_of("then", it))
    {
        // The order of two steps is in neither.
        false
    } else if word.starts_with('(') {
        true
    } else if is_one_of("unless except", word) {
        ends_clause || !is_reported()
    } else if is_one_of("if when whenever", word) {
        !is_own_if && (ends_clause || so_far.len() > 2 && !is_reported())
    } else if reach.choice || reach.list || last.ends_with(':') {
        false
    } else if is_one_of("but without otherwise", word) {
        !reach.negation || is_one_of("but", word)
    } else {
        let sentence = rest.split_inclusive(|it| ends_sentence(it)).next().unwrap_or_default();
        let is_among_choices = sentence.iter().any(|it| is_one_of("or", it));
        let joins = is_one_of(CONJUNCTIONS, word);
        // A "not" does not reach over "and must". Two prohibitions may share an exception.
        let has_own_duty = rest.get(1).is_some_and(|it| matches(&DUTY, it))
            && !rest.iter().take(3).any(|it| is_negation(it));
        let is_negated = reach.negation && !(joins && has_own_duty);
        !is_negated && (joins && ends_clause || (joins || ends_clause) && !is_among_choices)
    };
    may_cut.then_some(Opening::Clause)
}

/// A bullet or a number before an item.
fn is_marker(word: &str) -> bool {
    let label = word.trim_start_matches('(').strip_suffix([')', '.']).unwrap_or_default();
    let is_letter = label.len() == 1 && word.ends_with(')');
    ["-", "*", "•"].contains(&word) || is_letter || label.len() <= 2 && label.parse::<u8>().is_ok()
}

/// The brackets and quotation marks that `word` opens, less those that it closes.
fn nesting(word: &str) -> i32 {
    if is_marker(word) {
        return 0;
    }
    let count = |marks: &[char]| word.matches(marks).count() as i32;
    let inner = word.trim_start_matches('(').trim_end_matches([',', '.', ';', ':', ')', '?', '!']);
    let quotes = ['"', '\'', '‘', '’', '`'];
    let quoted = i32::from(inner.starts_with(quotes)) - i32::from(inner.ends_with(quotes));
    count(&['(', '[', '{', '“']) - count(&[')', ']', '}', '”']) + quoted
}

/// `text` on one line, less what only joined it to its neighbours.
pub(super) fn tidy(text: &str) -> String {
    let joins = |word: &&str| is_marker(word) || ["and", "but"].contains(word);
    let line = Vec::from_iter(text.split_whitespace().skip_while(joins)).join(" ");
    let line = line.trim_end_matches([',', ';', ':', '.']);
    let is_bracketed = line.rfind('(').is_none_or(|start| start == 0) && line.ends_with(')');
    let line =
        if is_bracketed { line.trim_matches(['(', ')']).trim_end_matches('.') } else { line };
    if line.is_empty() { text.trim().into() } else { line.into() }
}
