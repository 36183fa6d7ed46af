//! Reads a line of the caller's out of what the model has written so far.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::prompt::{AGENT, CALLER};
use crate::text::has_words;

const MOST_SENTENCES: usize = 3;

/// How much of a line there is. More text only ever adds sentences to it.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct WrittenTurn {
    /// Those that are finished, as they should be said.
    pub(super) sentences: Vec<String>,
    pub(super) hangs_up: bool,
    /// Whether it would have hung up, had it had leave to.
    pub(super) was_kept: bool,
    pub(super) is_over: bool,
}

/// Whether more text may follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Writing {
    UnderWay,
    Finished,
}

/// Whether the caller may hang up with this line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MayHangUp {
    No,
    /// With a farewell alone, and not in the same breath as an answer.
    IfAtOnce,
    Yes,
}

impl MayHangUp {
    /// For a line after the bot's `reply`, who needs the caller to stay if it asked for something.
    pub(super) fn after(reply: &str) -> Self {
        let is_waiting = is_question(reply) && !reply.to_lowercase().contains("anything else");
        if is_waiting { Self::IfAtOnce } else { Self::Yes }
    }
}

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

impl WrittenTurn {
    /// A caller who may not hang up yet has its farewell left out.
    pub(super) fn read(text: &str, progress: Writing, mut may_hang_up: MayHangUp) -> Self {
        static END: LazyLock<Regex> = LazyLock::new(|| {
            regex(&format!(r"\n|\b(?:{AGENT}|{CALLER}):|([\[(*](?i:hangs?|ends? (?:the )?call))"))
        });
        let end = END.captures(text).ok().flatten();
        let is_over = end.is_some() || progress == Writing::Finished;
        let marked = end.as_ref().is_some_and(|end| end.get(1).is_some());
        let length = end.and_then(|end| end.get(0)).map_or(text.len(), |end| end.start());

        let mut line = Self { is_over, ..Self::default() };
        for sentence in sentences(&spoken(&text[..length]), is_over) {
            if is_farewell(sentence) {
                let hangs_up = may_hang_up != MayHangUp::No;
                line.sentences.extend(hangs_up.then(|| sentence.to_owned()));
                return Self { hangs_up, was_kept: !hangs_up, is_over: true, ..line };
            }
            // Whoever asks a question stays for the answer.
            if may_hang_up == MayHangUp::IfAtOnce || is_question(sentence) {
                may_hang_up = MayHangUp::No;
            }
            line.sentences.push(sentence.to_owned());
            if line.sentences.len() == MOST_SENTENCES {
                line.is_over = true;
                break;
            }
        }
        let hangs_up = marked && may_hang_up != MayHangUp::No;
        Self { hangs_up, was_kept: marked && !hangs_up, ..line }
    }
}

/// Without stage directions and markup, and without one that is still open.
fn spoken(text: &str) -> String {
    static ASIDE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"\((?![\d ]+\))[^)]*(\)|$)|(?<!\*)\*(?!\*)[^*]*(\*|$)|[*"“”]"#));
    // Within a sentence, brackets are a blank that was not filled in.
    static DIRECTION: LazyLock<Regex> = LazyLock::new(|| regex(r"(^|(?<=[.!?]))\s*\[[^\]]*(\]|$)"));
    let text = ASIDE.replace_all(text, "");
    DIRECTION.replace_all(&text, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The finished sentences of `text`. A full stop counts only once the next sentence has begun.
fn sentences(text: &str, is_over: bool) -> Vec<&str> {
    static STOP: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"[?!。？！]",
            r"|(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\b[A-Z])\.+(?= [\p{Lu}¿¡])",
        ))
    });
    let ends = STOP.find_iter(text).flatten().map(|stop| stop.end());
    let mut start = 0;
    let sentence = |end| text[std::mem::replace(&mut start, end)..end].trim();
    ends.chain(is_over.then_some(text.len())).map(sentence).filter(|one| has_words(one)).collect()
}

pub fn is_question(sentence: &str) -> bool {
    sentence.ends_with(['?', '？'])
}

fn is_farewell(sentence: &str) -> bool {
    static FAREWELL: LazyLock<Regex> = LazyLock::new(|| {
        regex(concat!(
            r"(?i)(?<!say )(?<!saying )\b(good[- ]?bye|bye|have a \w+ (day|evening|night)(?=\W*$)",
            r"|auf wieder(hören|sehen)|tschüss|adiós|hasta luego|au revoir)\b",
        ))
    });
    !is_question(sentence) && FAREWELL.is_match(sentence).unwrap_or(false)
}
