//! Puts a criterion's questions to code and to the model, and combines the answers.

use super::criterion::{Clause, rules};
use super::view::View;
use super::{Question, Subject, values};
use crate::engines::EngineError;
use crate::text;

/// The log-odds of what code has settled.
const SETTLED: f64 = 8.0;
/// Past these log-odds, no other clause is likely to matter more.
const CLEAR: f64 = 3.0;

/// Answers a yes-or-no question about a transcript.
pub(super) trait Scorer: Send + Sync {
    /// The log-odds of "yes".
    fn score(&self, transcript: &str, question: &str) -> Result<f64, EngineError>;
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
    /// The clause that came nearest to failing.
    pub(super) weakest: Clause,
}

pub(super) fn gather(
    question: &Question,
    view: &View,
    scorer: &dyn Scorer,
) -> Result<Evidence, EngineError> {
    let holds = |clause: &Clause| -> Result<f64, EngineError> {
        let asked = text::canonical(&clause.question);
        let odds = match values::counted(&asked, &view.judged) {
            Some(true) => SETTLED,
            Some(false) => -SETTLED,
            None if values::contradicts(&asked, &view.judged, &view.caller) => -SETTLED,
            None => scorer.score(&view.transcript, &asked)?,
        };
        Ok(if clause.forbidden { -odds } else { odds })
    };

    let mut weakest: Option<(f64, Clause)> = None;
    let mut inapplicable = Some(SETTLED);
    'rules: for rule in rules(&question.criterion) {
        let exempt = rule.condition.as_ref().map(holds).transpose()?.map(|arose| -arose);
        inapplicable = inapplicable.zip(exempt).map(|(a, b)| a.min(b));
        for clause in rule.clauses {
            let odds = holds(&clause)?.max(exempt.unwrap_or(-SETTLED));
            if weakest.as_ref().is_none_or(|(least, _)| odds < *least) {
                weakest = Some((odds, clause));
            }
            if odds < -CLEAR {
                break 'rules;
            }
        }
    }
    let (met, weakest) = weakest.expect("a criterion has a clause");
    let filler = match question.subject {
        Subject::Reply { allow_continue: true } if met < 0.0 && !view.judged.ends_with('?') => {
            Some(scorer.score(&view.transcript, "Is the bot only asking the user to wait?")?)
        }
        _ => None,
    };
    Ok(Evidence { met, inapplicable, filler, weakest })
}
