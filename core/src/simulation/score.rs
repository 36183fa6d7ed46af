//! From a finished call, or a saved conversation, to its verdict, scores and failures.

use std::time::Duration;

use super::judged::{self, Panel};
use super::measured::Finished;
use crate::conversation::Message;
use crate::measure::millis;
use crate::outcome::{Assessment, Ending, Failure, FailureKind, MetricOutcome, SimulationOutcome};
use crate::scenario::{Budget, Location, Metric, Rubric, Scenario, Scoring, Simulation};
use crate::script::Rules;
use crate::timeline::{Closing, Timeline};

const SUCCESS: &str = "success";

/// Judges a conversation on a rubric. Blocks.
pub fn judge_conversation(
    rubric: &Rubric,
    conversation: &[Message],
    panel: &Panel,
) -> (Assessment, Vec<Failure>) {
    let Rubric { success, metrics, location, .. } = rubric;
    assess(success, metrics, location.as_ref(), conversation, None, panel)
}

/// Completes `simulated`, which says how the call ended, and gives the call's failures. Blocks.
pub fn score_call(
    scenario: &Scenario,
    simulation: &Simulation,
    rules: Rules,
    timeline: &Timeline,
    panel: &Panel,
    simulated: &mut SimulationOutcome,
) -> Vec<Failure> {
    let conversation = &timeline.conversation(rules.words);
    let call = Finished { timeline, conversation, rules, ending: simulated.ended_by };
    simulated.turns = timeline.sends.len();
    simulated.caller_pauses_ms = call.caller_pauses();
    // What a call that we broke off lacks says nothing of the bot.
    if call.ending == Ending::Error {
        return Vec::new();
    }
    let Simulation { success, metrics, .. } = simulation;
    let place = scenario.location.as_ref();
    let (mut assessment, mut failures) =
        assess(success, metrics, place, conversation, Some(call), panel);
    failures.extend(scenario.budgets.iter().flat_map(|budget| over_budget(&call, budget)));

    let last_wait = Duration::from_secs_f64(simulated.last_wait_ms / 1000.0);
    if let Some(cut) = cut_short(&call, simulation, last_wait) {
        let cut = Failure { location: place.cloned(), ..cut.in_light_of(timeline, call.end()) };
        (assessment.succeeded, assessment.reason) = (false, cut.reason.clone());
        if cut.kind.is_ours() {
            failures.clear();
        }
        failures.insert(0, cut);
    }
    simulated.assessment = assessment;
    failures
}

fn assess(
    success: &str,
    metrics: &[Metric],
    place: Option<&Location>,
    conversation: &[Message],
    call: Option<Finished<'_>>,
    panel: &Panel,
) -> (Assessment, Vec<Failure>) {
    let criteria = metrics.iter().filter_map(|metric| match &metric.scoring {
        Scoring::Judged { criterion, .. } => Some(criterion.as_str()),
        _ => None,
    });
    let mut rulings = panel.turns(&criteria.collect::<Vec<_>>(), conversation).into_iter();
    let (mut assessment, failure) = goal(success, conversation, panel);
    let mut failures =
        Vec::from_iter(failure.map(|one| Failure { location: place.cloned(), ..one }));
    for Metric { name, scoring, location } in metrics {
        let outcome = match (scoring, call) {
            (Scoring::Judged { criterion, min_score }, _) => {
                judged::metric(criterion, *min_score, rulings.next().unwrap_or_default())
            }
            (&Scoring::Measured { quantity, min, max }, Some(call)) => {
                call.bounded(quantity, min, max)
            }
            (Scoring::Calls(listed), Some(call)) => call.calls(listed),
            (_, None) => continue,
        };
        if let Some(kind) = outcome.failure_kind {
            let shortfall = outcome.score.zip(outcome.min_score);
            let shortfall =
                shortfall.map(|(score, least)| format!("scored {score:.2}, below {least}: "));
            let reason = shortfall.unwrap_or_default() + &outcome.reason;
            failures
                .push(Failure { location: location.clone(), ..Failure::new(kind, name, reason) });
        }
        assessment.metrics.push(MetricOutcome { name: name.clone(), ..outcome });
    }
    (assessment, failures)
}

fn goal(success: &str, conversation: &[Message], panel: &Panel) -> (Assessment, Option<Failure>) {
    let bot_took_part = conversation.iter().any(|one| !matches!(one, Message::User { .. }));
    let (goal, kind, reason) = match bot_took_part.then(|| panel.goal(success, conversation)) {
        None => (None, Some(FailureKind::NoContent), "the bot said and did nothing".into()),
        Some(Err(why)) => (None, Some(FailureKind::JudgeNoVerdict), why),
        Some(Ok(goal)) => {
            let (met, grounds) = (goal.verdict.passed(), goal.grounds());
            (Some(goal), (!met).then_some(FailureKind::JudgeNo), grounds)
        }
    };
    let failure = kind.map(|kind| {
        let state = if kind.is_ours() { "has no verdict" } else { "was not met" };
        let failure = Failure::new(kind, SUCCESS, format!("the goal {state}: {reason}"));
        Failure { expected: Some(success.into()), ..failure }
    });
    let (success, succeeded) = (success.into(), kind.is_none());
    (Assessment { success, succeeded, reason, goal, metrics: Vec::new() }, failure)
}

fn over_budget(call: &Finished<'_>, budget: &Budget) -> Vec<Failure> {
    let (measure, limit) = (budget.measure, millis(budget.limit));
    let failures = call.turns(measure).into_iter().filter_map(|(turn, taken)| {
        let reason = match taken {
            Ok(taken) if taken <= limit => return None,
            Ok(taken) => format!("{measure} was {taken}, over its budget of {limit}"),
            Err(gap) => format!("{measure} has a budget of {limit}, but {gap}"),
        };
        let failure = Failure::new(FailureKind::OverBudget, measure.name(), reason);
        Some(Failure { turn_index: Some(turn), location: budget.location.clone(), ..failure })
    });
    failures.collect()
}

/// Why the call did not end of itself, if it did not.
fn cut_short(call: &Finished<'_>, simulation: &Simulation, last_wait: Duration) -> Option<Failure> {
    let (timeline, ending) = (call.timeline, call.ending);
    let failure = |kind, reason: String, hint: Option<&str>| {
        Some(Failure { hint: hint.map(Into::into), ..Failure::new(kind, ending.name(), reason) })
    };
    match ending {
        Ending::EndCall | Ending::Error => None,
        Ending::Bot => {
            let (_, closing) =
                timeline.closed.as_ref().filter(|(_, how)| *how != Closing::HungUp)?;
            failure(FailureKind::of_closing(closing), closing.to_string(), None)
        }
        Ending::MaxTurns => {
            let reason = format!("the call was not over at max_turns of {}", simulation.max_turns);
            failure(FailureKind::Backstop, reason, None)
        }
        Ending::MaxDuration => {
            let (limit, thinking) = (simulation.max_duration, call.thinking() + last_wait);
            let reason =
                format!("the call was not over at max_duration_s of {}", limit.as_secs_f64());
            if thinking <= limit / 2 {
                return failure(FailureKind::Backstop, reason, None);
            }
            let reason =
                format!("{reason}, but the caller took {:.1} s to think", thinking.as_secs_f64());
            let hint = "raise max_duration_s, or make fewer calls at once";
            failure(FailureKind::Error, reason, Some(hint))
        }
        Ending::Silence => {
            let limit = simulation.max_silence.as_secs_f64();
            let is_mute = call.rules.bot_audio && timeline.first_audio.is_some();
            let hint = match timeline.sends.is_empty() {
                true if is_mute => Some("the bot sent audio, but no words could be heard in it"),
                true => Some("a simulated caller waits for the bot to speak first"),
                false => None,
            };
            let reason = format!("nothing happened for max_silence_s of {limit}");
            failure(FailureKind::Backstop, reason, hint)
        }
    }
}
