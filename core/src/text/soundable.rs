//! Whether letters can be sounded out as a word, as NASA can and XKAEMO cannot.

use std::sync::LazyLock;

use fancy_regex::Regex;

/// The consonants that may open a syllable.
const ONSET: &str = "[bcdfghjklmnprstvwxyz]|s?qu|[bcfgkp][lr]|[dtvw]r|[dstz]w|[cgkprstwz]h\
    |[cpst]hr|[cp]hl|[gkp]n|p[fs]|ts|ll|s[cklmnptv]|s[cpt]r|sp[hl]|sch[lmnrw]?";
/// At most two vowels, or one of the few spellings with three.
const VOWEL: &str = "[aeiouy][aeiou]?|eau|[aeiou][ei]ou|[ei]ou|u[eo]u|oui|[ae][iu]e|eei";
/// The consonants that may close one: a glide, a liquid, the closure, and an ending.
const CODA: &str = "[hwy]?r?l?\
    (?:[bcdfgklmnprstvxz]|bb|dd|ff|gg|mm|nn|pp|ss|tt|zz|ck|[cgpst]h|[nst]ch|m[bnp]|mph|n[cdgkstxz]\
    |s[ckmp]|n?tz|gn|dg|thm|tsch)?(?:t|th)?s?";

/// Takes ASCII letters in either case.
pub(super) fn is_soundable(letters: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        let syllable = format!("(?:{VOWEL})(?:{CODA})");
        let pattern = format!("^(?:mc)?(?:{ONSET})?{syllable}(?:(?:{ONSET}){syllable})*$");
        Regex::new(&pattern).expect("a valid pattern")
    });
    WORD.is_match(&letters.to_ascii_lowercase()).unwrap_or(false)
}
