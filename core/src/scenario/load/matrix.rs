//! `matrix:`: one copy of a scenario's tree for each row, with its values in place of `{{name}}`.
//!
//! Values go into the parsed tree, so none can add a key or end a string.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::limits::{MAX_ITEMS, MAX_WEIGHT};
use super::node::{Content, Entry, Node};
use super::problem::{Problems, quoted, suggest};
use super::sheet::{self, Row};

const MATRIX: &str = "matrix";
const SCENARIOS: &str = "scenarios";
const FORMS: &str = "write `{city: [Oslo, Bern]}`, a list of rows, or the path of a CSV file";
/// The most characters of a value in a scenario's name.
const LONGEST_LABEL: usize = 32;

/// A file's tree with one scenario in it, for one row.
pub(super) struct Variant {
    pub(super) root: Rc<Node>,
    pub(super) variables: BTreeMap<String, String>,
    /// What tells its name from the other rows'.
    pub(super) suffix: String,
    /// Whether the row is a CSV file's.
    pub(super) is_untyped: bool,
}

impl Variant {
    fn new(root: Rc<Node>, row: Option<&Row>, is_untyped: bool) -> Self {
        let variables = row.into_iter().flatten().map(|(name, value)| (name.clone(), shown(value)));
        Self { root, variables: variables.collect(), suffix: String::new(), is_untyped }
    }
}

/// A file with no matrix is its own only variant, and keeps its braces.
pub(super) fn expand(root: &Rc<Node>, problems: &mut Problems) -> Vec<Variant> {
    let listed = root.get(SCENARIOS).map(Node::items).unwrap_or_default();
    if root.get(MATRIX).is_none() && listed.iter().all(|entry| entry.get(MATRIX).is_none()) {
        return vec![Variant::new(root.clone(), None, false)];
    }
    let entries = match listed {
        [] => vec![None],
        _ => listed.iter().map(|entry| Some(&**entry)).collect(),
    };
    let (mut variants, mut room) = (Vec::new(), MAX_WEIGHT);
    for entry in entries {
        let template = Rc::new(with_only(root, entry));
        let matrix = entry.and_then(|entry| entry.get(MATRIX)).or(root.get(MATRIX));
        let used = names_in(&template);
        let (first, matrix) =
            (variants.len(), matrix.filter(|it| !it.is_null() && !used.is_empty()));
        let rows = matrix.map_or(vec![None], |matrix| {
            rows(matrix, &used, problems).into_iter().map(Some).collect()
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
                return Vec::new();
            };
            variants.push(Variant::new(
                filled,
                row.as_ref(),
                matrix.is_some_and(|it| it.text().is_some()),
            ));
        }
        if matrix.is_some() {
            tell_apart(&mut variants[first..], &names(&template));
        }
        if let Some(own) = entry.and_then(|entry| entry.get(MATRIX)) {
            refuse_unused(own, &used, problems);
        }
    }
    root.get(MATRIX).inspect(|matrix| refuse_unused(matrix, &names_in(root), problems));
    variants
}

/// A report would name the values as tested. A row may still have notes beside its values.
fn refuse_unused(matrix: &Node, used: &BTreeSet<&str>, problems: &mut Problems) {
    let unused = matrix.entries().iter().find(|entry| !used.contains(&*entry.key));
    if problems.has_errors() || matrix.is_null() {
    } else if let Some(Entry { key, key_place, .. }) = unused {
        problems.error(
            key_place,
            format!("nothing uses {}", quoted(key)),
            format!("write \"{{{{{key}}}}}\" where it belongs"),
        );
    } else if used.is_empty() {
        problems.error(
            &matrix.place,
            "nothing uses this matrix",
            "write \"{{name}}\" where a value belongs",
        );
    }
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

/// Each has only the variables that are `used`.
fn rows(matrix: &Node, used: &BTreeSet<&str>, problems: &mut Problems) -> Vec<Row> {
    let written = match &matrix.content {
        Content::Broken => return Vec::new(),
        Content::Scalar { text, .. } => {
            return sheet::rows(
                &matrix.place,
                text,
                &Vec::from_iter(used.iter().copied()),
                problems,
            );
        }
        Content::List(items) => items.iter().map(|item| item.entries()).collect(),
        Content::Map(variables) => vec![&variables[..]],
    };
    let is_used = |entry: &&Entry| used.contains(&*entry.key);
    let mut rows = Vec::new();
    for entries in written {
        let known = Vec::from_iter(entries.iter().map(|entry| &*entry.key));
        if let Some(name) = used.iter().find(|name| !known.contains(name)) {
            let place = entries.first().map_or(&matrix.place, |entry| &entry.key_place);
            let help = if known.is_empty() { FORMS.into() } else { suggest(name, &known) };
            problems.error(place, format!("the matrix has no {} here", quoted(name)), help);
            return Vec::new();
        }
        let entries = Vec::from_iter(entries.iter().filter(is_used).cloned());
        rows.extend(if matrix.items().is_empty() {
            combinations(&entries)
        } else {
            vec![row(&entries)]
        });
    }
    if rows.is_empty() {
        problems.error(&matrix.place, "this matrix lacks values", FORMS);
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
        // JSON has quotes, and any other slip must not pass for plain text.
        let is_name = |name: &str| !name.trim().is_empty() && !name.contains(['"', '\n']);
        match named.filter(|(_, name)| is_name(name)) {
            Some((before, name)) => (before, Some(name.trim())),
            None => (part, None),
        }
    })
}

fn names_in(node: &Node) -> BTreeSet<&str> {
    let own = node.text().into_iter().flat_map(parts).filter_map(|part| part.1);
    let children = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    own.chain(children.flat_map(|child| names_in(child))).collect()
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
            let value = &self.row[name];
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
    let labelled = |variant: &Variant| {
        let pair = |(name, value): (&String, &String)| format!("{name}={}", label(value));
        Vec::from_iter(variant.variables.iter().map(pair)).join(", ")
    };
    let (mut alike, mut taken) = (HashMap::<_, HashSet<_>>::new(), HashMap::new());
    for variant in variants.iter() {
        alike.entry(labelled(variant)).or_default().insert(digest(variant));
    }
    for variant in variants {
        let mut values = labelled(variant);
        // Not the row's number, which would name another row once the rows are sorted.
        if alike[&values].len() > 1 {
            values += &format!(" {:06x}", digest(variant) >> 8);
        }
        let times = *taken.entry(values.clone()).and_modify(|times| *times += 1).or_insert(1);
        let number = if times > 1 { format!(" #{times}") } else { String::new() };
        variant.suffix = format!("[{values}{number}]");
    }
}

fn digest(variant: &Variant) -> u32 {
    crc32fast::hash(serde_json::json!(variant.variables).to_string().as_bytes())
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
