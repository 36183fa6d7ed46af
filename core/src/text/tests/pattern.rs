use std::process::Command;

use crate::text::Pattern;

/// Parted by three spaces or a line break.
const PATTERNS: &str = r"
Berlin   ^Ber   lin$   lin\Z   \ABer   lin$|^x   (lin$)   lin$\n   ^$   (?m)^b$   (?m:^b)   (?s)a.b   a.b
(?i)berlin   (?i:B)erlin   (?i)(?-i:b)erlin   (?is)A.B   (?i)(?m)^B$   (?u)\w   (?i)ÉTÉ
(?x) B e r # the start   (?x)a\ b   (?x)a[ ]b   (?x:a b)   a(?#note)b   a(?#note)+
\d{2}   ^\d+$   (?a)^\d+$   ^\w+$   (?a)^\w+$   \bt   (?a)\bt   (?a)\Bt   a\Bb   a\sb   \S\W\D   [^\W\d]
(?P<n>a)(?P=n)   (?P<n>a)(b)\2   (a)\1   (\w)\1   (a)?(?(1)b|x)   (?P<n><)?a(?(n)>|$)   (?i)(a)\1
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
    let patterns: Vec<&str> = PATTERNS.trim().lines().flat_map(|line| line.split("   ")).collect();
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
fn runaway_backtracking_is_an_error() {
    let pattern = Pattern::new(r"^(a+)+\1b").unwrap();
    assert!(pattern.is_match(&format!("{}cb", "a".repeat(60))).is_err());
}

#[test]
fn an_ordinary_pattern_searches_a_long_reply() {
    let reply = "word ".repeat(4_000);
    for source in [".*Berlin$", r"\bBerlin\b", r".*\bBerlin\b.*", "^(?=.*word)(?=.*Berlin)"] {
        assert_eq!(Pattern::new(source).unwrap().is_match(&reply), Ok(false), "{source}");
    }
}

#[test]
fn a_huge_pattern_is_refused() {
    assert!(Pattern::new(&"a".repeat(10_001)).is_err());
    assert!(Pattern::new(&format!("{}{}", "(".repeat(2_000), ")".repeat(2_000))).is_err());
}
