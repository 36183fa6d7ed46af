//! The characters that one position of a pattern accepts.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, HirKind};

#[derive(Debug)]
pub(super) struct CharacterSet {
    /// One bit for each ASCII character, which spares most text the search of `ranges`.
    ascii: u128,
    /// In order, each with its first and last character.
    ranges: Vec<(char, char)>,
}

impl CharacterSet {
    /// From a regular expression that matches one character, such as `[^a-z]`.
    pub(super) fn parse(source: &str, ignores_case: bool) -> Result<Self, String> {
        let parsed = ParserBuilder::new().case_insensitive(ignores_case).build().parse(source);
        let ranges: Vec<_> = match parsed.map_err(|error| error.to_string())?.kind() {
            HirKind::Class(Class::Unicode(class)) => {
                class.iter().map(|range| (range.start(), range.end())).collect()
            }
            HirKind::Literal(literal) => {
                String::from_utf8_lossy(&literal.0).chars().map(|only| (only, only)).collect()
            }
            // A set with no member, such as `[^\s\S]`.
            _ => Vec::new(),
        };
        let codes = ranges.iter().flat_map(|&(first, last)| first as u32..=(last as u32).min(127));
        Ok(Self { ascii: codes.fold(0, |bits, code| bits | 1 << code), ranges })
    }

    pub(super) fn holds(&self, character: char) -> bool {
        if character.is_ascii() {
            return self.ascii >> character as u32 & 1 == 1;
        }
        let index = self.ranges.partition_point(|&(_, last)| last < character);
        self.ranges.get(index).is_some_and(|&(first, _)| first <= character)
    }
}
