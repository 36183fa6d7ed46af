//! E-mail and web addresses, in which every mark counts: "jo dot lee at example dot com".
//!
//! Speech does not show where an address's words part, so spaces are ignored. Each piece of a
//! transcript has a few spellings, and the address must be a run of them.

use super::lexeme::{fold, is_among, is_hyphen};
use super::locale::Locale;
use super::value::{Manner, Reading, Scope, Token, tokens_in};

/// Each mark, and its names in English, Spanish, German and French.
const MARKS: [(&str, &str); 5] = [
    ("@", "at arroba arobase arrobase"),
    (".", "dot period punto punkt point"),
    ("_", "underscore unterstrich"),
    ("-", "dash hyphen minus guion bindestrich tiret"),
    ("+", "plus mas"),
];

/// Whether `phrase` has an e-mail address in writing.
pub(super) fn has_email(phrase: &str) -> bool {
    let mut addresses = phrase.split_whitespace().filter_map(|word| word.split_once('@'));
    addresses.any(|(name, host)| name.ends_with(char::is_alphanumeric) && has_domain(host))
}

/// Whether `phrase` has a name such as example.com, or "example dot com".
pub(super) fn has_domain(phrase: &str) -> bool {
    phrase.contains(" dot ")
        || phrase.match_indices('.').any(|(at, _)| {
            let letters = phrase[at + 1..].chars().take(2).filter(|c| c.is_alphabetic());
            phrase[..at].ends_with(char::is_alphanumeric) && letters.count() == 2
        })
}

/// Whether `transcript` says `phrase`, and not as part of a longer address.
pub(super) fn holds(transcript: &str, phrase: &str, locale: Locale) -> bool {
    // Beside a written @, a word such as "dot" is only a word.
    let is_spoken = !phrase.contains('@');
    let wanted = pieces(phrase, locale);
    let spelling =
        |piece: &Piece| piece.mark.filter(|_| is_spoken).unwrap_or(&piece.spellings[0]).to_owned();
    let wanted: String =
        wanted.iter().flat_map(|it| [it.joints[0].to_owned(), spelling(it)]).collect();
    // How many bytes of the phrase each match so far has covered.
    let mut covered: Vec<usize> = Vec::new();
    let advance = |covered: &[usize], spellings: &[&str]| {
        let mut ends = Vec::new();
        for &start in covered {
            let fitting = spellings.iter().filter(|it| wanted[start..].starts_with(**it));
            ends.extend(fitting.map(|spelling| start + spelling.len()));
        }
        ends.sort_unstable();
        ends.dedup();
        ends
    };
    for piece in pieces(transcript, locale) {
        if !piece.is_bound && covered.last() == Some(&wanted.len()) {
            return true;
        }
        covered = advance(&covered, piece.joints);
        covered.extend((!piece.is_bound).then_some(0));
        covered = advance(&covered, &Vec::from_iter(piece.spellings.iter().map(String::as_str)));
    }
    covered.last() == Some(&wanted.len())
}

/// A word or a number. In each list, the first is what was written.
struct Piece {
    /// What may lie between it and the piece before.
    joints: &'static [&'static str],
    spellings: Vec<String>,
    /// The mark that it may name.
    mark: Option<&'static str>,
    /// Whether it and the piece before can only be of one address.
    is_bound: bool,
}

fn pieces(text: &str, locale: Locale) -> Vec<Piece> {
    let manner = Manner { reading: Reading::Quantity, scope: Scope::Simple, locale };
    let tokens = tokens_in(text, manner);
    let source = |token: &Token| fold(&text[token.span.clone()]);
    // The s of "it's" spells nothing.
    let is_spelled = |token: &Token| {
        let name = token.word().or(token.digits());
        name.is_some_and(|name| name.len() == 1 && name != "@") && !token.gap.contains(['\'', '’'])
    };
    let binds = |index: usize| mark(&tokens, index).is_some_and(|mark| mark != "@");
    let piece = |(index, token): (usize, &Token)| {
        let (previous, next) = (index.checked_sub(1), tokens.get(index + 1));
        let mut written = source(token);
        written.retain(|c| !c.is_whitespace() && !"'’,".contains(c));
        let mut spellings = vec![written];
        let named = mark(&tokens, index);
        spellings.extend(named.or(token.digits()).map(str::to_owned));
        // "J.O.E." is spelled, while j.r is two initials.
        spellings.extend(token.word().filter(|word| word.len() > 2).map(str::to_owned));
        let Some(previous) = previous else {
            return Piece { joints: &[""], spellings, mark: named, is_bound: false };
        };
        let is_spelling = is_spelled(&tokens[previous]) && is_spelled(token);
        let is_by_mark = mark(&tokens, previous).or(named).is_some();
        let joints: &[&str] = match token.gap {
            "." => &["."],
            "_" => &["_"],
            gap if gap.strip_prefix(is_hyphen) == Some("") => {
                if is_spelling || is_by_mark {
                    &["-", ""]
                } else {
                    &["-"]
                }
            }
            // A recognizer may take a spoken dot for a sentence's end.
            gap if gap.trim() == "." => &["", "."],
            _ => &[""],
        };
        let starts_clause = token.gap.contains(',') && next.is_some_and(|next| !is_spelled(next));
        let is_pronoun = starts_clause && matches!(token.word(), Some("i" | "a"));
        let is_bound = token.gap.is_empty()
            || !joints[0].is_empty()
            || is_spelling && token.may_continue() && !is_pronoun
            || token.is_close()
                && (binds(previous) || binds(index) && next.is_some_and(Token::is_close));
        Piece { joints, spellings, mark: named, is_bound }
    };
    tokens.iter().enumerate().map(piece).collect()
}

/// The mark that the token at `index` names. In a name of two words, the second stands for nothing.
fn mark(tokens: &[Token], index: usize) -> Option<&'static str> {
    let word = |index: Option<usize>| tokens.get(index?)?.word();
    match [index.checked_sub(1), Some(index), Some(index + 1)].map(word) {
        [_, Some("guion"), Some("bajo")]
        | [_, Some("tiret"), Some("bas" | "du")]
        | [_, Some("under"), Some("score")] => Some("_"),
        [Some("guion"), Some("bajo" | "medio"), _]
        | [Some("tiret" | "du"), Some("bas"), _]
        | [Some("tiret"), Some("du"), _]
        | [Some("under"), Some("score"), _]
        | [Some("at"), Some("sign"), _] => Some(""),
        [_, word, _] => {
            let word = word?;
            let found = MARKS.iter().find(|(mark, names)| word == *mark || is_among(word, names));
            found.map(|&(mark, _)| mark)
        }
    }
}
