//! Runs the model's tool calls: each gives its canned result after its delay.

use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::time::Duration;

use serde_json::{Value, json};

use crate::scenario::CannedTool;
use crate::timeline::{Report, ToolCall, ToolEnd};
use crate::wire::json::tool_arguments;

pub(super) struct Tools {
    canned: Vec<CannedTool>,
    /// A call is told of twice. Hashes, since an id may be as long as a message.
    begun: HashSet<u64>,
    /// By when each is done, and then in the order of their calls.
    running: BTreeMap<(Duration, usize), ToolEnd>,
    count: usize,
}

impl Tools {
    pub(super) fn new(canned: Vec<CannedTool>) -> Self {
        Self { canned, begun: HashSet::new(), running: BTreeMap::new(), count: 0 }
    }

    /// A model may use an earlier response's ids again.
    pub(super) fn begin_response(&mut self) {
        self.begun.clear();
    }

    /// Begins the call that the finished `item` is, unless it has begun. One that was cut off, or
    /// whose arguments are malformed, is cancelled.
    pub(super) fn call(&mut self, now: Duration, item: &Value) -> Result<Vec<Report>, String> {
        let lacking = "sent a tool call without a `name` or a `call_id`";
        let (name, id) = item["name"].as_str().zip(item["call_id"].as_str()).ok_or(lacking)?;
        if !self.begun.insert(self.begun.hasher().hash_one(id)) {
            return Ok(Vec::new());
        }
        let args = tool_arguments(item["arguments"].as_str().unwrap_or_default())?;
        let (is_cut, delay) =
            (item["status"] == "incomplete", self.canned(name).map(|it| it.delay));
        let unknown = delay.is_none().then(|| Report::Error {
            text: format!("it called {name}, which has no result under `tools:`"),
            fatal: false,
        });
        let (id, name) = (Some(id.to_owned()), Some(name.to_owned()));
        let end =
            ToolEnd { id: id.clone(), name: name.clone(), cancelled: is_cut || args.is_none() };
        let called = Report::ToolCalled(ToolCall { id, name, args: args.unwrap_or_default() });
        if is_cut {
            return Ok(vec![called, Report::ToolEnded(end)]);
        }
        self.count += 1;
        let delay = delay.filter(|_| !end.cancelled).unwrap_or_default();
        self.running.insert((now + delay, self.count), end);
        Ok([called].into_iter().chain(unknown).collect())
    }

    pub(super) fn next_due(&self) -> Option<Duration> {
        self.running.first_key_value().map(|(&(due, _), _)| due)
    }

    /// A call that is done by `now`, with its output.
    pub(super) fn take_done(&mut self, now: Duration) -> Option<(ToolEnd, String)> {
        let end = self.running.first_entry().filter(|first| first.key().0 <= now)?.remove();
        let output = match end.name.as_deref().and_then(|name| self.canned(name)) {
            _ if end.cancelled => json!({"error": "the arguments are not JSON"}).to_string(),
            Some(tool) => tool.result.clone(),
            None => json!({"error": "there is no such tool"}).to_string(),
        };
        Some((end, output))
    }

    fn canned(&self, name: &str) -> Option<&CannedTool> {
        self.canned.iter().find(|tool| tool.name == name)
    }
}
