//! Assesses a simulated or recorded call, or a saved conversation: its goal, its metrics and its budgets.

mod doubts;
mod judged;
mod measured;
mod phrases;

use std::time::Duration;

use doubts::SUCCESS;
use judged::JudgedConversation;
use measured::SimulatedCall;

use super::broken::crash;
use super::budget::{BudgetResult, not_exercised};
use super::finished_call::{CallEnd, FinishedCall};
use super::judging::Judging;
use crate::conversation::Message;
use crate::measure::{Manners, longest_silence, millis};
use crate::outcome::{Assessment, Ending, Failure, FailureKind, MetricOutcome, Outcome};
use crate::scenario::{
    Budget, Location, Measure, Metric, Modality, Plot, Rubric, Scoring, Simulation,
};
use crate::text::Locale;
use crate::timeline::Words;

/// Judges a conversation that has no timeline on a rubric. Blocks.
pub fn assess_conversation(
    rubric: &Rubric,
    messages: &[Message],
    judging: Judging<'_>,
) -> (Assessment, Vec<Failure>) {
    let transcribed = rubric.judge.modality == Modality::Audio;
    let locale = Locale::of(rubric.judge.transcription.language.as_deref());
    let conversation =
        JudgedConversation { judging, messages, in_order: messages, transcribed, locale };
    goal_and_metrics(
        &rubric.success,
        &rubric.metrics,
        rubric.location.as_ref(),
        &conversation,
        None,
    )
}

/// Completes the `simulation` and the failures of `outcome`, which has the call's conversation.
pub(super) fn assess_whole_call(
    finished: &FinishedCall<'_>,
    judging: Judging<'_>,
    outcome: &mut Outcome,
) {
    let FinishedCall { scenario, rules, timeline, .. } = *finished;
    let Some(simulated) = &mut outcome.simulation else {
        let failure =
            Failure::new(FailureKind::Error, Failure::HARNESS, "the call had no simulated caller");
        return outcome.failures.push(failure);
    };
    let messages = &outcome.conversation;
    let call =
        SimulatedCall { timeline, conversation: messages, rules, ending: simulated.ended_by };
    simulated.turns = call.turn_count();
    simulated.manners = Manners::of(timeline);
    simulated.longest_silence_ms =
        longest_silence(timeline, simulated.ended_by == Ending::Recording).map(millis);
    simulated.caller_pauses_ms = call.caller_pauses();
    // What a call that we broke off lacks says nothing of the bot.
    if let CallEnd::BrokenOff(cause) = &finished.end {
        return outcome.failures.push(cause.clone());
    }
    let transcribed = rules.words == Words::Heard;
    if transcribed && timeline.speech.pieces.iter().any(|piece| piece.text.is_none()) {
        let reason = "some of the bot's speech has no transcript";
        return outcome.failures.push(Failure::new(FailureKind::Error, Failure::HARNESS, reason));
    }
    let (place, locale) = (scenario.location.as_ref(), rules.bot_locale);
    let in_order = &timeline.conversation_in_order(rules.words);
    let conversation = JudgedConversation { judging, messages, in_order, transcribed, locale };
    let (mut assessment, mut failures) =
        goal_and_metrics(scenario.success(), scenario.metrics(), place, &conversation, Some(call));
    if transcribed {
        doubts::leave_undecided(finished, &mut assessment, &mut failures);
    }
    failures.extend(scenario.budgets.iter().flat_map(|budget| over_budget(&call, budget)));

    let last_wait = Duration::from_secs_f64(simulated.last_wait_ms / 1000.0);
    let cut = match &scenario.plot {
        Plot::Simulation(simulation) => cut_short(&call, simulation, last_wait),
        _ => timeline.speech.stretches.is_empty().then(|| {
            Failure::new(FailureKind::NoContent, "<recording>", "the bot's channel holds no speech")
        }),
    };
    if let Some(cut) = cut {
        let cut = Failure { location: place.cloned(), ..cut.in_light_of(timeline, call.end()) };
        (assessment.succeeded, assessment.reason) = (false, cut.reason.clone());
        if cut.kind.is_ours() {
            failures.clear();
        }
        failures.insert(0, cut);
    }
    simulated.assessment = assessment;
    outcome.failures = failures;
}

fn goal_and_metrics(
    success: &str,
    metrics: &[Metric],
    place: Option<&Location>,
    conversation: &JudgedConversation<'_>,
    call: Option<SimulatedCall<'_>>,
) -> (Assessment, Vec<Failure>) {
    let criteria = metrics.iter().filter_map(|metric| match &metric.scoring {
        Scoring::Judged { criterion, .. } => Some(criterion.as_str()),
        _ => None,
    });
    let mut rulings = conversation.turns(&criteria.collect::<Vec<_>>()).into_iter();
    let (mut assessment, failure) = goal(success, conversation);
    let mut failures =
        Vec::from_iter(failure.map(|one| Failure { location: place.cloned(), ..one }));
    for Metric { name, scoring, location } in metrics {
        let outcome = match (scoring, call) {
            (Scoring::Judged { criterion, min_score }, _) => {
                conversation.metric(criterion, *min_score, rulings.next().unwrap_or_default())
            }
            (&Scoring::Measured { quantity, min, max }, Some(call)) => {
                call.bounded(quantity, min, max)
            }
            (Scoring::Words { contains, excludes }, _) => {
                phrases::said(conversation, call.map(|it| it.timeline), contains, excludes)
            }
            (Scoring::Calls(listed), Some(call)) => call.calls(listed),
            (_, None) => continue,
        };
        if let Some(kind) = outcome.failure_kind {
            let shortfall =
                outcome.score.zip(outcome.min_score).filter(|(score, least)| score < least);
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

fn goal(success: &str, conversation: &JudgedConversation<'_>) -> (Assessment, Option<Failure>) {
    if success.is_empty() {
        return (Assessment { succeeded: true, ..Assessment::default() }, None);
    }
    let bot_took_part =
        conversation.messages.iter().any(|one| !matches!(one, Message::User { .. }));
    let ruling = bot_took_part.then(|| conversation.goal(success));
    let (kind, reason) = match ruling.as_ref().map(|ruling| conversation.decisive(ruling)) {
        None => (Some(FailureKind::NoContent), "the bot said and did nothing".into()),
        Some(Err(why)) => (Some(FailureKind::JudgeNoVerdict), why),
        Some(Ok(goal)) => {
            ((!goal.verdict.passed()).then_some(FailureKind::JudgeNo), goal.grounds())
        }
    };
    let failure = kind.map(|kind| {
        let state = if kind.is_ours() { "has no verdict" } else { "was not met" };
        let failure = Failure::new(kind, SUCCESS, format!("the goal {state}: {reason}"));
        Failure { expected: Some(success.into()), ..failure }
    });
    let (success, succeeded, goal) = (success.into(), kind.is_none(), ruling.and_then(Result::ok));
    (Assessment { success, succeeded, reason, goal, metrics: Vec::new() }, failure)
}

fn over_budget(call: &SimulatedCall<'_>, budget: &Budget) -> Vec<Failure> {
    let results: Vec<_> = call.turns().map(|turn| turn.hold(budget)).collect();
    // Most real callers never interrupt, and that is no fault of their call.
    let may_be_idle = call.ending == Ending::Recording && budget.measure == Measure::BargeInStop;
    if !may_be_idle && results.iter().all(|result| matches!(result, BudgetResult::Idle(_))) {
        return vec![not_exercised(budget, None)];
    }
    let failure =
        |result| if let BudgetResult::Broken(failure) = result { Some(*failure) } else { None };
    results.into_iter().filter_map(failure).collect()
}

/// Why the call did not end of itself, if it did not.
fn cut_short(
    call: &SimulatedCall<'_>,
    simulation: &Simulation,
    last_wait: Duration,
) -> Option<Failure> {
    let (timeline, ending) = (call.timeline, call.ending);
    let failure = |kind, reason: String, hint: Option<&str>| {
        Some(Failure { hint: hint.map(Into::into), ..Failure::new(kind, ending.name(), reason) })
    };
    match ending {
        Ending::EndCall | Ending::Error | Ending::Bot | Ending::Recording => {
            crash(timeline).map(|(_, failure)| failure)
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
