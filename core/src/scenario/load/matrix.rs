//! `matrix:`: one copy of a scenario's tree for each row, with its values in place of `{{name}}`.
//!
//! Values go into the parsed tree, so none can add a key or end a string.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::limits::{MAX_ITEMS, MAX_WEIGHT};
use super::node::{Content, Entry, Node};
use super::problem::{Problems, quoted, suggest};
use super::sheet;

const MATRIX: &str = "matrix";
const SCENARIOS: &str = "scenarios";
/// The most characters of a value in a scenario's name.
const LONGEST_LABEL: usize = 32;

/// Each variable's value.
pub(super) type Row = BTreeMap<String, Rc<Node>>;

/// A file's tree with one scenario in it, for one row.
pub(super) struct Variant {
    pub(super) root: Rc<Node>,
    pub(super) variables: BTreeMap<String, String>,
    /// What tells its name from the other rows'.
    pub(super) suffix: String,
}

/// `None` for a file with no matrix, which keeps its braces.
pub(super) fn expand(root: &Node, problems: &mut Problems) -> Option<Vec<Variant>> {
    let listed = root.get(SCENARIOS).map(Node::items).unwrap_or_default();
    if root.get(MATRIX).is_none() && listed.iter().all(|entry| entry.get(MATRIX).is_none()) {
        return None;
    }
    let entries = match listed {
        [] => vec![None],
        _ => listed.iter().map(|entry| Some(&**entry)).collect(),
    };
    let (mut variants, mut room) = (Vec::new(), MAX_WEIGHT);
    for entry in entries {
        let template = Rc::new(with_only(root, entry));
        let matrix = entry.and_then(|entry| entry.get(MATRIX)).or(root.get(MATRIX));
        let first = variants.len();
        let matrix = matrix.filter(|matrix| !matrix.is_null());
        let rows = matrix.map_or(vec![None], |matrix| {
            rows(matrix, &template, problems).into_iter().map(Some).collect()
        });
        for row in rows {
            let filled = room.checked_sub(template.weight).and_then(|left| {
                room = left;
                let Some(row) = &row else { return Some(template.clone()) };
                Filler { row, room: &mut room, problems }.fill(&template)
            });
            let Some(filled) = filled.filter(|_| variants.len() < MAX_ITEMS) else {
                let most = MAX_WEIGHT >> 20;
                let message = format!("this makes over {MAX_ITEMS} scenarios, or over {most} MiB");
                problems.error(&matrix.unwrap_or(root).place, message, "split the matrix up");
                return Some(Vec::new());
            };
            let variables = row.iter().flatten().map(|(name, value)| (name.clone(), shown(value)));
            variants.push(Variant {
                root: filled,
                variables: variables.collect(),
                suffix: "".into(),
            });
        }
        if matrix.is_some() {
            tell_apart(&mut variants[first..], &names(&template));
        }
    }
    Some(variants)
}

/// The file with `entry` as its only scenario, and no matrix.
fn with_only(root: &Node, entry: Option<&Node>) -> Node {
    let bare =
        |map: &Node| Vec::from_iter(map.entries().iter().filter(|it| &*it.key != MATRIX).cloned());
    let mut keys = bare(root);
    if let Some((list, entry)) = keys.iter_mut().find(|it| &*it.key == SCENARIOS).zip(entry) {
        let content = match &entry.content {
            Content::Map(_) => Content::Map(bare(entry)),
            other => other.clone(),
        };
        let only = vec![Rc::new(Node::new(entry.place.clone(), content))];
        list.value = Rc::new(Node::new(list.value.place.clone(), Content::List(only)));
    }
    Node::new(root.place.clone(), Content::Map(keys))
}

fn rows(matrix: &Node, template: &Node, problems: &mut Problems) -> Vec<Row> {
    let help = "write `{city: [Oslo, Bern]}`, a list of rows, or the path of a CSV file";
    let rows = match &matrix.content {
        Content::Broken => return Vec::new(),
        Content::Scalar { text, .. } => {
            let mut used = Vec::new();
            gather_names(template, &mut used);
            used.sort_unstable();
            used.dedup();
            return sheet::rows(&matrix.place, text, &used, problems);
        }
        Content::List(items) => items.iter().map(|item| row(item.entries())).collect(),
        Content::Map(variables) => combinations(variables),
    };
    if rows.is_empty() || rows.iter().any(Row::is_empty) {
        problems.error(&matrix.place, "this matrix lacks values", help);
        return Vec::new();
    }
    rows
}

fn row(entries: &[Entry]) -> Row {
    entries.iter().map(|entry| (entry.key.to_string(), entry.value.clone())).collect()
}

/// Stops one past the limit, which the caller then reports.
fn combinations(variables: &[Entry]) -> Vec<Row> {
    let values = |entry: &'_ Entry| match &entry.value.content {
        Content::List(items) => items.clone(),
        _ => vec![entry.value.clone()],
    };
    let axes = Vec::from_iter(variables.iter().map(|entry| (&entry.key, values(entry))));
    let count = axes.iter().fold(1, |count: usize, (_, values)| count.saturating_mul(values.len()));
    let nth = |mut number: usize| {
        let picks = axes.iter().rev().map(|(name, values)| {
            let value = values[number % values.len()].clone();
            number /= values.len();
            (name.to_string(), value)
        });
        picks.collect()
    };
    (0..count.min(MAX_ITEMS + 1)).map(nth).collect()
}

/// The text before each `{{name}}` with that name, and then the rest with none.
fn parts(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    text.split_inclusive("}}").map(|part| {
        let named = part.strip_suffix("}}").and_then(|open| open.rsplit_once("{{"));
        let is_name = |name: &str| {
            !name.trim().is_empty()
                && name.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c))
        };
        match named.filter(|(_, name)| is_name(name)) {
            Some((before, name)) => (before, Some(name.trim())),
            None => (part, None),
        }
    })
}

fn gather_names<'a>(node: &'a Node, names: &mut Vec<&'a str>) {
    names.extend(node.text().into_iter().flat_map(parts).filter_map(|part| part.1));
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    children.for_each(|child| gather_names(child, names));
}

struct Filler<'a> {
    row: &'a Row,
    /// The weight that values may still add.
    room: &'a mut usize,
    problems: &'a mut Problems,
}

impl Filler<'_> {
    /// `None` once there is no more room.
    fn fill(&mut self, node: &Rc<Node>) -> Option<Rc<Node>> {
        let content = match &node.content {
            Content::Scalar { text, .. } if text.contains("{{") => self.scalar(node, text)?,
            Content::Scalar { .. } | Content::Broken => return Some(node.clone()),
            Content::List(items) => {
                Content::List(items.iter().map(|item| self.fill(item)).collect::<Option<_>>()?)
            }
            Content::Map(entries) => {
                let filled = |entry: &Entry| {
                    Some(Entry { value: self.fill(&entry.value)?, ..entry.clone() })
                };
                Content::Map(entries.iter().map(filled).collect::<Option<_>>()?)
            }
        };
        Some(Rc::new(Node::new(node.place.clone(), content)))
    }

    /// A name that stands alone takes its value whole, so it may be a number or a block.
    fn scalar(&mut self, node: &Node, template: &str) -> Option<Content> {
        let (mut text, is_alone) = (String::new(), parts(template).count() == 1);
        for (before, name) in parts(template) {
            text += before;
            let Some(name) = name else { continue };
            let Some(value) = self.row.get(name) else {
                let known = Vec::from_iter(self.row.keys().map(String::as_str));
                let message = format!("the matrix has a row with no {}", quoted(name));
                self.problems.error(&node.place, message, suggest(name, &known));
                return Some(Content::Broken);
            };
            *self.room = self.room.checked_sub(value.weight)?;
            match value.text().filter(|_| !value.is_null()) {
                _ if is_alone && before.is_empty() => return Some(value.content.clone()),
                Some(value) => text += value,
                None => {
                    let message = format!("{} is not text in every row", quoted(name));
                    self.problems.error(
                        &node.place,
                        message,
                        "let it stand alone, or quote its values",
                    );
                    return Some(Content::Broken);
                }
            }
        }
        Some(Content::Scalar { text, plain: false })
    }
}

/// A value in one line, as reports group by it.
fn shown(value: &Node) -> String {
    match value.text() {
        _ if value.is_null() => "none".into(),
        Some(text) => text.into(),
        None => value.to_json().to_string().replace(['"', '{', '}'], ""),
    }
}

/// The file's name and its one scenario's.
fn names(root: &Node) -> [Option<&str>; 2] {
    let entry = root.get(SCENARIOS).and_then(|list| list.items().first());
    [root.get("name"), entry.and_then(|entry| entry.get("name"))].map(|name| name?.text())
}

/// Adds the values to the names, unless the user's own names for the rows all differ.
fn tell_apart(variants: &mut [Variant], unfilled: &[Option<&str>; 2]) {
    let filled = HashSet::<_>::from_iter(variants.iter().map(|variant| names(&variant.root)));
    if filled.len() == variants.len() && !filled.contains(unfilled) {
        return;
    }
    let mut taken = HashMap::new();
    for variant in variants {
        let pair = |(name, value): (&String, &String)| format!("{name}={}", label(value));
        let values = Vec::from_iter(variant.variables.iter().map(pair)).join(", ");
        let times = taken.entry(values.clone()).or_insert(0);
        *times += 1;
        let number = if *times > 1 { format!(" #{times}") } else { String::new() };
        variant.suffix = format!("[{values}{number}]");
    }
}

/// A long value is cut before any digit, since redaction would not know half of a number.
fn label(value: &str) -> String {
    let value = value.replace(['/', '\n'], " ");
    if value.chars().count() <= LONGEST_LABEL {
        return value;
    }
    let head = String::from_iter(value.chars().take(LONGEST_LABEL).take_while(|c| !c.is_numeric()));
    format!("{}…", head.rsplit_once(' ').map_or("", |(words, _)| words))
}
