//! The criteria of a simulation that name something which the ear is unsure of.

use super::phrases::own_text;
use crate::assess::finished_call::FinishedCall;
use crate::assess::hearing::Hearing;
use crate::listen::sought_by;
use crate::outcome::{Assessment, Failure, FailureKind, SecondLook};

/// The name of the goal's criterion in a failure.
pub(super) const SUCCESS: &str = "success";

/// Puts an undecided failure in place of the judge's verdict on each such criterion.
pub(super) fn leave_undecided(
    call: &FinishedCall<'_>,
    assessment: &mut Assessment,
    failures: &mut Vec<Failure>,
) {
    let own_text = own_text(call.timeline);
    let pieces = Vec::from_iter(&call.timeline.speech.pieces);
    let hearing = Hearing::of(&pieces, own_text, call.rules.bot_locale);
    let mut doubt = |name: &str, criterion: &str| {
        let is_named = |look: &&SecondLook| sought_by(criterion).any(|it| it.phrase == look.phrase);
        let look = hearing.doubt_in(criterion).or_else(|| hearing.contradicted().find(is_named))?;
        let failure = hearing.unclear(name, look);
        let reason = failure.reason.clone();
        failures.retain(|it| it.event_name != name || it.kind != FailureKind::JudgeNo);
        failures.push(Failure { location: call.scenario.location.clone(), ..failure });
        Some(reason)
    };
    if let Some(reason) = doubt(SUCCESS, call.scenario.success()) {
        (assessment.succeeded, assessment.reason) = (false, reason);
    }
    for metric in assessment.metrics.iter_mut().filter(|metric| metric.min_score.is_some()) {
        if let Some(reason) = metric.criterion.as_ref().and_then(|it| doubt(&metric.name, it)) {
            (metric.failure_kind, metric.reason) = (Some(FailureKind::UnclearSpeech), reason);
        }
    }
}
