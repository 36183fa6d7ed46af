//! Holds a turn's measures against bounds, for scripts and simulations alike.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::measure::{TurnMeasures, Unmeasured, millis};
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Budget, Measure};
use crate::timeline::{LAST_WORD_WAIT, Sent, Timeline};

/// About how long a caller's last word lasts.
const LAST_WORD: Duration = Duration::from_millis(600);

/// Whether the bot should have answered a turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reply {
    Owed,
    /// The caller's next input cut in, so a missing reply is a fault only if it was late by then.
    CutOff,
    NotOwed,
}

/// One input of the caller's in a call, with all that followed it.
#[derive(Clone, Copy)]
pub(super) struct TimedTurn<'a> {
    pub(super) timeline: &'a Timeline,
    pub(super) sent: &'a Sent,
    pub(super) reply: Reply,
}

/// How a budget fared on one turn.
pub(super) enum BudgetResult {
    Kept,
    Broken(Box<Failure>),
    /// The turn gave the budget no chance to fail, for this reason.
    Idle(Unmeasured),
}

impl TimedTurn<'_> {
    fn measures(&self) -> TurnMeasures<'_> {
        TurnMeasures::new(self.timeline, self.sent, self.timeline.turn_end(self.sent.turn))
    }

    pub(super) fn figure(&self, measure: Measure) -> Result<f64, Unmeasured> {
        self.measures().get(measure).map(millis)
    }

    /// Why it is unknown whether `figure` is within `limits`, if our own lateness could have
    /// carried it across one.
    pub(super) fn doubt(
        &self,
        measure: Measure,
        figure: f64,
        limits: &RangeInclusive<f64>,
    ) -> Option<String> {
        let error = millis(self.measures().error(measure));
        // A measure that starts at the caller's own sound can only have grown.
        let has_only_grown = matches!(
            measure,
            Measure::VoiceToVoice | Measure::Endpointing | Measure::Answer | Measure::BargeInStop
        );
        let (least, most) =
            ((figure - error).max(0.0), if has_only_grown { figure } else { figure + error });
        let is_inside = limits.contains(&least) && limits.contains(&most);
        let is_outside = most < *limits.start() || least > *limits.end();
        (!is_inside && !is_outside)
            .then(|| format!("voxcheck was paused for {error} ms while it timed that"))
    }

    /// Whether the lack of a figure is the bot's fault.
    pub(super) fn is_a_fault(&self, gap: Unmeasured) -> bool {
        if gap.is_a_missing_reply() { self.reply == Reply::Owed } else { gap.is_a_fault() }
    }

    pub(super) fn hold(&self, budget: &Budget) -> BudgetResult {
        let (measure, limit) = (budget.measure, millis(budget.limit));
        let figure = self.figure(measure);
        let doubt = figure.ok().and_then(|taken| self.doubt(measure, taken, &(0.0..=limit)));
        let (reason, taken) = match figure {
            Ok(taken) if taken <= limit && doubt.is_none() => return BudgetResult::Kept,
            Err(gap) if budget.limit == Budget::ANY_FIGURE => {
                let failure = Failure::new(
                    FailureKind::Timeout,
                    measure.name(),
                    format!("the turn went unanswered: {gap}"),
                );
                return BudgetResult::Broken(failure.into());
            }
            Ok(taken) => {
                let side = if taken <= limit { "within" } else { "over" };
                (format!("{measure} was {taken}, {side} its budget of {limit}"), Some(taken))
            }
            Err(gap) if self.is_a_fault(gap) || self.was_late(gap, measure, limit) => {
                (format!("{measure} has a budget of {limit}, but {gap}"), None)
            }
            Err(Unmeasured::StoppedInPause) => return BudgetResult::Kept,
            Err(gap) => return BudgetResult::Idle(gap),
        };
        let failure = match doubt {
            Some(doubt) => {
                Failure::new(FailureKind::Error, measure.name(), format!("{reason}, but {doubt}"))
            }
            None => Failure::new(FailureKind::OverBudget, measure.name(), reason),
        };
        BudgetResult::Broken(Box::new(Failure {
            turn_index: Some(self.sent.turn),
            expected: Some(format!("at most {limit} ms")),
            heard: taken.map(|taken| format!("{taken} ms")),
            location: budget.location.clone(),
            ..failure
        }))
    }

    /// Whether a reply that never came was already over `limit` when the caller went on or left.
    pub(super) fn was_late(&self, gap: Unmeasured, measure: Measure, limit: f64) -> bool {
        let end = self.timeline.turn_end(self.sent.turn);
        // A recording runs on for a while after the last goodbye.
        let left = self.timeline.hung_up.unwrap_or_default().saturating_sub(LAST_WORD_WAIT);
        let waited = if end < Duration::MAX { end } else { left };
        // A reply that begins over the caller's last word is early, which `talk_over_ms` bounds.
        let last = self.sent.last_sound();
        let mut begun = self.timeline.reply_stretches(self.sent, last);
        let was_early = begun.any(|it| it.onset + LAST_WORD > last && it.end > last + LAST_WORD);
        gap.is_a_missing_reply()
            && !was_early
            && self.reply == Reply::CutOff
            && matches!(measure, Measure::VoiceToVoice | Measure::Answer)
            && millis(waited.saturating_sub(self.sent.last_sound())) > limit
    }
}

/// The failure of a budget that had no chance to fail, with the reason if there is just one.
pub(super) fn not_exercised(budget: &Budget, why: Option<Unmeasured>) -> Failure {
    let why = why.map_or("it applied to no turn".into(), |gap| gap.to_string());
    let reason = format!("{} has a budget of {}, but {why}", budget.measure, millis(budget.limit));
    let failure = Failure::new(FailureKind::NotExercised, budget.measure.name(), reason);
    Failure { location: budget.location.clone(), ..failure }
        .with_hint("keep a budget to the scenarios and turns on which it can be measured")
}
