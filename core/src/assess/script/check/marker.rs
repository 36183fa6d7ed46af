//! The checks on an LLM's turn-completion marker and the raw text around it.

use crate::outcome::FailureKind;
use crate::scenario::{Expectation, MarkerKind};
use crate::timeline::Marker;

/// The first way in which `marker` is not as expected.
pub(super) fn fault(marker: &Marker, expectation: &Expectation) -> Option<(FailureKind, String)> {
    let kind = marker.meaning.as_deref().unwrap_or("of no known kind");
    if let Some(expected) = expectation.marker {
        let incomplete = expected == MarkerKind::Incomplete;
        let fits =
            if incomplete { matches!(kind, "short" | "long") } else { kind == expected.name() };
        if !fits {
            let reason = format!("the marker {:?} is {kind}, not {expected}", marker.text);
            return Some((FailureKind::MarkerMismatch, reason));
        }
    }
    let raw = marker.raw.as_str();
    let fault = shape_fault(raw, marker, expectation)?;
    Some((FailureKind::MarkerFormat, format!("the LLM's raw text {fault}: {raw:?}")))
}

fn shape_fault(raw: &str, marker: &Marker, expectation: &Expectation) -> Option<String> {
    let known: Vec<_> =
        marker.known.iter().map(String::as_str).filter(|one| !one.is_empty()).collect();
    let count: usize = known.iter().map(|one| raw.matches(one).count()).sum();
    let around_first =
        known.iter().filter_map(|one| raw.split_once(one)).min_by_key(|(before, _)| before.len());
    let comes_first = around_first.is_some_and(|(before, _)| before.trim().is_empty());
    let text_follows = around_first.map(|(_, after)| !after.trim().is_empty());

    if let Some(expected) = expectation.markers.filter(|&expected| expected != count) {
        return Some(format!("holds {count} markers, not {expected}"));
    }
    if expectation.marker_first.is_some_and(|expected| expected != comes_first) {
        let begins = if comes_first { "begins" } else { "does not begin" };
        return Some(format!("{begins} with a marker"));
    }
    match (expectation.text_after?, text_follows) {
        (_, None) => Some("holds no marker".into()),
        (true, Some(false)) => Some("has nothing after its marker".into()),
        (false, Some(true)) => Some("goes on after its marker".into()),
        _ => None,
    }
}
