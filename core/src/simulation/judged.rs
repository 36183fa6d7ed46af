//! The judge's part: the goal over the whole conversation, and each criterion on each bot turn.

use std::sync::Arc;

use crate::conversation::Message;
use crate::engine::{EngineError, Judge, Question, Subject, Verdict};
use crate::outcome::{FailureKind, Judgement, MetricOutcome};

/// A judge, and how to take its answers. Its methods block.
#[derive(Clone)]
pub struct Panel {
    pub judge: Arc<dyn Judge>,
    /// Whether the bot's words are a transcript.
    pub transcribed: bool,
    /// Whether a close call counts as no verdict.
    pub fail_when_unsure: bool,
}

/// A verdict, or why there is none.
type Ruling = Result<Judgement, String>;

impl Panel {
    pub(super) fn goal(&self, success: &str, conversation: &[Message]) -> Ruling {
        self.ask(success, Subject::Conversation, conversation)
    }

    /// For each of `criteria`, its ruling on each bot turn.
    pub(super) fn turns(&self, criteria: &[&str], conversation: &[Message]) -> Vec<Vec<Ruling>> {
        let mut rulings = vec![Vec::new(); criteria.len()];
        // Turn by turn, so that a model reads each part of the conversation once.
        for (index, message) in conversation.iter().enumerate() {
            if matches!(message, Message::Assistant { .. }) {
                for (criterion, rulings) in criteria.iter().zip(&mut rulings) {
                    rulings.push(self.ask(criterion, Subject::BotTurn, &conversation[..=index]));
                }
            }
        }
        rulings
    }

    fn ask(&self, criterion: &str, subject: Subject, conversation: &[Message]) -> Ruling {
        let happened = |one: &&Message| !matches!(one, Message::ToolCall { cancelled: true, .. });
        let question = Question {
            criterion: criterion.into(),
            subject,
            conversation: conversation.iter().filter(happened).cloned().collect(),
            transcribed: self.transcribed,
        };
        let verdict = self.judge.judge(&question).map_err(|error| error.to_string())?;
        if verdict.unsure && self.fail_when_unsure {
            return Err(format!("the judge was unsure, and leaned to {}", yes_or_no(&verdict)));
        }
        // A verdict stands without its reason.
        let reason = (self.judge.explain(&question, &verdict))
            .unwrap_or_else(|error| Some(format!("(no reason could be written: {error})")));
        Ok(Judgement { question, verdict, reason })
    }
}

fn yes_or_no(verdict: &Verdict) -> &'static str {
    if verdict.passed() { "yes" } else { "no" }
}

/// The share of turns that met `criterion`. A turn with no verdict did not.
pub(super) fn metric(
    criterion: &str,
    min_score: Option<f64>,
    verdicts: Vec<Ruling>,
) -> MetricOutcome {
    let share = |count: usize| count as f64 / verdicts.len() as f64;
    let met = verdicts.iter().flatten().filter(|one| one.verdict.passed()).count();
    let undecided = verdicts.iter().filter(|one| one.is_err()).count();
    let score = (!verdicts.is_empty()).then(|| share(met));
    let failure_kind =
        score.zip(min_score).filter(|(score, least)| score < least).map(|(_, least)| {
            let is_ours = share(met + undecided) >= least;
            if is_ours { FailureKind::JudgeNoVerdict } else { FailureKind::JudgeNo }
        });
    let shortfalls = (1..).zip(&verdicts).filter_map(|(turn, ruling)| match ruling {
        Ok(one) => (!one.verdict.passed()).then(|| format!("bot turn {turn}: {}", one.grounds())),
        Err(why) => Some(format!("bot turn {turn} has no verdict: {why}")),
    });
    let reason = match verdicts.len() {
        0 => "the bot took no turn to judge".into(),
        all if all == met => format!("met on {met} of {all} bot turns"),
        _ => shortfalls.collect::<Vec<_>>().join("; "),
    };
    let criterion = Some(criterion.into());
    MetricOutcome {
        criterion,
        score,
        min_score,
        reason,
        failure_kind,
        verdicts,
        ..Default::default()
    }
}

/// A judge who gives saved answers where there are any, so that the same questions need no model.
pub struct Remembered {
    pub name: String,
    pub saved: Vec<Judgement>,
    pub judge: Result<Arc<dyn Judge>, EngineError>,
}

impl Remembered {
    fn recall(&self, question: &Question) -> Option<&Judgement> {
        self.saved.iter().find(|saved| saved.question == *question)
    }
}

impl Judge for Remembered {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        match self.recall(question) {
            Some(saved) => Ok(saved.verdict.clone()),
            None => self.judge.clone()?.judge(question),
        }
    }

    fn explain(&self, question: &Question, given: &Verdict) -> Result<Option<String>, EngineError> {
        match self.recall(question) {
            Some(saved) => Ok(saved.reason.clone()),
            None => self.judge.clone()?.explain(question, given),
        }
    }
}
