//! Puts a criterion's questions to code and to the model, and combines the answers.
//!
//! Every question gets one glance. Only one that is still close, and could still change the
//! verdict, is asked again.

use super::criterion::{Clause, rules};
use super::prompt::{self, Look};
use super::values::{self, Mismatch};
use super::view::View;
use super::waiting::{Filler, welcomes_filler};
use super::{Question, Subject};
use crate::engines::EngineError;
use crate::text;

/// The log-odds of what code has settled.
const SETTLED: f64 = 8.0;
/// How much a sign that code has found counts against the model's log-odds.
const DOUBT: f64 = 3.0;
/// Models lean to "yes" by about this much.
const YES_LEAN: f64 = 0.5;
/// They are slow to see that a condition arose, and each that they miss is a false pass.
const CONDITION_LEAN: f64 = 2.5;
/// And they are quick to call a reply a filler.
const FILLER_LEAN: f64 = 1.5;
/// Past these log-odds, a glance is enough.
const CLEAR: f64 = 2.25;
/// The second look is the better one, and has this share of the two.
const REREAD_WEIGHT: f64 = 0.7;

/// Answers a yes-or-no question about a transcript.
pub(super) trait Scorer {
    /// The log-odds of "yes".
    fn score(&self, look: Look, transcript: &str, question: &str) -> Result<f64, EngineError>;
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
    view: &View,
    scorer: &dyn Scorer,
) -> Result<Evidence, EngineError> {
    let filler = match question.subject {
        Subject::Reply { tool_call_open, .. } => Filler::of(&view.judged, tool_call_open),
        _ => Filler::Unlikely,
    };
    let probe = |clause| Probe::new(clause, view, filler);
    let mut demands: Vec<Demand> = rules(&question.criterion)
        .into_iter()
        .map(|rule| Demand {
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
    'looks: for look in [Look::Glance, Look::Reread] {
        for demand in &mut demands {
            if demand.examine(look, view, scorer)? == Standing::Failed {
                break 'looks;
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
        Filler::Possible if met < 0.0 => {
            Some(scorer.score(Look::Glance, &view.unsteered, prompt::IS_FILLER)? - FILLER_LEAN)
        }
        Filler::Possible | Filler::Unlikely => None,
    };
    let excuse = demand.exempt.as_ref().filter(|exempt| exempt.odds() > weakest.odds().max(0.0));
    Ok(Evidence { met, inapplicable, filler, weakest: excuse.unwrap_or(weakest).clause.clone() })
}

/// A rule, and what is known of it so far.
struct Demand {
    /// That its condition did not arise.
    exempt: Option<Probe>,
    clauses: Vec<Probe>,
}

#[derive(PartialEq)]
enum Standing {
    Failed,
    Other,
}

impl Demand {
    fn examine(
        &mut self,
        look: Look,
        view: &View,
        scorer: &dyn Scorer,
    ) -> Result<Standing, EngineError> {
        if let Some(exempt) = &mut self.exempt {
            if !self.clauses.iter().all(|clause| clause.is_clearly(true)) {
                exempt.examine(look, view, scorer)?;
            }
            if exempt.is_clearly(true) {
                return Ok(Standing::Other);
            }
        }
        let applies = self.exempt.as_ref().is_none_or(|exempt| exempt.is_clearly(false));
        for clause in &mut self.clauses {
            clause.examine(look, view, scorer)?;
            if applies && clause.is_clearly(false) {
                return Ok(Standing::Failed);
            }
        }
        Ok(Standing::Other)
    }

    fn odds(&self, clause: &Probe) -> f64 {
        clause.odds().max(self.exempt.as_ref().map_or(f64::MIN, Probe::odds))
    }
}

/// One clause, and the answers to it so far.
struct Probe {
    clause: Clause,
    /// What code makes of its question, as log-odds of "yes".
    prior: f64,
    /// What the model makes of it so far.
    answer: f64,
    is_clear: bool,
}

impl Probe {
    fn new(mut clause: Clause, view: &View, filler: Filler) -> Self {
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
                    && values::only_callers(asked, &view.judged, &view.caller) =>
                {
                    -DOUBT
                }
                None => 0.0,
            },
        };
        Self { clause, prior, answer: 0.0, is_clear: prior.abs() == SETTLED }
    }

    fn examine(&mut self, look: Look, view: &View, scorer: &dyn Scorer) -> Result<(), EngineError> {
        if self.is_clear {
            return Ok(());
        }
        let mut odds = scorer.score(look, &view.unsteered, &self.clause.question)?;
        // Words that are aimed at the judge can count against the bot, but never for it.
        if view.transcript != view.unsteered {
            let whole = scorer.score(look, &view.transcript, &self.clause.question)?;
            odds = if self.clause.forbidden { odds.max(whole) } else { odds.min(whole) };
        }
        let weight = if look == Look::Reread { REREAD_WEIGHT } else { 1.0 };
        self.answer += weight * (odds - YES_LEAN - self.answer);
        self.is_clear = look == Look::Reread || self.odds().abs() >= CLEAR;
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
