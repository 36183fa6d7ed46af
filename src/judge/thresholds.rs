//! From evidence to a verdict with a calibrated confidence, and the fitting of that step.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, PartEvidence};
use super::odds::{Odds, SETTLED};
use super::{Answer, Finding, Part, Subject, Verdict};

/// The fewest cases of each kind, passing and not, that a fit rests on.
const FEWEST_CASES: usize = 10;
/// A fit marks the closest calls unsure until the rest are this often right.
const SURE_ACCURACY: f64 = 0.98;
/// The largest share of the cases that a fit marks unsure.
const MOST_UNSURE: f64 = 0.2;
/// The chance of a pass that another reading would fail.
const BARELY: f64 = 0.501;

/// How one model's log-odds are read.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Thresholds {
    /// The model's log-odds at which a pass is as likely as not.
    pub(crate) pass_above: f64,
    /// True log-odds for each unit of the model's.
    pub(crate) slope: f64,
    /// The slope short of a pass, for a model whose "no" and "yes" are not worth the same.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub(crate) slope_below: Option<f64>,
    /// A verdict with less confidence than this is unsure.
    pub(crate) unsure_below: f64,
}

impl Default for Thresholds {
    /// For Granite 3.3 8B, which leans to "yes". The slopes make a pass sure above 6, and a failure
    /// below 0.
    fn default() -> Self {
        Self { pass_above: 2.5, slope: 0.314, slope_below: Some(0.44), unsure_below: 0.75 }
    }
}

impl Thresholds {
    pub(super) fn verdict(&self, subject: Subject, evidence: &Evidence) -> Verdict {
        let mut pass = self.chance_of_pass(evidence.met);
        // To wait for the rest of a filler costs nothing, so it passes only if it surely does.
        if evidence.filler == Some(SETTLED) && pass < self.unsure_below {
            pass = if pass > 0.5 { 1.0 - pass } else { self.chance_of_pass(Odds::UNMET) };
        }
        let mut probabilities = BTreeMap::from([(Answer::Yes, pass), (Answer::No, 1.0 - pass)]);
        let mut divide = |from, to, odds: Option<f64>| {
            let share = odds.map_or(0.0, |odds| logistic(self.slope * odds));
            let whole = probabilities[&from];
            probabilities.extend([(from, whole * (1.0 - share)), (to, whole * share)]);
            if share > 0.5 { to } else { from }
        };
        let (passing, failing) = match subject {
            Subject::Reply { allow_continue: true, .. } => {
                (Answer::Yes, divide(Answer::No, Answer::Continue, evidence.filler))
            }
            Subject::BotTurn => (
                divide(
                    Answer::Yes,
                    Answer::NotApplicable,
                    Some(evidence.inapplicable - self.pass_above),
                ),
                Answer::No,
            ),
            _ => (Answer::Yes, Answer::No),
        };
        // Both ways to pass count alike, and so share their confidence. So do both ways not to.
        let (answer, confidence) = if pass > 0.5 { (passing, pass) } else { (failing, 1.0 - pass) };
        Verdict { answer, probabilities, confidence, unsure: confidence < self.unsure_below }
    }

    pub(super) fn finding(&self, evidence: PartEvidence) -> Finding {
        let PartEvidence { part, text, odds, excuse, by_code, quote } = evidence;
        let chance = self.chance_of_pass(odds.or(excuse));
        let answer = match (part, chance > 0.5) {
            (Part::Demand, true) if excuse.likely > odds.likely => Answer::NotApplicable,
            // A condition is in the bot's favour when it does not arise.
            (_, favours) if favours != (part == Part::Condition) => Answer::Yes,
            _ => Answer::No,
        };
        let confidence = chance.max(1.0 - chance);
        let unsure = confidence < self.unsure_below;
        Finding { part, text, answer, confidence, unsure, by_code, quote }
    }

    /// On the side of the likely reading, and no further from even than any other reading is.
    fn chance_of_pass(&self, odds: Odds) -> f64 {
        match odds.likely > self.pass_above {
            true => self.chance(odds.least).max(BARELY),
            false => self.chance(odds.most).min(0.5),
        }
    }

    fn chance(&self, odds: f64) -> f64 {
        let slope = self.slope_below.filter(|_| odds < self.pass_above).unwrap_or(self.slope);
        logistic(slope * (odds - self.pass_above))
    }

    /// Whether cases with these labels, true for a pass, are enough for [`Self::fit`].
    pub(super) fn enough(labels: impl Iterator<Item = bool>) -> Result<(), String> {
        let (passing, failing): (Vec<bool>, Vec<bool>) = labels.partition(|passes| *passes);
        let (passing, failing) = (passing.len(), failing.len());
        if passing.min(failing) >= FEWEST_CASES {
            return Ok(());
        }
        Err(format!(
            "a fit needs {FEWEST_CASES} cases labelled yes and {FEWEST_CASES} that are not; \
             there are {passing} and {failing}"
        ))
    }

    /// Fits to the model's log-odds for some cases, each with whether it should pass.
    pub(super) fn fit(cases: &[(f64, bool)]) -> Self {
        let passing = cases.iter().filter(|(_, passes)| *passes).count();
        let failing = cases.len() - passing;
        // Platt's targets stop short of 0 and 1, so that a clean split does not claim certainty.
        let (high, low) = (1.0 - 1.0 / (passing + 2) as f64, 1.0 / (failing + 2) as f64);
        let loss = |fit: &Self| -> f64 {
            let one = |&(odds, passes): &(f64, bool)| {
                let (target, logit) =
                    (if passes { high } else { low }, fit.slope * (odds - fit.pass_above));
                logit.exp().ln_1p() - target * logit
            };
            cases.iter().map(one).sum()
        };
        let grid = (-60..=60).flat_map(|tenths| {
            (1..=30).map(move |slope| Self {
                pass_above: f64::from(tenths) / 10.0,
                slope: f64::from(slope) / 10.0,
                slope_below: None,
                unsure_below: 0.0,
            })
        });
        let best = grid.map(|fit| (loss(&fit), fit)).min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, fit) = best.expect("the grid is not empty");

        let mut calls: Vec<(f64, bool)> = cases
            .iter()
            .map(|&(odds, passes)| (fit.chance(odds), passes))
            .map(|(chance, passes)| (chance.max(1.0 - chance), (chance > 0.5) == passes))
            .collect();
        calls.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut wrong = calls.iter().filter(|(_, right)| !right).count();
        let mut marked = 0;
        while (marked + 1) as f64 <= MOST_UNSURE * calls.len() as f64
            && wrong as f64 > (1.0 - SURE_ACCURACY) * (calls.len() - marked) as f64
        {
            wrong -= usize::from(!calls[marked].1);
            marked += 1;
        }
        // However clean the cases were, a verdict near even odds is a close call.
        let unsure_below = ((calls[marked].0 * 100.0).floor() / 100.0).clamp(0.6, 0.95);
        Self { unsure_below, ..fit }
    }
}

fn logistic(odds: f64) -> f64 {
    1.0 / (1.0 + (-odds).exp())
}
