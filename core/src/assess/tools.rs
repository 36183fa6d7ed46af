//! Which of the bot's tool calls are the ones that a scenario lists.

use serde_json::Value;

use crate::scenario::ExpectedCall;
use crate::timeline::ToolCall;

/// Pairs the calls that were made with those that are listed, one to one, and as many as can be.
pub struct Pairing<'a> {
    listed: &'a [ExpectedCall],
    made: Vec<ToolCall>,
    /// For each listed call, the place in `made` of the call that it is paired with.
    partners: Vec<Option<usize>>,
}

impl<'a> Pairing<'a> {
    pub fn new(listed: &'a [ExpectedCall], made: impl IntoIterator<Item = ToolCall>) -> Self {
        let mut pairing = Self { listed, made: Vec::new(), partners: vec![None; listed.len()] };
        made.into_iter().for_each(|call| pairing.add(call));
        pairing
    }

    pub(super) fn add(&mut self, call: ToolCall) {
        self.made.push(call);
        self.pair(self.made.len() - 1, &mut vec![false; self.listed.len()]);
    }

    /// Finds `call` a partner. A vague item gives way, if the call that it has fits another too.
    fn pair(&mut self, call: usize, tried: &mut [bool]) -> bool {
        let mut fitting = Vec::from_iter(
            (0..self.listed.len()).filter(|&item| fits(&self.made[call], &self.listed[item])),
        );
        fitting.retain(|&item| !std::mem::replace(&mut tried[item], true));
        fitting.sort_by_key(|&item| self.partners[item].is_some());
        for item in fitting {
            if self.partners[item].is_none_or(|holder| self.pair(holder, tried)) {
                self.partners[item] = Some(call);
                return true;
            }
        }
        false
    }

    /// For each listed call, the place among those made of its partner.
    pub fn partners(&self) -> &[Option<usize>] {
        &self.partners
    }

    /// The listed calls that were not made.
    pub(super) fn missing(&self) -> impl Iterator<Item = &'a ExpectedCall> {
        self.listed
            .iter()
            .zip(&self.partners)
            .filter(|(_, made)| made.is_none())
            .map(|(item, _)| item)
    }

    /// The calls that were made beyond those listed, each with its place.
    pub fn surplus(&self) -> impl Iterator<Item = (usize, &ToolCall)> {
        self.made.iter().enumerate().filter(|(place, _)| !self.partners.contains(&Some(*place)))
    }
}

pub(super) fn has_name(call: &ToolCall, wanted: &ExpectedCall) -> bool {
    wanted.name.is_none() || wanted.name == call.name
}

/// Whether `call` may be the one that is `wanted`, for all that the bot has left out of its report.
pub(super) fn hides(call: &ToolCall, wanted: &ExpectedCall) -> bool {
    call.args.is_empty() && !fits(call, wanted) && (call.name.is_none() || has_name(call, wanted))
}

/// Whether `call` has the name that is `wanted`, and its arguments among others.
pub(super) fn fits(call: &ToolCall, wanted: &ExpectedCall) -> bool {
    let has_arg = |(name, value)| {
        same_value(call.args.get::<String>(name).unwrap_or(&Value::Null), value, wanted.is_untyped)
    };
    has_name(call, wanted) && wanted.args.iter().all(has_arg)
}

/// Equality in which 4 is 4.0, as in the languages that bots are written in.
fn same_value(one: &Value, other: &Value, is_untyped: bool) -> bool {
    match (one, other) {
        (Value::Number(_) | Value::Bool(_), Value::String(text)) if is_untyped => {
            text.to_lowercase().parse().is_ok_and(|typed| same_value(one, &typed, false))
        }
        (Value::Number(one), Value::Number(other)) if one.is_f64() || other.is_f64() => {
            one.as_f64() == other.as_f64()
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| same_value(one, other, is_untyped))
        }
        (Value::Object(one), Value::Object(other)) => {
            let in_other = |(name, one)| {
                other.get::<String>(name).is_some_and(|other| same_value(one, other, is_untyped))
            };
            one.len() == other.len() && one.iter().all(in_other)
        }
        _ => one == other,
    }
}

#[test]
fn a_cell_of_a_sheet_is_its_text_or_its_number() {
    use serde_json::json;
    let meets = |made, cell: &str, is_untyped| same_value(&made, &json!(cell), is_untyped);
    assert!(
        meets(json!(4.0), "4", true)
            && meets(json!("4"), "4", true)
            && meets(json!(true), "TRUE", true)
    );
    assert!(
        !meets(json!(4), "4", false)
            && !meets(json!(7), "007", true)
            && !meets(json!(5), "4", true)
    );
}
