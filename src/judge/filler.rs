//! Tells a filler from an answer by its wording.
//!
//! Asked outright, a small model calls nearly every reply a filler. So it is asked only about a
//! reply that has some sign of being one.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::wording::{matches, pattern};
use crate::text::has_words;

/// How much a reply reads like a filler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Filler {
    /// The reply has no sign of being one.
    Unlikely,
    /// The reply speaks of work under way, or may be unfinished.
    Possible,
    /// Only words such as "sure" and "hello", which can also be a whole answer.
    Courtesy,
    /// Only a promise to find out, a request to wait, or half a sentence.
    Promise,
}

impl Filler {
    pub(super) fn of(reply: &str, tool_call_open: bool) -> Self {
        static COURTESY: LazyLock<Regex> = pattern!(concat!(
            r"^((ok(ay)?|sure( thing)?|al(l )?right|right|got it|great|perfect|certainly|absolutely",
            r"|of course|no problem|understood|hm+|u[mh]+|well|oh|ah|so|now|please|h(i|ello|ey)( there)?",
            r"|good (morning|afternoon|evening)|thank(s| you)( for \w+ing\b.*| for your patience)?",
            r"|(that's |what )?(an? )?(good|great|excellent|interesting) question",
            r"|(i'm |i'd be )?(happy|glad) to help( you)?( with that)?|i can (help( you)? with|do) that",
            r"|(i'm )?sorry (to hear|about) that)( |$))+$",
        ));
        static PROMISE: LazyLock<Regex> = pattern!(concat!(
            r"^((ok(ay)?|sure|so|now|just|please) )*(",
            r"((give me|wait|hold on|hold|hang on) )?(just |for )?(a|one|1) (quick )?(moment|sec|second|minute)( please)?( while .*)?",
            r"|(hold( on| the line)?|hang (on|tight)|bear with me|stand by|wait|stay on the line)( please)?( while .*)?",
            r"|(let me|let's|i'll|i will|i'm going to) (just |quickly |go )?(check|look|see(?! you)|find|search|pull|think|verify|(take|have) a look|get that)\b.*",
            r"|((i'm|i am) )?(just |still )?(checking(?! accounts?\b)|looking (up|into|for|that|it)|searching|fetching|pulling|working on)\b(?!.* (is|are|shows) ).*",
            r"|(i'm )?on it|almost (there|done))$",
        ));
        static UNDER_WAY: LazyLock<Regex> = pattern!(
            r"\b(let me|let's|i'll|i will|(i'm|i am|we're|still) (\w+ )?\w+ing|moment|sec|(?<!the )wait|hold|bear with|shortly|in progress|under ?way)\b|(^|[.,!] )\w{3,}ing\b|(\w|,|\.\.\.|…)$"
        );

        static DOING: LazyLock<Regex> = pattern!(r"^(i'm|i am) (just |still )?\w+ing\b");
        // After "hold while I transfer you", no more is coming.
        static HANDS_OVER: LazyLock<Regex> =
            pattern!(r"\bwhile i (transfer you|connect you|put you through)\b");
        static BROKEN_OFF: LazyLock<Regex> =
            pattern!(r"^[^.!?\d]*\b(the|an|your|of|and|about|comes to|(?<!\bit )is)(,|\.\.\.|…)?$");

        let reply = reply.trim().replace('’', "'");
        let phrases = reply.split(['.', ',', '!', '?', ';', ':', '…', '—']).map(str::trim);
        let rest: Vec<&str> =
            phrases.filter(|phrase| has_words(phrase) && !matches(&COURTESY, phrase)).collect();
        let is_promise = rest.iter().any(|phrase| matches(&PROMISE, phrase))
            && !matches(&HANDS_OVER, &reply)
            && rest.iter().all(|phrase| matches(&PROMISE, phrase) || matches(&DOING, phrase));
        if reply.ends_with('?') {
            // A question waits for the caller, so no more is coming.
            Self::Unlikely
        } else if rest.is_empty() {
            if tool_call_open { Self::Promise } else { Self::Courtesy }
        } else if is_promise || matches(&BROKEN_OFF, &reply) {
            Self::Promise
        } else if tool_call_open || matches(&UNDER_WAY, &reply) {
            Self::Possible
        } else {
            Self::Unlikely
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Filler::{self, *};

    #[test]
    fn a_filler_is_told_from_an_answer_that_follows_one() {
        for (reply, expected) in [
            ("Okay, let me look that up for you.", Promise),
            ("hang on while i ask the kitchen", Promise),
            ("Good question! I’ll find out…", Promise),
            ("Of course.", Courtesy),
            ("Let me check. Yes, we have it.", Possible),
            ("I'm rebooting the modem now.", Possible),
            ("The total comes to", Promise),
            ("I'm moving it, hold on.", Promise),
            ("Checking availability for Friday.", Promise),
            ("Let me check if I can put you down for 7.", Promise),
            ("Checking accounts have no fee.", Possible),
            ("Please hold while I transfer you.", Possible),
            ("Checking in is at noon.", Possible),
            ("One moment. What was your name?", Unlikely),
            ("We shut at noon.", Unlikely),
        ] {
            assert_eq!(Filler::of(reply, false), expected, "{reply}");
        }
    }

    #[test]
    fn an_open_tool_call_makes_a_filler_likelier() {
        assert_eq!(Filler::of("Of course.", true), Promise);
        assert_eq!(Filler::of("The kitchen will know.", true), Possible);
    }
}
