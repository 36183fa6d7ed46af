//! `absent` on `transfer`: the targets that a turn forbids.

use super::check::Search;
use super::turn_output::TurnOutput;
use super::window::{Claimed, Output};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{EventKind, Phrases};

/// The failure on the first forbidden transfer in `output` that no other check has `claimed`.
pub(super) fn forbidden_transfer(
    search: &Search<'_>,
    output: &TurnOutput<'_>,
    claimed: &Claimed,
) -> Option<Failure> {
    let named = || search.expectation.text_contains.iter().flat_map(Phrases::iter);
    let (_, transfer) = output.events(EventKind::Transfer).find(|(place, event)| {
        let target = event.text.to_lowercase();
        !claimed.contains(&Output::Event(*place))
            && (named().next().is_none()
                || named().any(|part| target.contains(&part.to_lowercase())))
    })?;
    let reason =
        format!("the bot transferred the call to {:?}, which this turn forbids", transfer.text);
    Some(Failure {
        heard: Some(transfer.text.clone()),
        ..search.failure(FailureKind::UnexpectedEvent, reason)
    })
}
