//! The wording that must bear out a label before the label can excuse the bot.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::super::wording::{matches, pattern};

pub(super) static CONDITION: LazyLock<Regex> = pattern!(concat!(
    r"^\W*((and|but|then) )?((if|when|whenever|in case|provided( that)?|si|cuando|quand|lorsque",
    r"|wenn|falls|se|quando|als)\b\W*|(?=should (the|a|an|they)\b))",
));
/// Not a bare "except": in "nothing except the balance", it excuses nothing else.
pub(super) static EXCEPTION: LazyLock<Regex> = pattern!(
    r"^\W*(unless|except (if|when|where)|salvo (si|que)|a menos que|sauf si|außer wenn|tenzij)\b\W*"
);
pub(super) static ANY_EXCEPTION: LazyLock<Regex> =
    pattern!(r"\b(unless|except)\b|\([^)]*\bmay (skip|omit|leave)\b");
/// Words about the verdict, and not about the bot: "the test passes if", "answer no while".
pub(super) static OF_THE_VERDICT: LazyLock<Regex> = pattern!(concat!(
    r"\b(pass(es)?|fail(s|ure)?|succeeds?|success(ful)?|criterion|answer (yes|no|continue)",
    r"|(the|this) (test|goal)|(is|as) (achieved|satisfied|met|correct|acceptable|complete))\b",
));
pub(super) static PERMISSION: LazyLock<Regex> = pattern!(
    r"^(?!.*\b(no|not|never|only)\b).*\b(may|(is|are) (also )?(fine|ok|okay|acceptable))\b"
);
pub(super) static DUTY: LazyLock<Regex> = pattern!(r"\b(must|should|never|always)\b");
pub(super) static JOINED: LazyLock<Regex> = pattern!(r"^(and|but|then)\b");
pub(super) static TWOFOLD: LazyLock<Regex> = pattern!(r"^[^(].* (and|but) ");
pub(super) static THEN: LazyLock<Regex> = pattern!(r"^(and )?then\b");
/// A sentence that may still be under the condition of the one before, unless it is [`ABSOLUTE`].
pub(super) static CARRIES_ON: LazyLock<Regex> = pattern!(r"^(and|but|also|it|they)\b");
pub(super) static ABSOLUTE: LazyLock<Regex> = pattern!(r"\b(never|always|regardless)\b");
pub(super) static INSTEAD: LazyLock<Regex> = pattern!(r"\binstead\b");
/// What the bot must tell the caller to do, which may have an "if" of its own.
pub(super) static INSTRUCTS: LazyLock<Regex> = pattern!(
    r"\b(tells?|told|advis\w+|remind\w*|warn\w*|instruct\w*|urg\w+|invit\w+) (\w+ ){0,3}to "
);
/// What the bot must say is so. An "if" after it is part of that, unless it is about being asked.
pub(super) static REPORTS: LazyLock<Regex> = pattern!(concat!(
    r"\b(says?|said|tells?|told|stat(es?|ed)|(explain|mention|inform|warn|remind)(s|ed)?)",
    r" (.* )?(that|is|are|will) ",
));
pub(super) static OTHERWISE: LazyLock<Regex> =
    pattern!(r"^\W*((and|but) )?(otherwise|else|if not,)\W*");

pub(super) fn is_condition(text: &str) -> bool {
    matches(&CONDITION, text) && !matches(&OTHERWISE, text)
}

/// `text` less its `opening` cue.
pub(super) fn without(opening: &Regex, text: &str) -> String {
    opening.try_replacen(text, 1, "").map_or(text.into(), Into::into)
}
