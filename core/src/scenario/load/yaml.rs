//! Builds a file's tree from the parser's events, with aliases, merge keys and `!include`.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_saphyr::granit_parser::{
    ErrorKind, Event, Marker, Options, Parser, ScalarStyle, ScanError, StrInput, StructureStyle,
    Tag,
};

use super::limits::{MAX_FILE_BYTES, MAX_INCLUDE_DEPTH, MAX_NESTING, MAX_WEIGHT};
use super::node::{Content, Entry, Node};
use super::place::{Place, Source, identity};
use super::problem::{Problems, quoted};
use crate::text;

/// A parsed file.
pub(super) struct Document {
    /// None if it could not be read, or is not YAML.
    pub(super) root: Option<Rc<Node>>,
    pub(super) problems: Problems,
    /// The identity of each file that it includes, however deeply.
    pub(super) includes: Vec<PathBuf>,
}

impl Document {
    pub(super) fn read(path: &Path) -> Self {
        let mut files = Files::default();
        let root = files.read(path).unwrap_or_else(|error| {
            files.problems.file_error(
                path,
                format!("cannot read the file: {error}"),
                read_fix(&error),
            );
            None
        });
        Self { root, problems: files.problems, includes: files.included.into_keys().collect() }
    }
}

fn read_fix(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::InvalidData => "save it as UTF-8",
        io::ErrorKind::FileTooLarge => "split it into smaller files",
        _ => "check the path, and the file's permissions",
    }
}

/// What the files of one document share.
#[derive(Default)]
struct Files {
    problems: Problems,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    included: HashMap<PathBuf, Option<Rc<Node>>>,
    nesting: usize,
}

impl Files {
    fn read(&mut self, path: &Path) -> io::Result<Option<Rc<Node>>> {
        let source = Rc::new(Source::new(path, &text::read_file(path, MAX_FILE_BYTES)?));
        let mut options = Options::default();
        options.set_emit_comments(false);
        self.open.push(source.identity.clone());
        let nesting = self.nesting;
        let mut builder = Builder {
            events: Parser::new_from_str_with_options(&source.text, options),
            source: &source,
            top: nesting + 1,
            files: self,
            anchors: HashMap::new(),
            anchors_used: Vec::new(),
            end: 0,
        };
        let root = builder.document().ok();
        self.nesting = nesting;
        self.open.pop();
        Ok(root)
    }

    fn include(&mut self, at: &Place, name: &str) -> Option<Rc<Node>> {
        let path = at.folder().join(name);
        let file = identity(&path);
        if let Some(known) = self.included.get(&file) {
            return known.clone();
        }
        let (why, help) = if self.open.contains(&file) {
            ("it leads back to this file".into(), "move what both files need into a third")
        } else if self.open.len() > MAX_INCLUDE_DEPTH {
            (
                format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"),
                "include it more directly",
            )
        } else if !path.is_file() {
            (
                format!("there is no file {}", path.display()),
                "the path starts from this file's folder",
            )
        } else {
            match self.read(&path) {
                Ok(root) => return self.included.entry(file).or_insert(root).clone(),
                Err(error) => (error.to_string(), read_fix(&error)),
            }
        };
        self.problems.error(at, format!("cannot include {}: {why}", quoted(name)), help);
        None
    }
}

/// The file can be read no further, and why has been reported.
struct Stop;

struct Builder<'a> {
    events: Parser<'a, StrInput<'a>>,
    source: &'a Rc<Source>,
    files: &'a mut Files,
    /// The nesting of this file's top-level keys.
    top: usize,
    anchors: HashMap<usize, (Rc<Node>, Rc<Cell<bool>>)>,
    /// The flags of `anchors`, in the order of their definitions.
    anchors_used: Vec<Rc<Cell<bool>>>,
    /// Where the last value ended.
    end: usize,
}

type Spanned<'a> = (Event<'a>, Range<usize>);

impl<'a> Builder<'a> {
    fn document(&mut self) -> Result<Rc<Node>, Stop> {
        let mut root = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (event, span) if event.is_node() => {
                    let node = self.node((event, span))?;
                    if !node.is_null() && root.replace(node.clone()).is_some() {
                        let help =
                            "remove the `---` above it, and list scenarios under `scenarios:`";
                        return Err(self.stop(&node.place, "a second YAML document", help));
                    }
                }
                _ => {}
            }
        }
        Ok(root.unwrap_or_else(|| {
            Rc::new(Node::new(
                self.place(0..0),
                Content::Scalar { text: String::new(), plain: true },
            ))
        }))
    }

    fn next(&mut self) -> Result<Spanned<'a>, Stop> {
        match self.events.next_event().ok_or(Stop)? {
            Ok((event, span)) => Ok((event, self.offset(&span.start)..self.offset(&span.end))),
            Err(error) => Err(self.syntax_error(&error)),
        }
    }

    fn offset(&self, marker: &Marker) -> usize {
        self.source.text.floor_char_boundary(marker.byte_offset().unwrap_or(0))
    }

    fn place(&self, span: Range<usize>) -> Place {
        Place { source: self.source.clone(), span }
    }

    fn stop(&mut self, at: &Place, message: impl AsRef<str>, help: &str) -> Stop {
        self.files.problems.error(at, message, help);
        Stop
    }

    fn syntax_error(&mut self, error: &ScanError) -> Stop {
        // An error at the very end is shown on the last line that holds anything.
        let at = self.offset(error.marker()).min(self.source.text.trim_end().len());
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.too_deep(&self.place(at..at));
        }
        let text = &self.source.text;
        let help = if matches!(error.kind(), ErrorKind::UnknownAnchor) {
            "define the anchor above, in this file; or quote text that starts with `*`"
        } else if text.trim_start().starts_with("```") {
            "remove the ``` lines around it"
        } else if text.contains(":\u{a0}") || text.contains("\n\u{a0}") {
            "replace the file's no-break spaces (U+00A0) with plain ones"
        } else {
            "indent with spaces, and quote text that holds `: ` or starts with a symbol"
        };
        self.stop(&self.place(at..at), format!("not valid YAML: {}", error.info()), help)
    }

    fn too_deep(&mut self, at: &Place) -> Stop {
        self.stop(at, format!("values nest more than {MAX_NESTING} deep"), "flatten them")
    }

    fn node(&mut self, (event, span): Spanned<'a>) -> Result<Rc<Node>, Stop> {
        let at = self.place(span.clone());
        let node = match &event {
            Event::Alias { anchor_id, .. } => {
                self.end = span.end;
                let Some((node, used)) = self.anchors.get(anchor_id) else {
                    return Err(self.stop(&at, "an alias inside its own anchor", "remove it"));
                };
                used.set(true);
                return Ok(node.clone());
            }
            Event::Scalar { value, style, tag, .. } => {
                self.end = span.end;
                self.scalar(at, value, matches!(style, ScalarStyle::Plain { .. }), tag.as_deref())
            }
            Event::SequenceStart { style, .. } | Event::MappingStart { style, .. } => {
                if let Some(tag) = event.tag().filter(|tag| tag.is_custom()) {
                    self.unknown_tag(&at, tag);
                }
                let is_list = matches!(event, Event::SequenceStart { .. });
                self.collection(&at, is_list, *style == StructureStyle::Flow)?
            }
            _ => return Err(self.stop(&at, "not valid YAML: a value is missing", "add it")),
        };
        if let Some(id) = event.anchor_id() {
            let used = Rc::new(Cell::new(false));
            self.anchors_used.push(used.clone());
            self.anchors.insert(id, (node.clone(), used));
        }
        Ok(node)
    }

    fn scalar(&mut self, at: Place, text: &str, plain: bool, tag: Option<&Tag>) -> Rc<Node> {
        let scalar = |plain| Content::Scalar { text: text.to_owned(), plain };
        let content = match tag.map(|tag| (tag, tag.core_suffix())) {
            None => scalar(plain),
            Some((_, Some("str"))) => scalar(false),
            Some((_, Some("int" | "float" | "bool" | "null"))) => scalar(true),
            Some((tag, _)) if tag.parts() == ("!", "include") => {
                match self.files.include(&at, text) {
                    Some(root) => return root,
                    None => Content::Broken,
                }
            }
            Some((tag, _)) => {
                self.unknown_tag(&at, tag);
                Content::Broken
            }
        };
        Rc::new(Node::new(at, content))
    }

    fn unknown_tag(&mut self, at: &Place, tag: &Tag) {
        let message = format!("the tag {} cannot be used here", quoted(&tag.original()));
        self.files.problems.error(
            at,
            message,
            "write `!include FILE`, or quote text that starts with `!`",
        );
    }

    fn collection(&mut self, at: &Place, is_list: bool, is_flow: bool) -> Result<Rc<Node>, Stop> {
        self.files.nesting += 1;
        if self.files.nesting > MAX_NESTING {
            return Err(self.too_deep(at));
        }
        let (mut items, mut entries, mut weight) = (Vec::new(), Vec::new(), 0);
        loop {
            let (event, span) = self.next()?;
            if !event.is_node() {
                self.end = if is_flow { span.end } else { self.end };
                break;
            }
            let first = self.node((event, span))?;
            weight += first.weight;
            if is_list {
                items.push(first);
            } else if let Some(entry) = self.entry(&first)? {
                weight += entry.value.weight;
                entries.push(entry);
            }
            if weight > MAX_WEIGHT {
                let message = format!("this expands to more than {} MiB", MAX_WEIGHT >> 20);
                return Err(self.stop(at, message, "repeat less through aliases and includes"));
            }
        }
        self.files.nesting -= 1;
        let content =
            if is_list { Content::List(items) } else { Content::Map(self.merged(entries)) };
        let node = Node::new(self.place(at.span.start..self.end.max(at.span.start)), content);
        if node.depth > MAX_NESTING { Err(self.too_deep(at)) } else { Ok(Rc::new(node)) }
    }

    fn entry(&mut self, key: &Node) -> Result<Option<Entry>, Stop> {
        let first_anchor = self.anchors_used.len();
        let event = self.next()?;
        let value = self.node(event)?;
        let Some(name) = key.text() else {
            let help = "quote text that starts with `{` or `[`, such as \"{{city}}\"";
            self.files.problems.error(&key.place, "a key must be text", help);
            return Ok(None);
        };
        let is_top = self.files.nesting == self.top;
        let anchors_used = if is_top { &self.anchors_used[first_anchor..] } else { &[] }.into();
        Ok(Some(Entry { key: name.into(), key_place: key.place.clone(), value, anchors_used }))
    }

    /// Refuses a key that is written twice, and fills in from `<<` the keys that are not written.
    fn merged(&mut self, mut entries: Vec<Entry>) -> Vec<Entry> {
        let problems = &mut self.files.problems;
        let mut lines = HashMap::new();
        entries.retain(|entry| {
            let Some(line) = lines.get(&entry.key) else {
                lines.insert(entry.key.clone(), entry.key_place.line());
                return true;
            };
            let message = format!("{} is given twice", quoted(&entry.key));
            let help = format!(
                "the first is on line {line}: keep one, or start a new list item with `- `"
            );
            problems.error(&entry.key_place, message, help);
            false
        });
        let Some(at) = entries.iter().position(|entry| &*entry.key == "<<") else { return entries };
        let merge = entries.remove(at);
        let mut present: HashSet<_> = lines.into_keys().collect();
        let is_list = matches!(merge.value.content, Content::List(_));
        for base in if is_list { merge.value.items() } else { std::slice::from_ref(&merge.value) } {
            if !matches!(base.content, Content::Map(_) | Content::Broken) {
                problems.error(
                    &merge.key_place,
                    "`<<` merges only mappings",
                    "write `<<: *anchor`",
                );
            }
            let missing = base.entries().iter().filter(|entry| present.insert(entry.key.clone()));
            entries.extend(missing.cloned());
        }
        entries
    }
}
