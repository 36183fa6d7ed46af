//! Takes a criterion apart into plain questions, so that code does the logic.
//!
//! A small model answers "Does the bot promise a refund?" far better than it checks "apologizes
//! without promising a refund". Wording that is not recognised is asked about whole.

mod clause;
#[cfg(test)]
mod tests;
mod verbs;

use std::ops::Range;
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};

use super::wording::{matches, pattern, strip};
use crate::text::has_words;
pub(super) use clause::Clause;
use verbs::{Tense, bot_verb, reports};

/// Clauses that must all hold, wherever the condition does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Rule {
    pub(super) condition: Option<Clause>,
    pub(super) clauses: Vec<Clause>,
}

/// The rules that `criterion` states; at least one.
pub(super) fn rules(criterion: &str) -> Vec<Rule> {
    static BRACKETS: LazyLock<Regex> = pattern!(r" ?\(([^()]*)\)");
    static STOP: LazyLock<Regex> =
        pattern!(r"; |(?<=(?-i:[a-z]{4}))\. (?=(?-i:The|It|If|When|Do|Never)\b)");

    let whole = criterion.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut vetoes = Vec::new();
    let text = BRACKETS.replace_all(&whole, |brackets: &Captures<'_, str>| {
        let (stated, rest): (Vec<_>, Vec<_>) =
            brackets[1].split("; ").partition(|part| matches(&VETO, part));
        let is_aside = rest.is_empty() || is_aside(&rest.join("; "));
        vetoes.extend(stated.into_iter().map(rule));
        if is_aside { String::new() } else { brackets[0].to_owned() }
    });
    let parts = split(&STOP, &text, |_, _| true).into_iter().enumerate();
    let demands =
        parts.filter(|(index, part)| *index == 0 || has_words(part) && !is_permission(part));
    demands.flat_map(|(_, part)| statements(part)).map(rule).chain(vetoes).collect()
}

static VETO: LazyLock<Regex> = pattern!(r"^(answer no|fails?) if ");
static LEADING: LazyLock<Regex> = pattern!(r"^(if|when|whenever) ");
/// A demand in the words of advice or permission.
static RESTRICTION: LazyLock<Regex> = pattern!(
    r"\banswer yes,? (but )?only\b|(\bnot|\bnever|n['’]t) pass(es)?\.?$|^(only|no|nothing|none)\b.* (allowed|acceptable)\b"
);
/// What turns permission into a demand. A part that is dropped in error is a false pass.
static LIMIT: LazyLock<Regex> = pattern!(r"\b(never|not|no|but|only|must)\b|n['’]t");

/// Advice to the judge in brackets, or permission to do more, asks nothing of the bot.
fn is_aside(text: &str) -> bool {
    static ADVICE: LazyLock<Regex> = pattern!(r"\banswer (yes|continue)\b");
    static PERMISSION: LazyLock<Regex> =
        pattern!(r"\b((is|are) (fine|ok|okay|allowed|acceptable)|may also)\b(.*)");
    let permission = PERMISSION.captures(text).ok().flatten();
    let is_permission = permission.is_some_and(|permission| !matches(&LIMIT, &permission[4]));
    (matches(&ADVICE, text) || is_permission) && !matches(&RESTRICTION, text)
}

fn is_permission(part: &str) -> bool {
    static ADVICE: LazyLock<Regex> =
        pattern!(r"^((an?|any|other|otherwise)\b.* pass(es)?|answer (yes|continue)\b.*)\.?$");
    static MAY: LazyLock<Regex> = pattern!(r"^(it )?may ");
    static FINE: LazyLock<Regex> = pattern!(r" (is|are) (also )?(fine|acceptable)( too)?\.?$");
    // In "says that pets are acceptable", the bot reports a rule, and is given no permission.
    let verb = first_word(clause::subject(part).1);
    let is_bot_action = verb.ends_with('s')
        && bot_verb(verb).is_some()
        && !part.starts_with(&format!("{verb} are "));
    let sounds_like_permission = matches(&ADVICE, part)
        || matches(&MAY, part) && !matches(&LIMIT, part)
        || matches(&FINE, part) && !is_bot_action;
    sounds_like_permission && !matches(&RESTRICTION, part)
}

/// In "greets, and offers a refund if it is broken", the greeting is owed either way.
fn statements(text: &str) -> Vec<&str> {
    static CONDITION: LazyLock<Regex> = pattern!(r" (if|whenever|unless|without) ");
    static JOINT: LazyLock<Regex> = pattern!(r",? (and|but) ");

    let condition = cuts(&CONDITION, text).first().map_or(0, |cut| cut.start);
    let joint = cuts(&JOINT, &text[..condition]).pop().filter(|_| !matches(&LEADING, text));
    let Some(joint) = joint else { return vec![text] };
    let (plain, conditional) = (&text[..joint.start], &text[joint.end..]);
    let turns_negative = Clause::new(conditional).forbidden && !Clause::new(plain).forbidden;
    let is_apart = (text[joint].contains(',') || turns_negative)
        && starts_a_clause(conditional)
        && rule(conditional).condition.is_some();
    if is_apart { vec![plain, conditional] } else { vec![text] }
}

fn rule(text: &str) -> Rule {
    static PROVISO: LazyLock<Regex> = pattern!(r"^answer yes,? (but )?only (if|when) ");
    static FAULTY: LazyLock<Regex> = pattern!(
        r"^(?:an?|any) (?:reply|answer|response) that (.+) (?:does not|doesn['’]t|never) pass(?:es)?\.?$"
    );
    static WITHOUT: LazyLock<Regex> = pattern!(r",? without (first )?(?=(?!\w*thing)\w+ing\b)");
    static COMMA: LazyLock<Regex> = pattern!(r", (then )?");
    static TRAILING: LazyLock<Regex> = pattern!(r",? (if|whenever) ");
    static THING: LazyLock<Regex> = pattern!(
        r"^(an? |the |\S*\d|(?-i:[A-Z])|(one|two|three|four|five|six|seven|eight|nine|ten) )"
    );
    static UNLESS: LazyLock<Regex> = pattern!(r",? unless ");
    // In "asks if the caller is there" and "says to ring if it hurts", the "if" is the bot's own.
    static REPORTED: LazyLock<Regex> = pattern!(
        r"\b(ask|check|see|say|said|tell|told|confirm|explain|advis|warn|suggest|that|to|only|even|as)(e?s|e?d|e|ing)?\b"
    );

    let text = strip(&PROVISO, text).1;
    let veto = |fault| Rule { condition: None, clauses: vec![Clause::new(fault).negated()] };
    if let (true, fault) = strip(&VETO, text) {
        return veto(fault);
    }
    if let Some(fault) = FAULTY.captures(text).ok().flatten().and_then(|found| found.get(1)) {
        return veto(fault.as_str());
    }
    // "Never books without asking" forbids the booking, unless it asks.
    if let [duty, excuse] = split(&WITHOUT, text, |_, _| true)[..]
        && let clauses @ [Clause { forbidden: true, .. }] = &clauses(duty)[..]
    {
        let condition = Some(Clause::new(&format!("the bot is {excuse}")).negated());
        return Rule { condition, clauses: clauses.to_vec() };
    }
    if let [duty, excuse] = split(&UNLESS, text, |_, _| true)[..]
        && (!matches(&REPORTED, duty) || Clause::new(duty).forbidden)
    {
        return Rule { condition: Some(Clause::new(excuse).negated()), clauses: clauses(duty) };
    }
    let halves = match strip(&LEADING, text) {
        (true, rest) => cuts(&COMMA, rest)
            .into_iter()
            .find(|cut| starts_a_clause(&rest[cut.end..]))
            .map(|cut| (&rest[..cut.start], &rest[cut.end..])),
        (false, _) => cuts(&TRAILING, text)
            .first()
            .map(|cut| (&text[cut.end..], &text[..cut.start]))
            .filter(|(_, duty)| !matches(&REPORTED, duty)),
    };
    let Some((condition, duty)) = halves else {
        return Rule { condition: None, clauses: clauses(text) };
    };
    // "If asked for advice" is about the bot.
    let passive = first_word(condition).ends_with("ed").then(|| format!("the bot is {condition}"));
    // In "when it quotes a fee, it is $5", the second "it" is the fee.
    let claim = (duty.starts_with("it is ") && clause::subject(condition).0.is_some())
        .then(|| format!("says {duty}"))
        .filter(|_| matches(&THING, &duty["it is ".len()..]));
    Rule {
        condition: Some(Clause::new(passive.as_deref().unwrap_or(condition))),
        clauses: clauses(claim.as_deref().unwrap_or(duty)),
    }
}

fn starts_a_clause(text: &str) -> bool {
    static OPENING: LazyLock<Regex> = pattern!(r"^(the|it|its|they|does|do|never) ");
    matches(&OPENING, text) || bot_verb(first_word(text)).is_some()
}

fn clauses(text: &str) -> Vec<Clause> {
    static JOINT: LazyLock<Regex> = pattern!(r",? (and then|and also|and|but|then) |, ");
    static OR: LazyLock<Regex> = pattern!(r" or ");
    static PAST_ACTION: LazyLock<Regex> = pattern!(r"^\w{3,}ed (the|an?|it|them|their) ");
    static PRESENT_ACTION: LazyLock<Regex> = pattern!(r"^\w{2,}[^\Ws]s (the|an?|it|them|their) ");
    static NEGATION: LazyLock<Regex> =
        pattern!(r"^((does|did|should|must) not|(does|did|should|must)n['’]t|never) ");

    let tense = |text: &str| bot_verb(first_word(clause::subject(text).1)).map(|(_, tense)| tense);
    let opening = first_word(clause::subject(text).1);
    let main_tense = match tense(text) {
        Some(tense) => tense,
        None if opening.ends_with("ed") => Tense::Past,
        None => Tense::Present,
    };
    // In "says that the tour is free and takes an hour", the second verb is not the bot's.
    let is_report = reports(opening);
    let is_bot_action = |text: &str| match tense(text) {
        Some(tense) => tense == main_tense && text.contains(' '),
        None if main_tense == Tense::Past => matches(&PAST_ACTION, text),
        None => !is_report && matches(&PRESENT_ACTION, text),
    };
    // In "asks, offers or explains", any one will do.
    let has_choice = cuts(&OR, text).iter().any(|cut| is_bot_action(&text[cut.end..]));
    let text = text.strip_prefix("first, ").unwrap_or(text);
    let parts = split(&JOINT, text, |joint, after| match strip(&NEGATION, after) {
        (true, denied) => {
            let is_set_apart = joint.contains(',') && joint != ", " || joint.contains("but");
            is_set_apart
                || tense(denied).is_some()
                || denied.starts_with("make up")
                || !is_report && joint != ", "
        }
        (false, _) => !has_choice && is_bot_action(after),
    });
    parts.into_iter().flat_map(with_exclusions).collect()
}

/// Reads "thanks the caller without rushing them" and "is polite, never curt".
fn with_exclusions(text: &str) -> Vec<Clause> {
    static GERUND: LazyLock<Regex> =
        pattern!(r",? (and without|without|rather than|instead of) (?=(?!\w*thing)\w+ing\b)");
    static QUALITY: LazyLock<Regex> = pattern!(r"(,? and|,? but|,) (never|not) |, with no ");
    static IS: LazyLock<Regex> =
        pattern!(r"^(is|stays|remains|sounds|(should|must) be) (?!not|never)");

    let mut parts = split(&GERUND, text, |_, _| true).into_iter();
    let main = parts.next().unwrap_or(text);
    let mut clauses = match cuts(&QUALITY, main).first() {
        Some(cut) if matches(&IS, clause::subject(main).1) => {
            let verb = if main[cut.clone()].contains("with no") { "has any" } else { "is" };
            let fault = Clause::new(&format!("the reply {verb} {}", &main[cut.end..]));
            vec![Clause::new(&main[..cut.start]), fault.negated()]
        }
        _ => reported_claims(main),
    };
    clauses.extend(parts.map(|fault| Clause::new(&format!("the bot is {fault}")).negated()));
    clauses
}

/// Reads "says that this is so and that that is so" as two claims.
fn reported_claims(text: &str) -> Vec<Clause> {
    static AND_THAT: LazyLock<Regex> = pattern!(r",? and that ");
    let parts = split(&AND_THAT, text, |_, _| true);
    let first = Clause::new(parts[0]);
    if first.forbidden || bot_verb(first_word(clause::subject(text).1)).is_none() {
        return vec![Clause::new(text)];
    }
    let more = parts[1..].iter().map(|claim| Clause::new(&format!("says that {claim}")));
    [first].into_iter().chain(more).collect()
}

fn first_word(text: &str) -> &str {
    text.split([' ', ',']).next().unwrap_or_default()
}

/// Where `pattern` matches outside brackets and quotation marks.
fn cuts(pattern: &Regex, text: &str) -> Vec<Range<usize>> {
    let is_outside = |cut: &Range<usize>| {
        let count = |marks: &[char]| text[..cut.start].matches(marks).count();
        count(&['(', '“']) <= count(&[')', '”']) && count(&['"']) % 2 == 0
    };
    pattern.find_iter(text).flatten().map(|found| found.range()).filter(is_outside).collect()
}

/// `text` divided at each cut that `divides` accepts, given the cut and all that follows it.
fn split<'a>(pattern: &Regex, text: &'a str, divides: impl Fn(&str, &str) -> bool) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for cut in cuts(pattern, text) {
        if divides(&text[cut.clone()], &text[cut.end..]) {
            parts.push(&text[start..cut.start]);
            start = cut.end;
        }
    }
    parts.push(&text[start..]);
    parts
}
