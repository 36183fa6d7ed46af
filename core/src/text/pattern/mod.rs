//! The regular expressions of `text_matches`.
//!
//! `translate` turns Python's syntax into fancy-regex's, whose parser makes a tree. `program`
//! compiles the tree, and `search` runs it. fancy-regex's own search is not used: its limit counts
//! backtracks but not the text that a lookahead reads, so one search can take hours.

mod character_set;
mod program;
mod search;
mod translate;

use fancy_regex::{Assertion, Expr, LookAround};

use program::Program;

const MOST_BYTES: usize = 10_000;
/// About a second's work. Steps are counted, not time, so a replay gives the same verdict.
const MOST_STEPS: usize = 100_000_000;

/// A regular expression with the meaning that Python's `re.search` gives it.
#[derive(Debug, Clone)]
pub struct Pattern {
    program: Program,
    more_text_can_break: bool,
}

impl Pattern {
    pub fn new(python: &str) -> Result<Self, String> {
        if python.len() > MOST_BYTES {
            return Err(format!("a pattern may have at most {MOST_BYTES} bytes"));
        }
        let tree =
            Expr::parse_tree(&translate::translate(python)?).map_err(|error| match error {
                // The error's position counts in the translation, which the user never sees.
                fancy_regex::Error::ParseError(_, problem) => problem.to_string(),
                other => other.to_string(),
            })?;
        let program = Program::compile(&tree.expr)?;
        Ok(Self { program, more_text_can_break: depends_on_what_follows(&tree.expr) })
    }

    /// Whether words added to a text that matches could end the match. Errs towards yes.
    pub fn more_text_can_break(&self) -> bool {
        self.more_text_can_break
    }

    /// Whether the pattern matches anywhere in `text`; an error if the search passes its bound.
    pub fn is_match(&self, text: &str) -> Result<bool, String> {
        self.is_match_within(MOST_STEPS, text)
    }

    pub(super) fn is_match_within(&self, steps: usize, text: &str) -> Result<bool, String> {
        search::is_match(&self.program, text, steps).map_err(|search::GaveUp| {
            "the pattern takes too many steps on this text; remove a nested or leading repeat"
                .into()
        })
    }
}

/// `\b` is not counted: words are added after a space, which bounds a word as the text's end does.
fn depends_on_what_follows(tree: &Expr) -> bool {
    let looks_ahead = |expr: &Expr| matches!(expr, Expr::LookAround(_, LookAround::LookAhead));
    tree.has_descendant_or_self(|expr| match expr {
        Expr::Assertion(Assertion::EndText | Assertion::EndLine { .. })
        | Expr::LookAround(_, LookAround::LookAheadNeg)
        | Expr::AtomicGroup(_)
        | Expr::Conditional { .. } => true,
        Expr::LookAround(body, LookAround::LookBehindNeg) => {
            body.has_descendant_or_self(looks_ahead)
        }
        // A lookahead keeps its first capture, which more text may lengthen.
        Expr::Backref { .. } => tree.has_descendant(looks_ahead),
        _ => false,
    })
}
