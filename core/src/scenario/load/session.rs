//! Reads the `session:` block, and the results under `tools:`.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::field::Field;
use super::problem::quoted;
use super::reader::Reader;
use crate::scenario::{CannedTool, SessionSettings};

impl Reader<'_> {
    pub(super) fn session(&mut self, scenario: &Field) -> SessionSettings {
        let (mut results, mut named) = (Vec::new(), HashSet::new());
        for tool in scenario.items("tools") {
            let Some(name) = tool.text("name") else { continue };
            if !named.insert(name.clone()) {
                let message = format!("{} has two results", quoted(&name));
                self.problems.error(&tool.place, message, "keep one");
            }
            let as_json = || Some(tool.get("result")?.as_data()?.to_string());
            let result = tool.text("result").or_else(as_json).unwrap_or_default();
            results.push(CannedTool {
                name,
                result,
                delay: tool.millis("delay_ms").unwrap_or_default(),
            });
        }
        let Some(block) = scenario.get("session") else {
            return SessionSettings { results, ..SessionSettings::default() };
        };
        for tool in block.items("tools") {
            if let Some(name) = tool.text("name").filter(|name| !named.contains(name)) {
                let help = "give its `name` and `result` under `tools:`, beside `session:`";
                self.problems.error(&tool.place, format!("{} has no result", quoted(&name)), help);
            }
        }
        SessionSettings {
            instructions: block.text("instructions"),
            voice: block.text("voice"),
            tools: block.items("tools").into_iter().map(function).collect(),
            turn_detection: block.data("turn_detection").unwrap_or_default(),
            transcription: block.text("transcription"),
            greets: block.flag("greets"),
            results,
        }
    }
}

fn function(tool: &Field) -> Map<String, Value> {
    let value = |field: &Field| field.as_text().map(Value::from).or(field.as_data().cloned());
    tool.fields().filter_map(|field| Some((field.name.into(), value(field)?))).collect()
}
