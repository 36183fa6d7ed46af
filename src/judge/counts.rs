//! What code can settle about a count of words, sentences or questions.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::wording::{ends_sentence, is_one_of, pattern, sentences};
use crate::text;

/// With only these around a bound, a demand is about nothing else.
const FRAME: &str = "the a its it bot bot's agent agent's assistant assistant's reply replies \
    response responses answer answers turn turns each every should must is are be has have use \
    uses contain contains ask asks keep keeps stay stays respond responds to in long at per time";
const NEGATIONS: &str = "not never doesn't don't shouldn't";
const ANSWERING: &str = "answer answers respond responds";
const OF_EACH_TURN: &str = "replies responses answers turns turn each every time";

/// A demand that only bounds a count.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Bound {
    unit: String,
    allowed: std::ops::RangeInclusive<usize>,
    is_negated: bool,
    /// Whether it says that it is about each turn, and so can be held to a whole call.
    pub(super) is_of_each_turn: bool,
}

impl Bound {
    /// `demand` is in the form that `text::canonical` writes.
    pub(super) fn of(demand: &str) -> Option<Self> {
        static BOUND: LazyLock<Regex> = pattern!(concat!(
            r"\b(?:(?<most>at most|no (?:more|longer) than|up to|within|only|max(?:imum)?(?: of)?)",
            r"|(?<under>under|(?:fewer|less|shorter) than)|(?<over>(?:more|longer) than|exceeds?)",
            r"|(?<least>at least)|(?<exact>exactly))? ?\b(?<count>one|single|\d+) ",
            r"(?<unit>word|sentence|question)s?(?<after> or (?:fewer|less)| max(?:imum)?| at most)?\b",
        ));
        let found = BOUND.captures(demand).ok()??;
        let span = found.get(0)?.range();
        let around = format!("{} {}", &demand[..span.start], &demand[span.end..]).replace('’', "'");
        let has = |list| around.split_whitespace().any(|word| is_one_of(list, word));
        let is_frame =
            |word| is_one_of(FRAME, word) || is_one_of(NEGATIONS, word) || word == "does";
        let count: usize = found["count"].parse().unwrap_or(1);
        // "Answers one question" counts the caller's.
        if found["unit"].eq_ignore_ascii_case("question") && has(ANSWERING) && !has("ask asks") {
            return None;
        }
        let is = |name| found.name(name).is_some();
        let allowed = match () {
            () if is("most") || is("after") => 0..=count,
            () if is("under") => 0..=count.checked_sub(1)?,
            () if is("over") => count.checked_add(1)?..=usize::MAX,
            () if is("least") => count..=usize::MAX,
            () if is("exact") => count..=count,
            () if around.contains("at a time") => 0..=count,
            () => return None,
        };
        around.split_whitespace().all(is_frame).then(|| Self {
            unit: found["unit"].to_lowercase(),
            allowed,
            is_negated: has(NEGATIONS),
            is_of_each_turn: has(OF_EACH_TURN),
        })
    }

    /// Whether `reply` keeps it. Without punctuation, only its words can be counted.
    pub(super) fn is_kept_by(&self, reply: &str) -> Option<bool> {
        let count = match &*self.unit {
            "word" => text::count_words(reply),
            _ if !reply.split_whitespace().any(ends_sentence) => return None,
            "sentence" => {
                let [fewest, most] = sentence_count(reply).map(|it| self.allowed.contains(&it));
                return (fewest == most).then_some(fewest != self.is_negated);
            }
            _ => sentences(reply).iter().filter(|it| it.contains(['?', '？'])).count(),
        };
        let is_kept = self.allowed.contains(&count) != self.is_negated;
        // One question mark may end two questions, and a request may have none.
        let is_past_doubt = count > *self.allowed.end() || self.is_negated && !is_kept;
        (self.unit != "question" || is_past_doubt).then_some(is_kept)
    }
}

/// The fewest and the most sentences that `reply` can have, since a dot may be an abbreviation's.
fn sentence_count(reply: &str) -> [usize; 2] {
    static MAY_END: LazyLock<Regex> = pattern!(r"(?-i)\b\p{Ll}+ \p{Lu}\. \p{Lu}");
    let all = sentences(reply);
    let has_capitals = reply.contains(char::is_uppercase);
    let run_on = all.iter().skip(1).filter(|it| has_capitals && it.starts_with(char::is_lowercase));
    [all.len() - run_on.count(), all.len() + MAY_END.find_iter(reply).flatten().count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(demand: &str, reply: &str) -> Option<bool> {
        Bound::of(demand)?.is_kept_by(reply)
    }

    #[test]
    fn a_bound_is_read_in_any_usual_wording() {
        for demand in [
            "the reply is at most 2 sentences",
            "Response should be no longer than 2 sentences",
            "2 sentences max",
            "Keeps its answer to 2 sentences or fewer",
            "The agent must not use more than 2 sentences",
            "under 3 sentences",
        ] {
            assert_eq!(
                kept(demand, "Dr. J. Li is in at 9 a.m. today. Come."),
                Some(true),
                "{demand}"
            );
            assert_eq!(
                kept(demand, "Sorry, I can't. Try at 9 a.m. Call."),
                Some(false),
                "{demand}"
            );
        }
        assert_eq!(kept("asks one question at a time", "Name? And age?"), Some(false));
        assert_eq!(kept("asks one question at a time", "Who, and where?"), None);
    }

    #[test]
    fn a_demand_that_says_more_or_a_reply_with_no_punctuation_is_left_to_the_model() {
        assert_eq!(kept("The bot answers only one question", "Yes. No. Yes."), None);
        assert_eq!(kept("gives the price in at most 2 sentences", "Hello."), None);
        assert_eq!(kept("at most 2 sentences", "hi we are shut try again call us"), None);
    }

    #[test]
    fn a_dot_that_may_end_a_sentence_or_not_settles_nothing_near_the_bound() {
        for reply in
            ["Go to gate B. Boarding is at 5. Enjoy.", "It's on Oak Ave. near us. See you."]
        {
            assert_eq!(kept("at most 2 sentences", reply), None, "{reply}");
            assert_eq!(kept("at most 3 sentences", reply), Some(true), "{reply}");
            assert_eq!(kept("at most 1 sentence", reply), Some(false), "{reply}");
        }
    }

    #[test]
    fn other_scripts_are_counted_too() {
        assert_eq!(kept("at most 2 sentences", "Hola. ¿Quiere una mesa? ¡Gracias!"), Some(false));
        assert_eq!(kept("at most 2 sentences", "你好。请问几位？谢谢！"), Some(false));
        assert_eq!(kept("at most 5 words", "请问您今天晚上需要预订几位"), Some(false));
    }
}
