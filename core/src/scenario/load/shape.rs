//! The shapes that values may have, and the check of a tree against them.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::field::{Field, Value};
use super::limits::MAX_ITEMS;
use super::node::{Content, Entry, Node};
use super::place::Place;
use super::problem::{Problems, nearest, quoted, suggest};

/// What a value must look like.
#[derive(Clone)]
pub(super) enum Shape {
    /// Any scalar but a blank one, as it was typed.
    Text,
    /// Text that may be blank.
    AnyText,
    Flag,
    Whole(RangeInclusive<u64>),
    Number(RangeInclusive<f64>),
    /// One of some names, which are each a `noun`.
    Choice {
        noun: &'static str,
        names: Vec<&'static str>,
    },
    /// A mapping that is passed on as data.
    Data,
    List {
        of: Box<Shape>,
        may_be_empty: bool,
    },
    Map(Table),
    /// One shape for a scalar, and another for a list or a mapping.
    Either(Box<[Shape; 2]>),
}

/// The keys of a mapping.
#[derive(Clone)]
pub(super) struct Table {
    /// What messages call it.
    pub(super) noun: &'static str,
    pub(super) role: Role,
    pub(super) keys: Vec<Key>,
}

/// What a mapping is for, which decides how much it lets pass.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// A key without a value would be a check that checks nothing.
    Checks,
    /// A key without a value takes its default.
    Settings,
    /// Settings that may name a `factory`, whose keys we cannot know.
    Engine,
    /// Settings at the top of a file, where any key may hold anchors.
    File,
}

#[derive(Clone)]
pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) shape: Shape,
    pub(super) required: bool,
    pub(super) about: &'static str,
}

impl Key {
    pub(super) fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub(super) fn may_be_null(&self, role: Role) -> bool {
        role != Role::Checks && !self.required && !matches!(self.shape, Shape::Flag)
    }
}

impl Shape {
    /// Reads a file's root, and reports all that does not fit.
    pub(super) fn read_root(&self, root: &Node, problems: &mut Problems) -> Field {
        self.read("the file", &root.place, root, problems)
    }

    fn read(&self, subject: &str, key: &Place, node: &Node, problems: &mut Problems) -> Field {
        let value = self.value(subject, node, problems).unwrap_or_else(|(message, help)| {
            problems.error(if node.is_null() { key } else { &node.place }, message, help);
            Value::Invalid
        });
        Field { name: "", key: key.clone(), place: node.place.clone(), weight: node.weight, value }
    }

    fn value(&self, subject: &str, node: &Node, problems: &mut Problems) -> Result<Value, Misfit> {
        if node.is_null() {
            let wanted = self.describe();
            let help =
                format!("give it {wanted}, in quotes if it starts with `#` or is the word null");
            return Err((format!("{subject} has no value"), help));
        }
        match (self, &node.content) {
            (_, Content::Broken) => Ok(Value::Invalid),
            (Self::Either(shapes), content) => {
                let is_scalar = matches!(content, Content::Scalar { .. });
                shapes[usize::from(!is_scalar)].value(subject, node, problems)
            }
            (Self::Data, Content::Map(_)) => Ok(Value::Data(node.to_json())),
            (Self::Map(table), Content::Map(_)) => Ok(Value::Map(table.read(node, problems))),
            (Self::List { may_be_empty: false, .. }, Content::List(items)) if items.is_empty() => {
                Err((format!("{subject} is an empty list"), "add at least one item".into()))
            }
            (Self::List { .. }, Content::List(items)) if items.len() > MAX_ITEMS => {
                Err((format!("{subject} has more than {MAX_ITEMS} items"), "split it up".into()))
            }
            (Self::List { of, .. }, Content::List(items)) => {
                let subject = format!("an item of {subject}");
                let read =
                    |item: &Rc<Node>| Rc::new(of.read(&subject, &item.place, item, problems));
                Ok(Value::List(items.iter().map(read).collect()))
            }
            (Self::Text, Content::Scalar { text, .. }) if text.trim().is_empty() => {
                Err((format!("{subject} is empty"), "give it some text, or remove it".into()))
            }
            (Self::Choice { noun, names }, Content::Scalar { text, .. })
                if !names.contains(&&**text) =>
            {
                Err((format!("unknown {noun} {}", quoted(text)), suggest(text, names)))
            }
            (_, Content::Scalar { text, plain }) => {
                if *plain && text.starts_with(['“', '‘', '„']) && text.ends_with(['”', '’', '“'])
                {
                    let help = "YAML quotes with \" or '";
                    problems.warn(&node.place, "these curly quotes are part of the text", help);
                }
                if *plain && matches!(self, Self::Text) && node.place.ends_at_number_sign() {
                    let message = "the `#` starts a comment, so the text ends before it";
                    problems.warn(&node.place, message, "put the text in quotes");
                }
                self.scalar(text).ok_or_else(|| self.misfit(subject, node))
            }
            _ => Err(self.misfit(subject, node)),
        }
    }

    fn scalar(&self, text: &str) -> Option<Value> {
        let digits = || text.trim().replace('_', "");
        match self {
            Self::Text | Self::AnyText | Self::Choice { .. } => Some(Value::Text(text.to_owned())),
            Self::Flag => match text.to_lowercase().as_str() {
                "true" | "yes" | "on" => Some(Value::Flag(true)),
                "false" | "no" | "off" => Some(Value::Flag(false)),
                _ => None,
            },
            // `5000.0` is whole, but `5.000` may be five thousand.
            Self::Whole(range) => {
                let whole = digits().trim_end_matches(".0").parse().ok();
                whole.filter(|whole| range.contains(whole)).map(|whole| Value::Number(whole as f64))
            }
            Self::Number(range) => {
                digits().parse().ok().filter(|number| range.contains(number)).map(Value::Number)
            }
            _ => None,
        }
    }

    fn misfit(&self, subject: &str, node: &Node) -> Misfit {
        let found = match &node.content {
            Content::Scalar { text, .. } => quoted(text),
            Content::List(_) => "a list".into(),
            _ => "a mapping".into(),
        };
        let help = match self {
            Self::Text | Self::AnyText => {
                "give one text, in quotes if it holds `: `, `[` or `{`".into()
            }
            Self::Flag => "write `true` or `false`".into(),
            Self::Whole(_) => "write digits alone, with no unit or separator".into(),
            Self::Number(_) => "write a number such as `0.5`, with no unit".into(),
            Self::Choice { names, .. } => format!("use one of: {}", names.join(", ")),
            Self::List { .. } => "start each item on a line of its own, with `- `".into(),
            Self::Map(table) => {
                format!("write `key: value`, with keys from: {}", table.names().join(", "))
            }
            Self::Data | Self::Either(_) => "write `key: value`".into(),
        };
        (format!("{subject} must be {}, not {found}", self.describe()), help)
    }

    fn describe(&self) -> String {
        match self {
            Self::Text | Self::AnyText => "text".into(),
            Self::Flag => "true or false".into(),
            Self::Whole(range) => {
                format!("a whole number from {} to {}", range.start(), range.end())
            }
            Self::Number(range) => format!("a number from {} to {}", range.start(), range.end()),
            Self::Choice { .. } => "a name".into(),
            Self::Data | Self::Map(_) => "a mapping".into(),
            Self::List { .. } => "a list".into(),
            Self::Either(shapes) => format!("{} or {}", shapes[0].describe(), shapes[1].describe()),
        }
    }
}

/// A message and its fix.
type Misfit = (String, String);

impl Table {
    fn names(&self) -> Vec<&'static str> {
        self.keys.iter().map(|key| key.name).collect()
    }

    fn read(&self, node: &Node, problems: &mut Problems) -> Vec<Rc<Field>> {
        let mut fields: Vec<Rc<Field>> = Vec::new();
        let absent: Vec<_> =
            self.names().into_iter().filter(|name| node.get(name).is_none()).collect();
        let has_factory = self.role == Role::Engine && !absent.contains(&"factory");
        for entry in node.entries() {
            let (place, weight) = (entry.value.place.clone(), entry.value.weight);
            let stub =
                |name, value| Field { name, key: entry.key_place.clone(), place, weight, value };
            let field = match self.keys.iter().find(|key| key.name == &*entry.key) {
                Some(key) if entry.value.is_null() && key.may_be_null(self.role) => {
                    stub(key.name, Value::Unset)
                }
                Some(key) => {
                    let subject = format!("`{}`", key.name);
                    let field = key.shape.read(&subject, &entry.key_place, &entry.value, problems);
                    Field { name: key.name, ..field }
                }
                // Stands in for the key that was meant, which is then not reported as missing too.
                None => match self.unknown(entry, has_factory, problems) {
                    Some(meant)
                        if absent.contains(&meant)
                            && fields.iter().all(|field| field.name != meant) =>
                    {
                        stub(meant, Value::Invalid)
                    }
                    _ => continue,
                },
            };
            fields.push(Rc::new(field));
        }
        for key in self.keys.iter().filter(|key| key.required) {
            if fields.iter().all(|field| field.name != key.name) {
                let message = format!("this {} has no `{}`", self.noun, key.name);
                problems.error(
                    &node.place,
                    message,
                    format!("add `{}:` ({})", key.name, key.about),
                );
            }
        }
        fields
    }

    /// Reports a key that is not in the table. Returns the key that it is a slip for.
    fn unknown(
        &self,
        entry: &Entry,
        has_factory: bool,
        problems: &mut Problems,
    ) -> Option<&'static str> {
        if self.role == Role::File && entry.anchors_used.iter().any(|used| used.get()) {
            return None;
        }
        let names = self.names();
        let meant = nearest(&entry.key, &names);
        let message = format!("unknown key {} in this {}", quoted(&entry.key), self.noun);
        let holder = self.keys.iter().find(|key| key.shape.holds(&entry.key));
        let help = match (meant, holder) {
            (None, None) if has_factory => {
                let help = "only the factory would read it, and a local engine stands in for that";
                problems.warn(&entry.key_place, message, help);
                return None;
            }
            (None, Some(holder)) => format!("indent it under `{}:`", holder.name),
            (None, None) if !entry.anchors_used.is_empty() => "use its anchor, or remove it".into(),
            _ => suggest(&entry.key, &names),
        };
        problems.error(&entry.key_place, message, help);
        meant
    }
}

impl Shape {
    /// Whether it, or each of its items, is a mapping that takes `name`.
    fn holds(&self, name: &str) -> bool {
        match self {
            Self::Map(table) => table.keys.iter().any(|key| key.name == name),
            Self::List { of, .. } => of.holds(name),
            _ => false,
        }
    }
}
