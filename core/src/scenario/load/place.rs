//! Spans of a user's file.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::scenario::Location;
use crate::text::printable;

/// The most of a file that a [`Location`] keeps.
const MAX_SOURCE_BYTES: usize = 2_000;
/// How far a snippet reaches along a long line.
const SNIPPET_REACH: usize = 120;

/// A file's text, with `\n` for every line end.
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) identity: PathBuf,
    pub(super) text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub(super) fn new(path: &Path, text: &str) -> Self {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { path: path.to_owned(), identity: identity(path), text, line_starts }
    }

    /// The number and bytes of the line that holds `offset`.
    fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let number = self.line_starts.partition_point(|&start| start <= offset);
        let end = self.line_starts.get(number).map_or(self.text.len(), |next| next - 1);
        (number, self.line_starts[number - 1]..end)
    }
}

/// The absolute path of a file, the same however its folder was reached. A link to a file stays
/// itself, because what the file includes is found beside the link.
pub fn identity(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    match (folder_of(&path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) => folder.join(name),
        _ => path,
    }
}

pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// A span of a file.
#[derive(Clone)]
pub(super) struct Place {
    pub(super) source: Rc<Source>,
    pub(super) span: Range<usize>,
}

impl Place {
    /// The folder of the file that it is in.
    pub(super) fn folder(&self) -> &Path {
        folder_of(&self.source.path)
    }

    pub(super) fn line(&self) -> usize {
        self.source.line_at(self.span.start).0
    }

    pub(super) fn column(&self) -> usize {
        let (_, line) = self.source.line_at(self.span.start);
        self.source.text[line.start..self.span.start].chars().count() + 1
    }

    /// Whether a `#` and a digit come next, as in `order #4512`.
    pub(super) fn ends_at_number_sign(&self) -> bool {
        let after = self.source.text.get(self.span.end..).unwrap_or_default();
        after
            .strip_prefix(" #")
            .is_some_and(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
    }

    /// The first line, safe to print, and the part of it that this place covers.
    pub(super) fn snippet(&self) -> (String, Range<usize>) {
        let line = self.first_line();
        let end = self.span.end.clamp(self.span.start, line.end);
        let [before, within, after] =
            [line.start..self.span.start, self.span.start..end, end..line.end]
                .map(|part| printable(&self.source.text[part]));
        let marked = before.len()..before.len() + within.len();
        (before + &within + &after, marked)
    }

    /// The place as a location, with all of its lines.
    pub(super) fn location(&self) -> Location {
        let text = &self.source.text;
        let start = self.first_line().start;
        let end = text.floor_char_boundary(self.span.end.min(start + MAX_SOURCE_BYTES));
        let end = start + text[start..end.max(start)].trim_end().len();
        let line_end = self.source.line_at(end).1.end;
        self.locate(start..text.floor_char_boundary(line_end.min(end + SNIPPET_REACH)))
    }

    /// The place as a location, with its first line alone.
    pub(super) fn heading(&self) -> Location {
        self.locate(self.first_line())
    }

    fn locate(&self, bytes: Range<usize>) -> Location {
        let lines: Vec<_> = self.source.text[bytes].lines().map(printable).collect();
        Location {
            file: self.source.path.clone(),
            line: self.line() as u32,
            source: lines.join("\n"),
        }
    }

    fn first_line(&self) -> Range<usize> {
        let (text, at) = (&self.source.text, self.span.start);
        let (_, line) = self.source.line_at(at);
        let start = line.start.max(at.saturating_sub(SNIPPET_REACH));
        text.ceil_char_boundary(start)..text.floor_char_boundary(line.end.min(at + SNIPPET_REACH))
    }
}
