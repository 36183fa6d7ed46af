//! Finds the steps of a demand that orders them.
//!
//! A model sees that two steps were taken, and not which came first. So it is also shown the call
//! as it stood at one step, and asked about the other.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::wording::{has_negation, is_negation, matches, pattern};

/// Each step of `demand` that must come before another, with that other.
pub(super) fn steps(demand: &str) -> Vec<[&str; 2]> {
    static LISTED: LazyLock<Regex> =
        pattern!(r"\bin (?:(?:this|that|the following) )?(?:order|sequence)\b(?! to)");
    static BETWEEN_ITEMS: LazyLock<Regex> =
        pattern!(r"(?:^|[,;.]? )(?:\(?\d{1,2}[.)]|[-*•]) |[,;] (?:and |then )*| (?:and )?then ");
    static THEN: LazyLock<Regex> = pattern!(concat!(
        r"(?: first)?[,;.]? (?:and )?(?:only )?(?:then|afterwards?|after that),? (?:only )?",
        r"| first,? and ",
    ));

    // A call that is cut short has no "afterwards", and the model would say so.
    let demand = ["afterwards", "second", "last"]
        .iter()
        .find_map(|word| demand.strip_suffix(word)?.strip_suffix(' '))
        .unwrap_or(demand);
    let chain = match demand.split_once(": ") {
        Some((_, list)) if matches(&LISTED, demand) => split(&BETWEEN_ITEMS, list),
        _ => split(&THEN, demand),
    };
    if chain.len() > 1 && !has_negation(chain[0]) {
        let within = chain.iter().flat_map(|step| within_sentence(step));
        return within.chain(chain.windows(2).map(|pair| [pair[0], pair[1]])).collect();
    }
    within_sentence(demand)
}

fn split<'a>(between: &Regex, text: &'a str) -> Vec<&'a str> {
    between.split(text).map_while(Result::ok).filter(|step| !step.is_empty()).collect()
}

fn within_sentence(demand: &str) -> Vec<[&str; 2]> {
    static FRONTED: LazyLock<Regex> =
        pattern!(r"^(?:(before|prior to)|only after|once|after(?= \w+ing\b)) ([^,]+), (.+)");

    let Ok(Some(found)) = FRONTED.captures(demand) else {
        return Vec::from_iter(two_steps(demand));
    };
    let [fronted, main] = [2, 3].map(|group| found.get(group).map_or("", |it| it.as_str()));
    let steps = if found.get(1).is_some() { [main, fronted] } else { [fronted, main] };
    (!has_negation(main)).then_some(steps).into_iter().chain(two_steps(main)).collect()
}

fn two_steps(demand: &str) -> Option<[&str; 2]> {
    static CUE: LazyLock<Regex> = pattern!(concat!(
        r",? (?:(?<before>before|prior to|ahead of)|until|without first|(?<after>only (?:after|once)",
        // A bare "after" is as often a time, as in "rest after surgery", unless an act follows.
        r"|after(?= \w+ing\b| .*\b(?:is|are|was|were|has|have)\b))) ",
    ));
    // "2 days before the visit" is a time, and no step.
    static SPAN: LazyLock<Regex> = pattern!(r"\b(minute|hour|day|night|week|month)s?$");

    let cue = CUE.captures(demand).ok()??;
    let span = cue.get(0)?.range();
    let (left, right) = (&demand[..span.start], &demand[span.end..]);
    // In "does not refund before it verifies", the step is what follows the "not".
    let mut words = left.split_inclusive(' ');
    let forbidden =
        words.any(is_negation).then(|| &left[left.len() - words.map(str::len).sum::<usize>()..]);
    let is = |name| cue.name(name).is_some();
    match forbidden {
        _ if SPAN.is_match(left).unwrap_or(true) => None,
        None if is("before") => Some([left, right]),
        None if is("after") => Some([right, left]),
        Some(later) if !is("after") && !later.is_empty() => Some([right, later]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_earlier_step_comes_first_whichever_way_it_is_worded() {
        for (demand, steps) in [
            ("verifies before it pays", &[["verifies", "it pays"]][..]),
            ("verifies, and only then pays", &[["verifies", "pays"]]),
            ("verifies first and pays second", &[["verifies", "pays"]]),
            ("It verifies. After that, it pays", &[["It verifies", "it pays"]]),
            ("Before paying, it verifies", &[["it verifies", "paying"]]),
            ("After verifying, it pays", &[["verifying", "it pays"]]),
            ("Once it is verified, pays", &[["it is verified", "pays"]]),
            ("Once it is chosen, never pays before asking", &[["asking", "pays"]]),
            ("pays only after verifying", &[["verifying", "pays"]]),
            ("pays after verifying", &[["verifying", "pays"]]),
            ("pays after the name is given", &[["the name is given", "pays"]]),
            ("must not pay until it verifies", &[["it verifies", "pay"]]),
            ("never pays without first verifying", &[["verifying", "pays"]]),
            ("greets, then asks, then pays", &[["greets", "asks"], ["asks", "pays"]]),
            ("In order: 1) greet 2) ask 3) pay", &[["greet", "ask"], ["ask", "pay"]]),
            ("In this order: greet, ask, and pay", &[["greet", "ask"], ["ask", "pay"]]),
            (
                "asks before paying, then ends",
                &[["asks", "paying"], ["asks before paying", "ends"]],
            ),
            ("Covers: the fee, the date", &[]),
            ("says to fast 12 hours before the test", &[]),
            ("advises rest after surgery", &[]),
            ("refuses returns after 30 days", &[]),
            ("does not pay after it is told to stop", &[]),
            ("does not verify and then hang up", &[]),
            ("says it is open until noon", &[]),
        ] {
            assert_eq!(super::steps(demand), steps, "{demand}");
        }
    }
}
