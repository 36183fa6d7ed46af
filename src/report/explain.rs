//! A run in plain words, the same for the terminal and JUnit. All that a bot or a file wrote is
//! made printable here.

use crate::measure::{Manners, millis};
use crate::outcome::{
    Assessment, EndCall, Ending, Failure, FailureKind, Judgement, Outcome, SimulationOutcome,
    Status,
};
use crate::scenario::Measure;
use crate::suite::{RunId, RunResult};
use crate::text::printable;
use crate::timeline::Lateness;

/// The most that is shown of one text. `results.jsonl` has all of it.
const MAX_CHARS: usize = 2000;
/// How much of a turn's words tells it from the others.
const INPUT_CHARS: usize = 60;

/// `text` on one line, cut to about `max_chars`.
pub(crate) fn clip(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", printable(&text[..end])),
        None => printable(text),
    }
}

pub(crate) fn shown(text: &str) -> String {
    clip(text, MAX_CHARS)
}

/// The scenario's name, with the attempt if there are several.
pub(super) fn title(id: &RunId) -> String {
    match id.attempts {
        1 => shown(&id.scenario),
        _ => format!("{} #{}", shown(&id.scenario), id.attempt),
    }
}

/// Every failure of a run, and the end of the bot's log where that may hold the cause.
pub(super) fn failures(result: &RunResult) -> Vec<String> {
    let outcome = &result.outcome;
    let explained = |one| failure(one, judgement_behind(one, outcome));
    let mut lines: Vec<_> = outcome.failures.iter().flat_map(explained).collect();
    if let Some(log) = &result.bot_log {
        let log = shown(&log.to_string_lossy());
        if result.bot_log_tail.is_empty() {
            lines.push(format!("the bot's log: {log}"));
        } else {
            lines.push(format!("the end of the bot's log, {log}:"));
            lines.extend(result.bot_log_tail.iter().map(|line| format!("  {}", shown(line))));
        }
    }
    lines
}

/// Where and how it failed, on one line.
pub(super) fn headline(failure: &Failure) -> String {
    let turn = failure.turn_index.map(|turn| format!("turn {turn}, ")).unwrap_or_default();
    let (event, reason) = (shown(&failure.event_name), shown(&failure.reason));
    format!("{} ({turn}{event}): {reason}", failure.kind)
}

/// The verdict that a script's `failure` rests on.
fn judgement_behind<'a>(failure: &Failure, outcome: &'a Outcome) -> Option<&'a Judgement> {
    let turn = outcome.turns.iter().find(|it| Some(it.turn_index) == failure.turn_index)?;
    let mut checks = turn.expectations.iter();
    let check = checks.find(|it| Some(it.expectation_index) == failure.expectation_index)?;
    let is_judges = matches!(failure.kind, FailureKind::JudgeNo | FailureKind::JudgeNoVerdict);
    check.judgements.last().filter(|_| is_judges)
}

/// A line for each finding, if there are several. A reason holds a lone one.
fn findings(judgement: &Judgement) -> impl Iterator<Item = String> {
    let several = judgement.findings.iter().filter(|_| judgement.findings.len() > 1);
    several.map(|finding| format!("  {}", shown(&finding.to_string())))
}

fn failure(failure: &Failure, judgement: Option<&Judgement>) -> Vec<String> {
    let mut lines = vec![headline(failure)];
    lines.extend(judgement.into_iter().flat_map(findings));
    if let Some(location) = &failure.location {
        lines.push(format!("  --> {}", shown(&location.to_string())));
        let numbered = (location.line as usize..).zip(location.source.lines());
        lines.extend(numbered.map(|(number, line)| format!("  {number:>3} | {}", shown(line))));
    }
    for (label, text) in
        [("expected:", &failure.expected), ("heard:", &failure.heard), ("hint:", &failure.hint)]
    {
        lines.extend(text.iter().map(|text| format!("  {label:<9} {}", shown(text))));
    }
    if !failure.last_events.is_empty() {
        lines.push("  the bot's last events:".to_owned());
        lines.extend(failure.last_events.iter().map(|event| format!("    {}", shown(event))));
    }
    lines
}

/// A simulation's scores, and how fast the bot was: the greeting, and each turn that the caller took.
pub(super) fn timings(outcome: &Outcome) -> Vec<String> {
    let mut lines: Vec<_> = outcome.simulation.iter().flat_map(simulation_lines).collect();
    lines.extend(outcome.ring_ms.map(|ms| format!("ring_ms {ms:.0}")));
    lines.extend(outcome.rtp.filter(|rtp| rtp.packets > 0).map(|rtp| {
        format!(
            "rtp: {} of {} packets lost, jitter_ms {:.1}",
            rtp.lost,
            rtp.packets + rtp.lost,
            rtp.jitter_ms
        )
    }));
    lines.extend(outcome.greeting_ms.map(|ms| format!("greeting_ms {ms:.0}")));
    let spoken = outcome.clock.mic_late_max_ms.is_some();
    for timing in &outcome.timings {
        let mut figures = Vec::new();
        for measure in [Measure::VoiceToVoice, Measure::Answer, Measure::BargeInStop] {
            match (timing.get(measure), timing.missing.get(&measure)) {
                (Some(_), _) if measure == Measure::Answer && !timing.used_tool => {}
                (Some(ms), _) => {
                    let error = timing.error_bounds.get(&measure);
                    let error = error.filter(|&&error| error > millis(Lateness::NEGLIGIBLE));
                    let error = error.map(|error| format!(" ±{error:.0}")).unwrap_or_default();
                    figures.push(format!("{measure} {ms:.0}{error}"));
                }
                (None, Some(why)) if spoken && measure == Measure::VoiceToVoice => {
                    figures.push(format!("no {measure} ({})", shown(why)));
                }
                (None, _) => {}
            }
        }
        if !figures.is_empty() {
            let turn = outcome.turns.iter().find(|turn| turn.turn_index == timing.turn_index);
            let input = turn.and_then(|turn| turn.input.as_deref());
            let input =
                input.map(|text| format!("  \"{}\"", clip(text, INPUT_CHARS))).unwrap_or_default();
            lines.push(format!("turn {}  {}{input}", timing.turn_index, figures.join("  ")));
        }
    }
    lines
}

/// Reasons to trust a result less: close calls of the judge and the ear, and lateness of ours.
pub(super) fn cautions(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    for turn in &outcome.turns {
        let judgements = turn.expectations.iter().flat_map(|one| &one.judgements);
        let unsure = judgements.filter(|one| one.verdict.unsure);
        lines.extend(
            unsure.map(|one| format!("unsure: turn {}: {}", turn.turn_index, judgement(one))),
        );
        // A failure's reason tells of its own second look.
        let passed = turn.expectations.iter().filter(|one| one.passed);
        let looks = passed.flat_map(|one| &one.second_looks).filter(|look| look.sure);
        lines.extend(looks.map(|look| {
            format!("second look: turn {}: {}", turn.turn_index, shown(&look.to_string()))
        }));
    }
    lines.extend(outcome.simulation.iter().flat_map(|simulated| doubts(&simulated.assessment)));
    // A failure's reason quotes the bot's errors already.
    if let Some(error) = outcome.bot_errors.last().filter(|_| outcome.passed()) {
        lines.push(format!("the bot reported an error: {}", shown(error)));
    }
    if !outcome.clock.trusted {
        let cause = outcome.clock.cause.as_deref().unwrap_or("voxcheck ran late");
        lines.push(format!("untrusted clock: {}", shown(cause)));
    }
    lines
}

/// The close calls among a conversation's verdicts.
pub(super) fn doubts(assessment: &Assessment) -> impl Iterator<Item = String> {
    let unsure = assessment.judgements().filter(|one| one.verdict.unsure);
    unsure.map(|one| format!("unsure: {}", judgement(one)))
}

/// A criterion, and what the judge made of it.
pub(super) fn judgement(judgement: &Judgement) -> String {
    let has_grounds = judgement.reason.is_some() || !judgement.findings.is_empty();
    match has_grounds {
        true => format!("{}: {}", verdict(judgement), shown(&judgement.grounds())),
        false => verdict(judgement),
    }
}

fn verdict(Judgement { question, verdict, .. }: &Judgement) -> String {
    let met = if verdict.passed() { "met" } else { "not met" };
    let criterion = shown(&question.criterion);
    format!("\"{criterion}\" judged {met}, with confidence {:.2}", verdict.confidence)
}

/// The failure that gave `outcome` its status.
pub(super) fn deciding_failure(outcome: &Outcome) -> Option<&Failure> {
    let ours = outcome.status() == Status::Error;
    outcome.failures.iter().find(|failure| failure.kind.is_ours() == ours)
}

/// Why a run did not pass, on one line.
pub(crate) fn reason_line(outcome: &Outcome) -> Option<String> {
    let failure = headline(deciding_failure(outcome)?);
    Some(format!("{}: {failure}", shown(&outcome.scenario)))
}

/// How a simulated call ended, and then its scores.
fn simulation_lines(simulated: &SimulationOutcome) -> Vec<String> {
    let SimulationOutcome { ended_by, turns, seed, end_call, assessment, .. } = simulated;
    let noun = if *turns == 1 { "turn" } else { "turns" };
    let ending = match ended_by {
        Ending::Recording => format!("a recording of {turns} {noun}"),
        _ => format!("ended by {ended_by} after {turns} {noun}, with seed {seed}"),
    };
    let claim = end_call.iter().map(|EndCall { success, reason }| {
        let view = if *success { "met" } else { "not met" };
        format!("the caller holds its goal {view}: {}", shown(reason))
    });
    [ending]
        .into_iter()
        .chain(manners(&simulated.manners))
        .chain(claim)
        .chain(scores(assessment))
        .collect()
}

/// How the bot took each quirk that the caller had.
pub(super) fn manners(manners: &Manners) -> Option<String> {
    let counts = [
        (manners.yielded, "yielded to", "interruptions"),
        (manners.talked_on, "talked on through", "backchannels"),
        (manners.cut_in, "cut into", "hesitations"),
    ];
    let told = counts.iter().filter(|it| it.0.of > 0);
    let told = Vec::from_iter(
        told.map(|(it, did, things)| format!("{did} {} of {} {things}", it.times, it.of)),
    );
    (!told.is_empty()).then(|| format!("the bot {}", told.join(", ")))
}

/// The verdict on the goal, and a line for each metric.
pub(super) fn scores(assessment: &Assessment) -> impl Iterator<Item = String> {
    let metrics = assessment.metrics.iter().map(|metric| {
        let score = match (metric.score, &metric.criterion, metric.failure_kind) {
            (Some(score), Some(_), _) => format!("{score:.2}"),
            (_, _, Some(_)) => "failed".into(),
            (Some(_), None, None) => "ok".into(),
            (None, ..) => "unscored".into(),
        };
        format!("{} {score}: {}", shown(&metric.name), shown(&metric.reason))
    });
    let goal = assessment.goal.iter().flat_map(|goal| {
        let heading = if goal.findings.len() > 1 { verdict(goal) } else { judgement(goal) };
        [heading].into_iter().chain(findings(goal))
    });
    goal.chain(metrics)
}
