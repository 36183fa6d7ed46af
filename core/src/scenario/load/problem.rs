//! What is wrong with a user's files, and how it is shown.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde::Serialize;

use super::limits::MAX_PROBLEMS;
use super::place::{Place, identity};
use crate::scenario::Location;
use crate::text::printable;

/// One error or warning. Its text is safe to print.
#[derive(Debug, Clone, Serialize)]
pub struct Problem {
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    help: String,
    #[serde(skip)]
    snippet: Option<(String, Range<usize>)>,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let group = Group::with_title(Level::ERROR.no_name().primary_title(&self.message));
        let group = match (&self.snippet, self.line) {
            (Some((text, marked)), Some(line)) => group.element(
                Snippet::source(text)
                    .path(&self.file)
                    .line_start(line)
                    .annotation(AnnotationKind::Primary.span(marked.clone())),
            ),
            _ => group.element(Origin::path(&self.file)),
        };
        f.write_str(&Renderer::plain().render(&[group.element(Level::HELP.message(&self.help))]))
    }
}

/// Why files could not be loaded. It displays every problem, each with its line and a fix.
#[derive(Debug, Clone)]
pub struct LoadError {
    problems: Vec<Problem>,
}

impl LoadError {
    #[doc(hidden)]
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.problems.as_slice() {
            [only] => return only.fmt(f),
            all if all.len() >= MAX_PROBLEMS => {
                write!(f, "the first {} problems follow", all.len())?
            }
            all => write!(f, "{} problems follow", all.len())?,
        }
        self.problems.iter().try_for_each(|problem| write!(f, "\n\nerror: {problem}"))
    }
}

impl std::error::Error for LoadError {}

/// A problem's file, offset and message. What is shared by an alias, an include or a default is
/// read many times, and reported once.
type ProblemKey = (PathBuf, usize, String);

/// The errors and warnings found so far.
#[derive(Default)]
pub(super) struct Problems {
    errors: ProblemList,
    warnings: ProblemList,
}

impl Problems {
    pub(super) fn error(&mut self, at: &Place, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.errors.add(at, message.as_ref(), help.as_ref());
    }

    /// An error in what has been read already.
    pub(super) fn error_at(&mut self, at: &Location, message: &str, help: &str) {
        let line = at.source.lines().next().unwrap_or_default();
        let indent = line.len() - line.trim_start().len();
        self.errors.keep((identity(&at.file), at.line as usize, message.to_owned()), || Problem {
            line: Some(at.line as usize),
            column: Some(indent + 1),
            snippet: Some((line.to_owned(), indent..line.len())),
            ..about_file(&at.file, message, help)
        });
    }

    pub(super) fn warn(&mut self, at: &Place, message: impl AsRef<str>, help: impl AsRef<str>) {
        self.warnings.add(at, message.as_ref(), help.as_ref());
    }

    pub(super) fn file_error(&mut self, path: &Path, message: impl AsRef<str>, help: &str) {
        self.errors.add_for_file(path, message.as_ref(), help);
    }

    pub(super) fn file_warning(&mut self, path: &Path, message: impl AsRef<str>, help: &str) {
        self.warnings.add_for_file(path, message.as_ref(), help);
    }

    pub(super) fn has_errors(&self) -> bool {
        !self.errors.found.is_empty()
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (list, more) in [(&mut self.errors, other.errors), (&mut self.warnings, other.warnings)]
        {
            for (key, problem) in more.found {
                list.keep(key, || problem);
            }
        }
    }

    /// The errors, if any, and the warnings, each by file and line.
    pub(super) fn finish(self) -> (Option<LoadError>, Vec<Problem>) {
        let error = self.has_errors().then(|| LoadError { problems: self.errors.sorted() });
        (error, self.warnings.sorted())
    }
}

#[derive(Default)]
struct ProblemList {
    seen: HashSet<ProblemKey>,
    found: Vec<(ProblemKey, Problem)>,
}

impl ProblemList {
    fn add(&mut self, at: &Place, message: &str, help: &str) {
        self.keep((at.source.identity.clone(), at.span.start, message.to_owned()), || Problem {
            line: Some(at.line()),
            column: Some(at.column()),
            snippet: Some(at.snippet()),
            ..about_file(&at.source.path, message, help)
        });
    }

    fn add_for_file(&mut self, path: &Path, message: &str, help: &str) {
        self.keep((identity(path), 0, message.to_owned()), || about_file(path, message, help));
    }

    fn keep(&mut self, key: ProblemKey, problem: impl FnOnce() -> Problem) {
        if self.found.len() < MAX_PROBLEMS && self.seen.insert(key.clone()) {
            self.found.push((key, problem()));
        }
    }

    fn sorted(mut self) -> Vec<Problem> {
        self.found.sort_by(|(one, _), (other, _)| one.cmp(other));
        self.found.into_iter().map(|(_, problem)| problem).collect()
    }
}

fn about_file(path: &Path, message: &str, help: &str) -> Problem {
    Problem {
        file: printable(&path.to_string_lossy()),
        line: None,
        column: None,
        message: printable(message),
        help: printable(help),
        snippet: None,
    }
}

/// A user's text in backticks, cut short if it is long.
pub(super) fn quoted(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(60)];
    format!("`{shown}{}`", if shown.len() < text.len() { "…" } else { "" })
}

/// The name that `typed` is most likely a slip for.
pub(super) fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = typed.get(..typed.floor_char_boundary(64))?.trim().to_lowercase();
    let scored = names.iter().map(|&name| (strsim::osa_distance(&typed, name), name));
    let close = scored.filter(|&(distance, name)| {
        // `within` for `within_ms`, `contains` for `text_contains`.
        let lacks_a_word = name.strip_prefix(&typed).is_some_and(|rest| rest.starts_with('_'))
            || name.strip_suffix(&typed).is_some_and(|rest| rest.ends_with('_'));
        distance <= (name.len() / 4).max(1) || lacks_a_word
    });
    close.min_by_key(|&(distance, _)| distance).map(|(_, name)| name)
}

/// The fix for a name that is not one of `names`.
pub(super) fn suggest(typed: &str, names: &[&str]) -> String {
    match nearest(typed, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("use one of: {}", names.join(", ")),
    }
}
