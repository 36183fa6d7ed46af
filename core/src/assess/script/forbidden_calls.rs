//! `absent` on `function_call`: the tool calls that a turn forbids.

use std::collections::HashSet;

use super::check::Search;
use super::turn_output::TurnOutput;
use super::window::{Claimed, Output};
use crate::assess::tools::{fits, has_name};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::EventKind;
use crate::timeline::{Detail, ToolCall};

/// The failure on the first forbidden call in `output` that no other check has `claimed`.
pub(super) fn forbidden_call(
    search: &Search<'_>,
    output: &TurnOutput<'_>,
    claimed: &Claimed,
) -> Option<Failure> {
    let listed = &search.expectation.calls;
    let calls = unclaimed_calls(output, claimed);
    if let Some(call) =
        calls.iter().find(|call| listed.is_empty() || listed.iter().any(|it| fits(call, it)))
    {
        let reason = format!("the bot called {call}, which this turn forbids");
        return Some(Failure {
            heard: Some(call.to_string()),
            ..search.failure(FailureKind::UnexpectedEvent, reason)
        });
    }
    let hides_arguments =
        |call: &ToolCall| call.args.is_empty() && listed.iter().any(|it| has_name(call, it));
    let unclear = calls.iter().find(|call| call.name.is_none() || hides_arguments(call))?;
    let reason = format!(
        "the bot called {unclear}, and did not say enough to tell that from a forbidden call"
    );
    Some(search.failure(FailureKind::Error, reason).with_hint(output.scope.rules.reveals_tools))
}

fn unclaimed_calls(output: &TurnOutput<'_>, claimed: &Claimed) -> Vec<ToolCall> {
    let (mut unclaimed, mut named) = (Vec::new(), HashSet::new());
    for (place, event) in output.events(EventKind::FunctionCall) {
        let Some(call) = event.tool_call() else { continue };
        named.insert(call.name.clone());
        unclaimed.extend((!claimed.contains(&Output::Event(place))).then(|| call.into_owned()));
    }
    // A bot may report only the end of a call that was over before it was under way.
    for (place, event) in output.events(EventKind::FunctionCallStopped) {
        if let Detail::ToolEnd { end, called_at: None } = &event.detail
            && !named.contains(&end.name)
            && !claimed.contains(&Output::Event(place))
        {
            unclaimed.push(ToolCall { name: end.name.clone(), ..ToolCall::default() });
        }
    }
    unclaimed
}
