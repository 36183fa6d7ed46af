//! What a whole plan came to.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Sum;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::plan::Run;
use crate::outcome::Status;

/// What a whole plan came to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) conclusion: Conclusion,
    pub(crate) total: Tally,
    /// The attempts of each bot at each scenario, with the index of the first.
    pub(crate) pairs: Vec<(usize, Tally)>,
    pub(crate) gate: Gate,
    pub(crate) duration: Duration,
}

/// A plan's result in one word. Of two, the later in this list stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Conclusion {
    /// Every run was skipped.
    NothingRan,
    Passed,
    /// The result turns on runs that voxcheck could not decide.
    Undecided,
    Failed,
    Interrupted,
}

impl Conclusion {
    /// Of a plan that ended, from the attempts of each bot at each scenario.
    pub(crate) fn of(pairs: impl Iterator<Item = Tally> + Clone, gate: Gate) -> Self {
        match pairs.clone().any(|it| it.decided() + it.errors + it.skipped + it.not_run > 1) {
            true => pairs.map(|tally| tally.against(gate)).fold(Self::NothingRan, Self::max),
            false => pairs.sum::<Tally>().against(gate),
        }
    }
}

impl fmt::Display for Conclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NothingRan => "nothing ran",
            Self::Passed => "passed",
            Self::Undecided => "undecided",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        })
    }
}

/// What the runs must achieve.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Gate {
    #[default]
    AllPass,
    /// Only in older results, where a repeated suite passed at any rate. Read as `AllPass`.
    AnyRate,
    /// This rate for each repeated pair, or over all runs when none is repeated.
    AtLeast(PassRate),
}

/// A share from 0 to 1, written `0.9` or `90%`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct PassRate(pub(crate) f64);

impl FromStr for PassRate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Moving the point in the text rounds once, so that `99.9%` is exactly `0.999`.
        let share = text.strip_suffix('%').map_or(text.into(), |n| format!("{}e-2", n.trim()));
        match share.parse() {
            Ok(share) if (0.0..=1.0).contains(&share) => Ok(Self(share)),
            _ => Err("write a share from 0 to 1, such as 0.9, or a percentage, such as 90%"),
        }
    }
}

/// Runs, counted by how they ended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Tally {
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub(crate) errors: usize,
    pub(crate) skipped: usize,
    /// Never begun, since the plan was interrupted.
    pub(crate) not_run: usize,
}

impl Tally {
    pub(crate) fn count(&mut self, status: Option<Status>) {
        match status {
            Some(Status::Passed) => self.passed += 1,
            Some(Status::Failed) => self.failed += 1,
            Some(Status::Error) => self.errors += 1,
            Some(Status::Skipped) => self.skipped += 1,
            None => self.not_run += 1,
        }
    }

    /// The runs that say something of the bot, over which a pass rate is taken.
    pub(crate) fn decided(&self) -> usize {
        self.passed + self.failed
    }

    /// Passed only if it would be whichever way the errors had gone, and failed likewise.
    pub(crate) fn against(&self, gate: Gate) -> Conclusion {
        let made = self.decided() + self.errors;
        let least = match gate {
            Gate::AllPass | Gate::AnyRate => 1.0,
            Gate::AtLeast(PassRate(least)) => least,
        };
        let enough = |passed: usize| passed as f64 / made as f64 >= least;
        if made == 0 {
            Conclusion::NothingRan
        } else if !enough(self.passed + self.errors) {
            Conclusion::Failed
        } else if enough(self.passed) && self.decided() > 0 {
            Conclusion::Passed
        } else {
            Conclusion::Undecided
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |a, b| Self {
            passed: a.passed + b.passed,
            failed: a.failed + b.failed,
            errors: a.errors + b.errors,
            skipped: a.skipped + b.skipped,
            not_run: a.not_run.saturating_add(b.not_run),
        })
    }
}

impl Summary {
    /// `statuses` has an entry for each of `runs`: `None` if it was never begun.
    pub(super) fn new(
        runs: &[Run],
        statuses: &[Option<Status>],
        gate: Gate,
        interrupted: bool,
        duration: Duration,
    ) -> Self {
        let mut total = Tally::default();
        let mut pairs = BTreeMap::new();
        for (index, (run, &status)) in runs.iter().zip(statuses).enumerate() {
            total.count(status);
            pairs.entry(run.pair).or_insert((index, Tally::default())).1.count(status);
        }
        let pairs: Vec<_> = pairs.into_values().collect();
        let conclusion = match interrupted {
            true => Conclusion::Interrupted,
            false => Conclusion::of(pairs.iter().map(|pair| pair.1), gate),
        };
        Self { conclusion, total, pairs, gate, duration }
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::{Failed, NothingRan, Passed, Undecided};
    use super::*;

    #[test]
    fn a_tally_is_held_against_its_gate() {
        let nine_in_ten = Gate::AtLeast(PassRate(0.9));
        for (gate, [passed, failed, errors, skipped], expected) in [
            (Gate::AllPass, [2, 0, 0, 1], Passed),
            (Gate::AllPass, [99, 1, 1, 0], Failed),
            (Gate::AllPass, [99, 0, 1, 0], Undecided),
            (Gate::AllPass, [0, 0, 0, 3], NothingRan),
            (Gate::AnyRate, [0, 4, 1, 0], Failed),
            (Gate::AtLeast(PassRate(0.0)), [0, 4, 1, 0], Passed),
            (Gate::AtLeast(PassRate(0.0)), [0, 0, 5, 0], Undecided),
            (nine_in_ten, [9, 1, 0, 0], Passed),
            (nine_in_ten, [9, 0, 1, 0], Passed),
            (nine_in_ten, [8, 1, 1, 0], Undecided),
            (nine_in_ten, [7, 2, 1, 0], Failed),
        ] {
            let tally = Tally { passed, failed, errors, skipped, not_run: 0 };
            assert_eq!(tally.against(gate), expected, "{tally:?} against {gate:?}");
        }
    }

    #[test]
    fn a_rate_is_a_share_or_a_percentage() {
        assert_eq!("99.9%".parse(), Ok(PassRate(0.999)));
        assert_eq!("1".parse(), Ok(PassRate(1.0)));
        for bad in ["90", "101%", "-0.1", "nan", "%", ""] {
            assert!(bad.parse::<PassRate>().is_err(), "{bad}");
        }
    }
}
