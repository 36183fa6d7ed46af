use std::process::Command;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::text::Pattern;

/// Parted by three spaces or a line break.
const PATTERNS: &str = r"
Berlin   ^Ber   lin$   lin\Z   \ABer   lin$|^x   (lin$)   lin$\n   ^$   (?m)^b$   (?m:^b)   (?s)a.b   a.b
(?i)berlin   (?i:B)erlin   (?i)(?-i:b)erlin   (?is)A.B   (?i)(?m)^B$   (?u)\w   (?i)ÉTÉ
(?x) B e r # the start   (?x)a\ b   (?x)a[ ]b   (?x:a b)   a(?#note)b   a(?#note)+
\d{2}   ^\d+$   (?a)^\d+$   ^\w+$   (?a)^\w+$   \bt   (?a)\bt   (?a)\Bt   a\Bb   a\sb   \S\W\D   [^\W\d]
(?P<n>a)(?P=n)   (?P<n>a)(b)\2   (a)\1   (\w)\1   (a)?(?(1)b|x)   (?P<n><)?a(?(n)>|$)   (?i)(a)\1
(a*)*\1b   (a|ab)(?<=(b))\2   (?=(a+))\1b   (?!(b))a(?(1)x|b)   [^\s\S]   (?i)[^a]   a{0}b   (a*)+$
a(?=b)   a(?!b)   (?<=a)b   (?<!a)b   ^(?!.*Berlin)   (?>a+)a   a++a   a+?b   a??b
a{2}   ^a{,2}$   a{1,}b   ^a{,}$   a{}   a{x}   a{1   {   }   ]   a{2}?   a{2}+a
[]a]   [^]a]   [a-]   [-a]   [[]   [a&&b]   [a~~b]   [+--]   [[:alpha:]]   [\b]   [\]]   [\d-]   [\x41-\x43]   [$^]
\<a\>   \-   \#   \'   \x42   \u00e9   \U000000e9   \102   \0   a\nb   a\tb   \$\d+\.\d\d   a|   ()   (|a)b
(   )   [a   [b-a]   [\d-a]   *a   a**   a{2}{3}   a{3,2}   ^*   \b+   \   \p{L}   \h   \K   \8   \1   (a)\2   \x4
(?<n>a)   (?P<1>a)   (?P<n>a)(?P<n>b)   (?P=n)   (?z)   (?L)a   (?   (?#
";

const TEXTS: [&str; 28] = [
    "",
    "Berlin",
    "berlin\n",
    "Berlin\n\n",
    "a",
    "aa",
    "aA",
    "aaa",
    "ab",
    "abb",
    "a b",
    "a\nb\nc",
    "a\tb",
    "b",
    "x",
    "42",
    "٤٢",
    "été",
    "<a>",
    "$4.50",
    "a{}",
    "a{x}",
    "a{1",
    "]",
    "[",
    "&",
    "-,",
    "\u{8}\0#'",
];

const SEARCH_WITH_PYTHON: &str = "
import json, re, sys
patterns, texts = json.loads(sys.argv[1])
def search(pattern):
    try:
        return [bool(re.search(pattern, text)) for text in texts]
    except re.error:
        return None
print(json.dumps([search(pattern) for pattern in patterns]))
";

#[test]
fn patterns_mean_what_they_mean_in_python() {
    assert_like_python(PATTERNS.trim().lines().flat_map(|line| line.split("   ")).collect());
}

#[test]
fn random_patterns_match_what_they_match_in_python() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let patterns = Vec::from_iter((0..1_000).map(|index| {
        // A backreference or an atomic group changes how the whole pattern is searched.
        let [first, second] = [(); 2].map(|()| random_pattern(&mut random, 3));
        match index % 4 {
            0 => format!(r"({first}){second}\1"),
            1 => format!("(?>{first}){second}"),
            _ => first + &second,
        }
    }));
    assert_like_python(patterns.iter().map(String::as_str).collect());
}

fn random_pattern(random: &mut ChaCha8Rng, depth: usize) -> String {
    let atoms = ["a", "b", "a", ".", r"\w", "[^a]", r"\s", "^", "$", r"\b", "(?<=a)", "(?<!ab)"];
    let forms = [
        "XY",
        "XY",
        "(?:X|Y)",
        "(?:aX)*",
        "(?:X|b)+",
        "(?:Xa)*?",
        "(?:X|a)?",
        "(?:X.){1,2}",
        "(?=X)",
        "(?!X)",
        "(?=.*X)Y",
    ];
    if depth == 0 || random.random_ratio(1, 5) {
        return atoms[random.random_range(0..atoms.len())].into();
    }
    let form = forms[random.random_range(0..forms.len())];
    let [x, y] = [(); 2].map(|()| random_pattern(random, depth - 1));
    form.replace('X', &x).replace('Y', &y)
}

fn assert_like_python(patterns: Vec<&str>) {
    let job = serde_json::to_string(&(&patterns, &TEXTS[..])).unwrap();
    let output = Command::new("python3").args(["-c", SEARCH_WITH_PYTHON, &job]).output();
    let output = output.expect("python3 is installed");
    let answers: Vec<Option<Vec<bool>>> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answers.len(), patterns.len());

    let mut differences = Vec::new();
    for (source, python) in patterns.into_iter().zip(answers) {
        match (Pattern::new(source), python) {
            (Ok(pattern), Some(python)) => differences.extend(
                (TEXTS.iter().zip(python))
                    .filter(|(text, found)| pattern.is_match(text) != Ok(*found))
                    .map(|(text, found)| format!("{source} on {text:?}: Python says {found}")),
            ),
            (Err(_), None) => {}
            (ours, _) => differences.push(format!("{source}: unlike Python, {:?}", ours.err())),
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn an_error_points_into_the_users_pattern() {
    assert_eq!(Pattern::new("é$[a").unwrap_err(), "this `[` is never closed, at character 3");
    assert!(Pattern::new("a(?i)b").unwrap_err().contains("must open the pattern"));
}

#[test]
fn a_search_that_runs_away_is_an_error() {
    let long = "a".repeat(20_000);
    for source in [r"^(a+)+\1b", r"(a)(?:(?=.*z).)*\1b", r"(?:(?=a*+z).)*b", r"(.*)\1b", "a{999}b"]
    {
        let pattern = Pattern::new(source).unwrap();
        assert!(pattern.is_match_within(1_000_000, &format!("{long}z")).is_err(), "{source}");
        assert_eq!(pattern.is_match_within(1_000_000, "aaaz"), Ok(false), "{source}");
    }
}

#[test]
fn common_patterns_take_steps_in_proportion_to_the_reply() {
    let filler = "some words ".repeat(2_000);
    for (source, matching, other) in [
        ("(?=.*Oslo)(?=.*Bern)", "Bern or Oslo", "Oslo\nBern"),
        (r"(?is)(?=.*\boslo\b)(?=.*\bbern\b).+", "Bern\nOslo", "Oslo or Berne"),
        (r"(?=[\s\S]*Oslo)(?![\s\S]*Bern)", "Oslo", "Oslo or Bern"),
        ("^(?!.*Bern).*Oslo", "Oslo", "Oslo or Bern"),
        ("^(?:(?!Bern).)*$", "Oslo", "Bern"),
        (".*(?<!not )Oslo.*$", "Oslo", "not Oslo"),
        (r"^(\w+\s?)+$", "Oslo", "Oslo!"),
        (r"\b(\w+) \1\b", "Oslo Oslo", "Oslo"),
    ] {
        let pattern = Pattern::new(source).unwrap();
        for (ending, is_match) in [(matching, true), (other, false)] {
            let found = pattern.is_match_within(40 * filler.len(), &format!("{filler}{ending}"));
            assert_eq!(found, Ok(is_match), "{source} on {ending:?}");
        }
    }
}

#[test]
fn more_text_can_break_a_pattern_that_looks_past_its_match() {
    for (source, matching, more) in [
        ("^(?!.*mg)", "Rest.", "Take 5 mg"),
        ("Berlin(?! Wall)", "Berlin", "Wall"),
        (r"\?$", "Why?", "No."),
        (r"(?m)a$|b\Z", "a", "c"),
        ("^[^!]*$", "Hi", "there!"),
        ("a(?<!a(?= b))", "a", "b"),
        ("^(?>a b|a)(?<=a)", "a", "b"),
        (r"^(?=(.*))\1(?<=a)", "a", "b"),
    ] {
        let pattern = Pattern::new(source).unwrap();
        let found = [matching, &format!("{matching} {more}")].map(|text| pattern.is_match(text));
        assert_eq!(found, [Ok(true), Ok(false)], "{source}");
        assert!(pattern.more_text_can_break(), "{source}");
    }
    for source in [r"^\bBerlin\b", r"\$5|[$]", r"\(\?!", "(?=.*a)(?=.*b)", "(?<!not )a", r"(a)\1"] {
        assert!(!Pattern::new(source).unwrap().more_text_can_break(), "{source}");
    }
}

#[test]
fn a_huge_pattern_is_refused() {
    assert!(Pattern::new(&"a".repeat(10_001)).is_err());
    assert!(Pattern::new("((a{999}){999}){999}").unwrap_err().contains("too large"));
    assert!(Pattern::new(&format!("{}{}", "(".repeat(2_000), ")".repeat(2_000))).is_err());
}
