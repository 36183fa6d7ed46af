//! YAML as a tree that remembers where each value was written, and how.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::Value;

use super::limits::VALUE_WEIGHT;
use super::place::Place;

/// A value. Aliases and includes share it.
pub(super) struct Node {
    pub(super) place: Place,
    pub(super) content: Content,
    /// About the bytes that it takes once all that it shares is written out.
    pub(super) weight: usize,
    pub(super) depth: usize,
}

#[derive(Clone)]
pub(super) enum Content {
    /// Text as it was typed. Only a plain scalar, with no quotes, may stand for more than text.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Rc<Node>>),
    /// With its merge keys merged, and no key twice.
    Map(Vec<Entry>),
    /// What stands in for a value whose fault has been reported.
    Broken,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) key: Rc<str>,
    pub(super) key_place: Place,
    pub(super) value: Rc<Node>,
    /// For a top-level key, whether an alias names each anchor that is defined under it.
    pub(super) anchors_used: Rc<[Rc<Cell<bool>>]>,
}

impl Node {
    pub(super) fn new(place: Place, content: Content) -> Self {
        let (text, children): (usize, Vec<_>) = match &content {
            Content::Scalar { text, .. } => (text.len(), Vec::new()),
            Content::List(items) => (0, items.iter().collect()),
            Content::Map(entries) => (
                entries.iter().map(|entry| entry.key.len()).sum(),
                entries.iter().map(|entry| &entry.value).collect(),
            ),
            Content::Broken => (0, Vec::new()),
        };
        let weight = VALUE_WEIGHT + text + children.iter().map(|child| child.weight).sum::<usize>();
        let depth = children.iter().map(|child| child.depth + 1).max().unwrap_or(0);
        Self { place, content, weight, depth }
    }

    pub(super) fn text(&self) -> Option<&str> {
        match &self.content {
            Content::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub(super) fn items(&self) -> &[Rc<Node>] {
        match &self.content {
            Content::List(items) => items,
            _ => &[],
        }
    }

    pub(super) fn entries(&self) -> &[Entry] {
        match &self.content {
            Content::Map(entries) => entries,
            _ => &[],
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| &*entry.key == key).map(|entry| &*entry.value)
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar { text, plain: true } if is_null(text))
    }

    /// The data that Pipecat reads here: YAML 1.1, but whole numbers are decimal only. Dates
    /// stay text, which is all that a bot's JSON can hold.
    pub(super) fn to_json(&self) -> Value {
        match &self.content {
            Content::Scalar { text, plain } => {
                plain.then(|| typed(text)).flatten().unwrap_or_else(|| text.as_str().into())
            }
            Content::List(items) => items.iter().map(|item| item.to_json()).collect(),
            Content::Map(entries) => {
                entries.iter().map(|entry| (&*entry.key, entry.value.to_json())).collect()
            }
            Content::Broken => Value::Null,
        }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

fn typed(text: &str) -> Option<Value> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        let whole = r"[-+]?(0|[1-9][0-9_]*)";
        let fraction = r"([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?";
        Regex::new(&format!("^({whole}|{fraction})$")).expect("the pattern is valid")
    });
    match text {
        _ if is_null(text) => Some(Value::Null),
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true.into()),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => {
            Some(false.into())
        }
        _ if NUMBER.is_match(text).unwrap_or(false) => {
            let digits = text.replace('_', "");
            let whole = digits.parse::<i64>().map(Value::from);
            let whole = whole.or_else(|_| digits.parse::<u64>().map(Value::from));
            whole.or_else(|_| digits.parse::<f64>().map(Value::from)).ok().filter(Value::is_number)
        }
        _ => None,
    }
}
