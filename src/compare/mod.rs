//! What changed between two run folders, told apart from chance.

mod side;
#[cfg(test)]
mod tests;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::bench::{Sample, Statistic, Tolerance};
use crate::suite::{Conclusion, Tally};
pub(crate) use side::{Runs, Side};
pub(crate) use view::ComparisonView;

/// A change of pass rate is real if chance would give it less often than this. Less is asked where
/// one side was all of a kind, since that side is no sign of a flaky scenario.
const SIGNIFICANCE: f64 = 0.01;
const SIGNIFICANCE_IF_UNIFORM: f64 = 0.05;
/// With one call on a side, a rise must pass this share and this many tolerances. More calls
/// divide both.
const LONE_RISE: f64 = 0.5;
const LONE_TOLERANCES: f64 = 3.0;

#[derive(Default, Serialize)]
pub(crate) struct Comparison {
    pub(crate) newly_failed: Vec<Difference>,
    pub(crate) slower: Vec<Difference>,
    /// The new side has runs that voxcheck could not decide, or skipped.
    pub(crate) undecided: Vec<Difference>,
    pub(crate) flaky: Vec<Difference>,
    pub(crate) fixed: Vec<Difference>,
    pub(crate) still_failing: Vec<Difference>,
    pub(crate) gone: Vec<Difference>,
    pub(crate) added: Vec<Difference>,
    pub(crate) unchanged: usize,
    /// Whether the new run did not come to its end, or is one shard of the old.
    pub(crate) incomplete: bool,
}

/// One scenario on both sides.
#[derive(Clone, Serialize)]
pub(crate) struct Difference {
    pub(crate) scenario: String,
    /// Where a folder has several.
    pub(crate) bot: Option<String>,
    pub(crate) old: Option<Runs>,
    pub(crate) new: Option<Runs>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) rises: Vec<Rise>,
}

/// One wait's median, before and now.
#[derive(Clone, Serialize)]
pub(crate) struct Rise {
    pub(crate) turn_index: usize,
    pub(crate) measure: &'static str,
    pub(crate) old_ms: f64,
    pub(crate) new_ms: f64,
}

impl Comparison {
    /// `None` if the sides have no scenario in common.
    pub(crate) fn of(old: Side, new: Side, tolerance: Tolerance) -> Option<Self> {
        let mut comparison = Self {
            incomplete: !new.is_whole || (new.shard.is_some() && new.shard != old.shard),
            ..Self::default()
        };
        // One bot's address may change between runs, and it is still the same bot.
        let names_bots = old.bots() > 1 || new.bots() > 1;
        let [mut old, mut new] = [old, new].map(|side| {
            let ran = side.runs.into_iter();
            BTreeMap::from_iter(
                ran.map(|((bot, name), runs)| ((name, names_bots.then_some(bot)), runs)),
            )
        });
        old.keys().find(|key| new.contains_key(*key))?;
        for key in BTreeSet::from_iter(old.keys().chain(new.keys()).cloned()) {
            let (old, new) = (old.remove(&key), new.remove(&key));
            let rises =
                old.iter().zip(&new).flat_map(|(old, new)| rises(old, new, tolerance)).collect();
            comparison.add(Difference { scenario: key.0, bot: key.1, old, new, rises });
        }
        Some(comparison)
    }

    fn add(&mut self, difference: Difference) {
        let is_slower = !difference.rises.is_empty();
        self.slower.extend(is_slower.then(|| difference.clone()));
        let [old, new] =
            [&difference.old, &difference.new].map(|it| it.as_ref().map(|it| it.tally));
        let list = match (old.filter(|old| old.decided() > 0), new) {
            (_, None) => &mut self.gone,
            (None, Some(new)) if new.decided() + new.errors == 0 => return,
            (_, Some(new)) if new.failed == 0 && (new.errors > 0 || new.passed == 0) => {
                &mut self.undecided
            }
            (None, Some(new)) if new.failed > 0 => &mut self.newly_failed,
            (None, Some(_)) => &mut self.added,
            (Some(old), Some(new)) if has_worsened(old, new) => &mut self.newly_failed,
            (Some(old), Some(new)) if new.errors > 0 && old.passed > 0 => &mut self.undecided,
            (Some(old), Some(new)) if has_worsened(new, old) => &mut self.fixed,
            (Some(old), Some(new)) if old.passed + new.passed == 0 => &mut self.still_failing,
            (Some(old), Some(new)) if old.failed + new.failed > 0 => &mut self.flaky,
            _ => return self.unchanged += usize::from(!is_slower),
        };
        list.push(Difference { rises: Vec::new(), ..difference });
    }

    pub(crate) fn conclusion(&self) -> Conclusion {
        if !self.newly_failed.is_empty() || !self.slower.is_empty() {
            Conclusion::Failed
        } else if self.incomplete || !self.undecided.is_empty() {
            Conclusion::Undecided
        } else {
            Conclusion::Passed
        }
    }
}

/// From always passing to never, or else by more than chance would give.
fn has_worsened(old: Tally, new: Tally) -> bool {
    let chance = chance_of_so_many_failures(old, new);
    match (old.failed, new.passed) {
        (0, 0) => true,
        (0, _) | (_, 0) => chance < SIGNIFICANCE_IF_UNIFORM,
        _ => chance < SIGNIFICANCE,
    }
}

/// Fisher's exact test, on one side: that `new` gets at least its share of all the failures.
fn chance_of_so_many_failures(old: Tally, new: Tally) -> f64 {
    let (runs, failures) = (old.decided() + new.decided(), old.failed + new.failed);
    let mut log_factorials = vec![0.0];
    (1..=runs).for_each(|n| log_factorials.push(log_factorials[n - 1] + (n as f64).ln()));
    let log_ways =
        |n: usize, k: usize| log_factorials[n] - log_factorials[k] - log_factorials[n - k];
    let chance = |k: usize| {
        (log_ways(new.decided(), k) + log_ways(old.decided(), failures - k)
            - log_ways(runs, failures))
        .exp()
    };
    (new.failed..=failures.min(new.decided())).map(chance).sum()
}

fn rises(old: &Runs, new: &Runs, tolerance: Tolerance) -> Vec<Rise> {
    let rises = new.waits.iter().filter_map(|(&(turn_index, measure), now)| {
        let before = old.waits.get(&(turn_index, measure))?;
        let [old_ms, new_ms] = [before, now].map(|waits| sample(waits, 0.0).get(Statistic::P50));
        let (old_ms, new_ms) = old_ms.zip(new_ms)?;
        // Our own lateness is no fault of the bot's.
        let (surely_before, surely_now) = (sample(before, 1.0), sample(now, -1.0));
        let tolerated = tolerance.of(old_ms);
        let is_slower = match surely_now.rise_from(&surely_before, Statistic::P50) {
            Some((rise, [least, _])) => rise > tolerated && least > tolerated / 2.0,
            None => {
                let margin = (LONE_RISE * old_ms).max(LONE_TOLERANCES * tolerated);
                let margin = tolerated.max(margin / before.len().min(now.len()) as f64);
                surely_now.values().next()? - surely_before.values().last()? > margin
            }
        };
        is_slower.then_some(Rise { turn_index, measure, old_ms, new_ms })
    });
    rises.collect()
}

/// Each wait, moved by `direction` times its doubt.
fn sample(waits: &[(f64, f64)], direction: f64) -> Sample {
    Sample::new(waits.iter().map(|(ms, doubt)| vec![ms + direction * doubt]))
}
