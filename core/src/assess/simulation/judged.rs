//! The judge's part: the goal over the whole conversation, and each criterion on each bot turn.

use crate::assess::judging::Judging;
use crate::conversation::Message;
use crate::engine::{Question, Subject};
use crate::outcome::{FailureKind, Judgement, MetricOutcome};
use crate::text::Locale;

/// A verdict, or why there is none.
type Ruling = Result<Judgement, String>;

/// A conversation, and the judge of it. Its methods block.
pub(super) struct JudgedConversation<'a> {
    pub(super) judging: Judging<'a>,
    pub(super) messages: &'a [Message],
    /// The same, with the words that preceded a tool call before it, where that is known.
    pub(super) in_order: &'a [Message],
    /// Whether the bot's words are a transcript.
    pub(super) transcribed: bool,
    pub(super) locale: Locale,
}

impl JudgedConversation<'_> {
    pub(super) fn goal(&self, success: &str) -> Ruling {
        self.ask(success, Subject::Conversation, self.in_order)
    }

    /// For each of `criteria`, its ruling on each bot turn.
    pub(super) fn turns(&self, criteria: &[&str]) -> Vec<Vec<Ruling>> {
        let mut rulings = vec![Vec::new(); criteria.len()];
        // Turn by turn, so that a model reads each part of the conversation once.
        for (index, message) in self.messages.iter().enumerate() {
            if matches!(message, Message::Assistant { .. }) {
                for (criterion, rulings) in criteria.iter().zip(&mut rulings) {
                    rulings.push(self.ask(criterion, Subject::BotTurn, &self.messages[..=index]));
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
        let mut judgement = self.judging.ask(question).map_err(|failure| failure.reason)?;
        self.judging.explain(&mut judgement);
        Ok(judgement)
    }

    /// The judgement in `ruling`, or why it decides nothing.
    pub(super) fn decisive<'r>(&self, ruling: &'r Ruling) -> Result<&'r Judgement, String> {
        let judgement = ruling.as_ref().map_err(String::clone)?;
        self.judging.doubt(&judgement.verdict).map_or(Ok(judgement), Err)
    }

    /// The share of turns that met `criterion`. It fails the bot only if it would, whichever way
    /// the undecided turns had gone.
    pub(super) fn metric(
        &self,
        criterion: &str,
        min_score: Option<f64>,
        verdicts: Vec<Ruling>,
    ) -> MetricOutcome {
        let share = |count: usize| count as f64 / verdicts.len() as f64;
        let decided: Vec<_> = verdicts.iter().map(|ruling| self.decisive(ruling)).collect();
        let met = decided.iter().flatten().filter(|one| one.verdict.passed()).count();
        let undecided = decided.iter().filter(|one| one.is_err()).count();
        let failure_kind = min_score.filter(|&least| share(met) < least).map(|least| {
            let is_ours = share(met + undecided) >= least;
            if is_ours { FailureKind::JudgeNoVerdict } else { FailureKind::JudgeNo }
        });
        let shortfalls = (1..).zip(&decided).filter_map(|(turn, ruling)| match ruling {
            Ok(one) => {
                (!one.verdict.passed()).then(|| format!("bot turn {turn}: {}", one.grounds()))
            }
            Err(why) => Some(format!("bot turn {turn} has no verdict: {why}")),
        });
        let reason = match verdicts.len() {
            0 => "the bot took no turn to judge".into(),
            all if all == met => format!("met on {met} of {all} bot turns"),
            _ => shortfalls.collect::<Vec<_>>().join("; "),
        };
        let leaning_to_yes = verdicts.iter().flatten().filter(|one| one.verdict.passed()).count();
        let score = (!verdicts.is_empty()).then(|| share(leaning_to_yes));
        let failure_kind = if verdicts.is_empty() {
            min_score.map(|_| FailureKind::NotExercised)
        } else {
            failure_kind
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
}
