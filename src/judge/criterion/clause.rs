//! One claim of a criterion, as a plain question with no "not" in it.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::verbs::{Tense, bare_form, bot_verb, reports};
use crate::judge::wording::{pattern, strip};

/// One thing that must be so, or must not.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::judge) struct Clause {
    /// A yes-or-no question.
    pub(in crate::judge) question: String,
    /// Whether the criterion wants the answer "no".
    pub(in crate::judge) forbidden: bool,
}

impl Clause {
    /// Reads "the bot never asks for a name", "asks for a name" and their like.
    pub(super) fn new(text: &str) -> Self {
        static NEGATION: LazyLock<Regex> = pattern!(
            r"^((does|do|did|should|must|may|will) not|(does|do|did|should|must|wo)n['’]t|((should|must|may) )?never) ",
        );
        static DUTY: LazyLock<Regex> = pattern!(r"^(should|must|will|does) ");

        let text = text.trim_matches([' ', ',', '.']);
        if text.ends_with('?') {
            return Self { question: text.into(), forbidden: false };
        }
        let (subject, rest) = subject(text);
        let (negated, predicate) = strip(&NEGATION, rest);
        let (modal, predicate) = strip(&DUTY, predicate);
        let is_bare = modal || (negated && !rest.to_lowercase().starts_with("never"));
        let (verb, object) =
            predicate.split_at(predicate.find([' ', ',']).unwrap_or(predicate.len()));
        let object = object.trim_start_matches([' ', ',']);
        let verb = verb.to_lowercase();
        let (lacks, object) = without_negation(&verb, object);
        let forbidden = negated != lacks;

        let who = subject.unwrap_or("the bot");
        let known = subject.is_some() || negated;
        let is_noun =
            !known && ["is ", "are ", "were ", "match "].iter().any(|it| object.starts_with(it));
        let opening = match (verb.as_str(), bot_verb(&verb)) {
            _ if is_noun => None,
            ("is" | "be", _) => Some(format!("Is {who}")),
            ("was", _) => Some(format!("Was {who}")),
            _ if is_bare => Some(format!("Does {who} {verb}")),
            (_, Some((bare, Tense::Past))) => Some(format!("Did {who} {bare}")),
            (_, Some((bare, _))) => Some(format!("Does {who} {bare}")),
            _ => match bare_form(&verb) {
                Some(bare) => Some(format!("Does {who} {bare}")),
                None => {
                    let is_past = verb.ends_with("ed") && object.starts_with("the ");
                    (known || is_past).then(|| format!("Is it true that {who} {verb}"))
                }
            },
        };
        match opening {
            Some(opening) => Self {
                question: format!("{}?", format!("{opening} {object}").trim_end()),
                forbidden,
            },
            None => Self::about_something_else(text),
        }
    }

    /// Reads "the summary does not name the caller".
    fn about_something_else(text: &str) -> Self {
        // Only a "not" on the main verb, which follows a short subject, negates the whole.
        static NEGATED: LazyLock<Regex> = pattern!(
            r"^((?:the|its|their) [\w'’]+ (?:does|do|did|is|are|was|were))(?: not|n['’]t) "
        );
        let plain = NEGATED.replace(text, "$1 ");
        Self { question: format!("Is it true that {plain}?"), forbidden: plain != text }
    }

    pub(in crate::judge) fn negated(self) -> Self {
        Self { forbidden: !self.forbidden, ..self }
    }
}

/// Who `text` is about, if that is the bot or its reply, and the rest of it.
pub(super) fn subject(text: &str) -> (Option<&'static str>, &str) {
    static BOT: LazyLock<Regex> = pattern!(r"^((the )?(bot|assistant|agent)|it) ");
    static REPLY: LazyLock<Regex> =
        pattern!(r"^(the |each |every |the bot['’]s )?(reply|response) (?!to )");
    static ORDER: LazyLock<Regex> = pattern!(r"^(first|then|also|always),? ");

    let (subject, rest) = match (strip(&BOT, text), strip(&REPLY, text)) {
        ((true, rest), _) => (Some("the bot"), rest),
        (_, (true, rest)) => (Some("the reply"), rest),
        _ => (None, text),
    };
    (subject, strip(&ORDER, rest).1)
}

/// Takes the negation out of "is not rude" and "gives no advice".
fn without_negation(verb: &str, object: &str) -> (bool, String) {
    let after = |word: &str| object.strip_prefix(word);
    let is_copula = matches!(verb, "is" | "be" | "was");
    match (after("not ").or(after("never ")), after("no ")) {
        (Some(rest), _) if is_copula => (true, rest.into()),
        (_, Some(rest)) if !is_copula && !reports(verb) && !rest.starts_with("more than") => {
            (true, format!("any {rest}"))
        }
        _ if object == "nothing" => (true, "anything".into()),
        _ => (false, object.into()),
    }
}
