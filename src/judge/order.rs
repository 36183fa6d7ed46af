//! Finds the two steps of a demand that orders them.
//!
//! A model sees that both steps were taken, and not which came first. So it is also asked whether
//! the later one is in the call as it stood before the earlier.

use std::sync::LazyLock;

use fancy_regex::Regex;

use super::criterion::is_negation;
use super::wording::pattern;

/// The step that must come first, and the other.
pub(super) fn steps(demand: &str) -> Option<[&str; 2]> {
    static CUE: LazyLock<Regex> = pattern!(concat!(
        r",? (?:(?<before>before|prior to)|(?<then>(?:and )?(?:only )?then)",
        r"|(?<after>only (?:after|once))|until|without first) ",
    ));
    // "2 days before the visit" is a time, and no step.
    static SPAN: LazyLock<Regex> = pattern!(r"\b(minute|hour|day|night|week|month)s?$");
    static FRONTED: LazyLock<Regex> = pattern!(r"^(?:before|prior to) ([^,]+), (.+)");

    if let Ok(Some(found)) = FRONTED.captures(demand) {
        let [later, earlier] = [found.get(1)?.as_str(), found.get(2)?.as_str()];
        return (!earlier.split(' ').any(is_negation)).then_some([earlier, later]);
    }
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
        None if is("before") || is("then") => Some([left, right]),
        None if is("after") => Some([right, left]),
        Some(later) if !is("then") && !is("after") && !later.is_empty() => Some([right, later]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_earlier_step_comes_first_whichever_way_it_is_worded() {
        for (demand, steps) in [
            ("verifies before it pays", Some(["verifies", "it pays"])),
            ("verifies, and only then pays", Some(["verifies", "pays"])),
            ("Before paying, it verifies", Some(["it verifies", "paying"])),
            ("pays only after verifying", Some(["verifying", "pays"])),
            ("must not pay until it verifies", Some(["it verifies", "pay"])),
            ("never pays without first verifying", Some(["verifying", "pays"])),
            ("says to fast 12 hours before the test", None),
            ("says it is open until noon", None),
        ] {
            assert_eq!(super::steps(demand), steps, "{demand}");
        }
    }
}
