//! Values that have been checked against their shapes.

use std::rc::Rc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Map;

use super::place::Place;

/// A key's value, or an item of a list. The getters give nothing for a value whose fault has
/// been reported, so that reading goes on and finds the other faults.
#[derive(Clone)]
pub(super) struct Field {
    /// The key's name; empty for an item or a root.
    pub(super) name: &'static str,
    pub(super) key: Place,
    pub(super) place: Place,
    pub(super) weight: usize,
    pub(super) value: Value,
}

#[derive(Clone)]
pub(super) enum Value {
    /// Null: as if not written, but it still replaces a file's default.
    Unset,
    Invalid,
    Text(String),
    Flag(bool),
    Number(f64),
    Data(serde_json::Value),
    List(Vec<Rc<Field>>),
    Map(Vec<Rc<Field>>),
}

impl Field {
    /// The keys of a mapping that have a value.
    pub(super) fn fields(&self) -> impl Iterator<Item = &Field> {
        let all = self.written().iter().map(|field| &**field);
        all.filter(|field| !matches!(field.value, Value::Unset))
    }

    fn written(&self) -> &[Rc<Field>] {
        match &self.value {
            Value::Map(fields) => fields,
            _ => &[],
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Field> {
        self.fields().find(|field| field.name == key)
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(super) fn is_invalid(&self) -> bool {
        matches!(self.value, Value::Invalid)
    }

    /// This mapping, with each key of `defaults` that it does not write itself.
    pub(super) fn over(&self, defaults: &Field) -> Field {
        let own = self.written();
        let inherited = defaults.written().iter().filter(|default| {
            default.name != "scenarios" && own.iter().all(|field| field.name != default.name)
        });
        let fields: Vec<_> = own.iter().chain(inherited).cloned().collect();
        let weight = fields.iter().map(|field| field.weight).sum();
        Field { weight, value: Value::Map(fields), ..self.clone() }
    }

    /// This mapping, with `field` in place of the key of the same name.
    pub(super) fn with(mut self, field: Field) -> Field {
        if let Value::Map(fields) = &mut self.value {
            fields.retain(|old| old.name != field.name);
            fields.push(Rc::new(field));
        }
        self.weight = self.written().iter().map(|field| field.weight).sum();
        self
    }

    /// This mapping, less the keys that `is_dropped` picks.
    pub(super) fn without(&self, is_dropped: impl Fn(&Field) -> bool) -> Field {
        let kept = self.written().iter().filter(|field| !is_dropped(field));
        Field { value: Value::Map(kept.cloned().collect()), ..self.clone() }
    }

    pub(super) fn as_text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        match self.value {
            Value::Number(number) => Some(number),
            _ => None,
        }
    }

    pub(super) fn as_millis(&self) -> Option<Duration> {
        self.as_number().map(|millis| Duration::from_millis(millis as u64))
    }

    pub(super) fn as_data(&self) -> Option<&serde_json::Value> {
        match &self.value {
            Value::Data(data) => Some(data),
            _ => None,
        }
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_text().map(str::to_owned)
    }

    pub(super) fn flag(&self, key: &str) -> Option<bool> {
        match self.get(key)?.value {
            Value::Flag(flag) => Some(flag),
            _ => None,
        }
    }

    pub(super) fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.as_number()
    }

    pub(super) fn count(&self, key: &str) -> Option<usize> {
        self.number(key).map(|count| count as usize)
    }

    pub(super) fn millis(&self, key: &str) -> Option<Duration> {
        self.get(key)?.as_millis()
    }

    pub(super) fn choice<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_value(self.get(key)?.as_text()?.into()).ok()
    }

    pub(super) fn data(&self, key: &str) -> Option<Map<String, serde_json::Value>> {
        self.get(key)?.as_data()?.as_object().cloned()
    }

    /// The valid items of a list. A lone value, where a key takes one, is its only item.
    pub(super) fn items(&self, key: &str) -> Vec<&Field> {
        let all = match self.get(key) {
            Some(Field { value: Value::List(items), .. }) => {
                items.iter().map(|item| &**item).collect()
            }
            lone => Vec::from_iter(lone),
        };
        all.into_iter().filter(|item| !item.is_invalid()).collect()
    }
}
