//! A benchmark's own check on each call: that the bot answered, whatever the scenario expects.

use std::collections::BTreeSet;

use crate::outcome::{Failure, FailureKind, Outcome};
use crate::scenario::Measure;
use crate::suite::ExtraCheck;

/// Fails a call in which one of `turns` went unanswered.
pub(crate) fn demand_answers(turns: BTreeSet<usize>) -> Box<ExtraCheck> {
    Box::new(move |outcome| turns.iter().find_map(|&turn| unanswered(outcome, turn)))
}

/// Whether a saved failure is one that [`demand_answers`] gave.
pub(crate) fn is_unanswered_turn(kind: FailureKind, event_name: &str) -> bool {
    kind == FailureKind::Timeout && event_name == Measure::VoiceToVoice.name()
}

/// The failure of a turn that the bot's voice never followed.
fn unanswered(outcome: &Outcome, turn: usize) -> Option<Failure> {
    let timing = outcome.timings.iter().find(|timing| timing.turn_index == turn);
    if timing.is_some_and(|timing| timing.get(Measure::VoiceToVoice).is_some()) {
        return None;
    }
    let why = timing.and_then(|timing| timing.missing.get(&Measure::VoiceToVoice));
    let reason =
        format!("the turn went unanswered: {}", why.map_or("it was not timed", String::as_str));
    let failure = Failure::new(FailureKind::Timeout, Measure::VoiceToVoice.name(), reason);
    Some(Failure { turn_index: Some(turn), ..failure })
}
