//! JSON as Python writes it.

use std::io;
use std::sync::LazyLock;

use fancy_regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{Formatter, Serializer};

/// Python also writes `NaN`, `Infinity` and halves of surrogate pairs, which JSON does not have.
pub(super) fn as_json(message: &str) -> String {
    static CONSTANT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#));
    static HALF_PAIR: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\."));
    replace_group(&HALF_PAIR, &replace_group(&CONSTANT, message, "null"), r"\ufffd")
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// Replaces the matches of the pattern's one group. Its other matches are only stepped over.
fn replace_group(pattern: &Regex, text: &str, with: &str) -> String {
    let replacement =
        |found: &Captures<'_, str>| found.get(1).map_or(&found[0], |_| with).to_owned();
    pattern.replace_all(text, replacement).into_owned()
}

/// A string as it is, and other data spaced as Python writes JSON, which scenarios match on.
pub(super) fn text(data: &Value) -> String {
    if let Some(text) = data.as_str() {
        return text.into();
    }
    let mut bytes = Vec::new();
    // Writing a value to memory cannot fail.
    let _ = data.serialize(&mut Serializer::with_formatter(&mut bytes, Spacing));
    String::from_utf8_lossy(&bytes).into_owned()
}

struct Spacing;

impl Formatter for Spacing {
    fn begin_array_value<W: ?Sized + io::Write>(
        &mut self,
        to: &mut W,
        first: bool,
    ) -> io::Result<()> {
        to.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: ?Sized + io::Write>(
        &mut self,
        to: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.begin_array_value(to, first)
    }

    fn begin_object_value<W: ?Sized + io::Write>(&mut self, to: &mut W) -> io::Result<()> {
        to.write_all(b": ")
    }
}
