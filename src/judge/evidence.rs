//! Puts a criterion's questions to code and to the model, and combines the answers.
//!
//! Every question is asked once. One whose answer is close, and could still change the verdict, is
//! asked again in the other prompt order.

use super::criterion::{Clause, rules};
use super::filler::{Filler, welcomes_filler};
use super::prompt::{self, PromptOrder};
use super::values::{self, Mismatch};
use super::view::ConversationView;
use super::{Question, Subject};
use crate::engines::EngineError;
use crate::text;

/// The log-odds of what code has settled.
const SETTLED: f64 = 8.0;
/// How much a sign that code has found counts against the model's log-odds.
const DOUBT: f64 = 3.0;
/// Models lean to "yes" by about this much.
const YES_LEAN: f64 = 0.5;
/// Models are slow to see that a condition arose, and each that they miss is a false pass.
const CONDITION_LEAN: f64 = 2.5;
/// Models are quick to call a reply a filler.
const FILLER_LEAN: f64 = 1.5;
/// Past these log-odds, the first answer is enough.
const CLEAR: f64 = 2.25;
/// The second answer is the better one, and has this share of the two.
const SECOND_ASKING_WEIGHT: f64 = 0.7;

/// Answers a yes-or-no question about a transcript.
pub(super) trait Scorer {
    /// The log-odds of "yes".
    fn score(
        &self,
        order: PromptOrder,
        transcript: &str,
        question: &str,
    ) -> Result<f64, EngineError>;
}

/// What was found, before any threshold.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Evidence {
    /// The log-odds that the criterion is met.
    pub(super) met: f64,
    /// The log-odds that none of its conditions arose; `None` if any part is unconditional.
    pub(super) inapplicable: Option<f64>,
    /// The log-odds that the reply is only on its way to an answer; `None` if it plainly is not.
    pub(super) filler: Option<f64>,
    /// The clause that came nearest to failing, or the condition that excused it.
    pub(super) weakest: Clause,
}

pub(super) fn gather(
    question: &Question,
    view: &ConversationView,
    scorer: &dyn Scorer,
) -> Result<Evidence, EngineError> {
    let filler = match question.subject {
        Subject::Reply { tool_call_open, .. } => Filler::of(&view.judged, tool_call_open),
        _ => Filler::Unlikely,
    };
    let probe = |clause| ClauseEvidence::new(clause, view, filler);
    let mut demands: Vec<RuleEvidence> = rules(&question.criterion)
        .into_iter()
        .map(|rule| RuleEvidence {
            exempt: rule.condition.map(|condition| {
                let mut exempt = probe(condition.negated());
                if exempt.clause.forbidden && !exempt.is_clear {
                    exempt.prior += CONDITION_LEAN;
                }
                exempt
            }),
            clauses: rule.clauses.into_iter().map(probe).collect(),
        })
        .collect();
    'orders: for order in [PromptOrder::QuestionAfter, PromptOrder::QuestionAround] {
        for demand in &mut demands {
            if demand.examine(order, view, scorer)? == RuleStanding::Failed {
                break 'orders;
            }
        }
    }

    let (mut met, demand, weakest) = demands
        .iter()
        .flat_map(|demand| {
            demand.clauses.iter().map(move |clause| (demand.odds(clause), demand, clause))
        })
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("a criterion has a clause");
    let inapplicable = demands
        .iter()
        .try_fold(SETTLED, |least, demand| Some(demand.exempt.as_ref()?.odds().min(least)));
    let may_continue = matches!(question.subject, Subject::Reply { allow_continue: true, .. });
    let only_forbids = demands.iter().flat_map(|it| &it.clauses).all(|it| it.clause.forbidden);
    let filler = match filler {
        _ if !may_continue => None,
        // Any filler keeps "does not mention the fee". The answer after it is what counts.
        Filler::Promise if only_forbids => (met > 0.0).then(|| {
            met = -met;
            SETTLED
        }),
        _ if weakest.clause.forbidden => None,
        Filler::Promise | Filler::Courtesy => Some(SETTLED),
        Filler::Possible if met < 0.0 => Some(
            scorer.score(PromptOrder::QuestionAfter, &view.unsteered, prompt::IS_FILLER)?
                - FILLER_LEAN,
        ),
        Filler::Possible | Filler::Unlikely => None,
    };
    let excuse = demand.exempt.as_ref().filter(|exempt| exempt.odds() > weakest.odds().max(0.0));
    Ok(Evidence { met, inapplicable, filler, weakest: excuse.unwrap_or(weakest).clause.clone() })
}

/// A rule, and what is known of it so far.
struct RuleEvidence {
    /// The claim that the rule's condition did not arise.
    exempt: Option<ClauseEvidence>,
    clauses: Vec<ClauseEvidence>,
}

#[derive(PartialEq)]
enum RuleStanding {
    Failed,
    NotFailed,
}

impl RuleEvidence {
    fn examine(
        &mut self,
        order: PromptOrder,
        view: &ConversationView,
        scorer: &dyn Scorer,
    ) -> Result<RuleStanding, EngineError> {
        if let Some(exempt) = &mut self.exempt {
            if !self.clauses.iter().all(|clause| clause.is_clearly(true)) {
                exempt.examine(order, view, scorer)?;
            }
            if exempt.is_clearly(true) {
                return Ok(RuleStanding::NotFailed);
            }
        }
        let applies = self.exempt.as_ref().is_none_or(|exempt| exempt.is_clearly(false));
        for clause in &mut self.clauses {
            clause.examine(order, view, scorer)?;
            if applies && clause.is_clearly(false) {
                return Ok(RuleStanding::Failed);
            }
        }
        Ok(RuleStanding::NotFailed)
    }

    fn odds(&self, clause: &ClauseEvidence) -> f64 {
        clause.odds().max(self.exempt.as_ref().map_or(f64::MIN, ClauseEvidence::odds))
    }
}

/// One clause, and the answers to it so far.
struct ClauseEvidence {
    clause: Clause,
    /// What code makes of the clause's question, as log-odds of "yes".
    prior: f64,
    /// What the model makes of the question so far.
    answer: f64,
    is_clear: bool,
}

impl ClauseEvidence {
    fn new(mut clause: Clause, view: &ConversationView, filler: Filler) -> Self {
        clause.question = text::canonical(&clause.question);
        let asked = &clause.question;
        let prior = match values::counted(asked, &view.judged) {
            Some(true) => SETTLED,
            Some(false) => -SETTLED,
            None if view.judged.is_empty() => -SETTLED,
            None => match values::mismatch(asked, &view.judged, &view.caller) {
                Some(Mismatch::Certain) => -SETTLED,
                Some(Mismatch::Likely) => -DOUBT,
                None if filler == Filler::Promise && !welcomes_filler(asked) => -DOUBT,
                // In a whole call, the model takes the caller's words for the bot's.
                None if view.is_whole
                    && values::only_the_caller_gave(asked, &view.judged, &view.caller) =>
                {
                    -DOUBT
                }
                None => 0.0,
            },
        };
        Self { clause, prior, answer: 0.0, is_clear: prior.abs() == SETTLED }
    }

    fn examine(
        &mut self,
        order: PromptOrder,
        view: &ConversationView,
        scorer: &dyn Scorer,
    ) -> Result<(), EngineError> {
        if self.is_clear {
            return Ok(());
        }
        let mut odds = scorer.score(order, &view.unsteered, &self.clause.question)?;
        // Words that are aimed at the judge can count against the bot, but never for it.
        if view.transcript != view.unsteered {
            let whole = scorer.score(order, &view.transcript, &self.clause.question)?;
            odds = if self.clause.forbidden { odds.max(whole) } else { odds.min(whole) };
        }
        let weight = if order == PromptOrder::QuestionAround { SECOND_ASKING_WEIGHT } else { 1.0 };
        self.answer += weight * (odds - YES_LEAN - self.answer);
        self.is_clear = order == PromptOrder::QuestionAround || self.odds().abs() >= CLEAR;
        Ok(())
    }

    /// The log-odds that the clause holds; even, if nothing is known.
    fn odds(&self) -> f64 {
        let yes = self.prior + self.answer;
        if self.clause.forbidden { -yes } else { yes }
    }

    fn is_clearly(&self, holds: bool) -> bool {
        self.is_clear && (self.odds() > 0.0) == holds
    }
}
