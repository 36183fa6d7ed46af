//! What a few runs say of all the runs that were not made.

use super::Tally;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.959_964;

impl Tally {
    /// Wilson's 95% interval for the pass rate, if any run was decided.
    pub(crate) fn interval(&self) -> Option<(f64, f64)> {
        let (passed, runs) = (self.passed as f64, self.decided() as f64);
        let spread = Z * (passed * (runs - passed) / runs + Z * Z / 4.0).sqrt();
        let bound =
            |spread: f64| ((passed + Z * Z / 2.0 + spread) / (runs + Z * Z)).clamp(0.0, 1.0);
        (self.decided() > 0).then(|| (bound(-spread), bound(spread)))
    }

    /// The chance that `k` runs all pass: the share of the ways to pick `k` of these that did.
    pub(crate) fn pass_power(&self, k: usize) -> Option<f64> {
        let odds =
            |picked| self.passed.saturating_sub(picked) as f64 / (self.decided() - picked) as f64;
        (k <= self.decided()).then(|| (0..k).map(odds).product())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tally(passed: usize, failed: usize) -> Tally {
        Tally { passed, failed, errors: 3, ..Tally::default() }
    }

    #[test]
    fn the_interval_is_wilsons() {
        let shown =
            |tally: Tally| tally.interval().map(|(low, high)| format!("{low:.4} {high:.4}"));
        assert_eq!(shown(tally(9, 1)).unwrap(), "0.5958 0.9821");
        assert_eq!(shown(tally(5, 0)).unwrap(), "0.5655 1.0000");
        assert_eq!(shown(tally(0, 5)).unwrap(), "0.0000 0.4345");
        assert_eq!(shown(tally(0, 0)), None);
    }

    #[test]
    fn pass_power_counts_the_ways_to_pick_only_passes() {
        let powers = [1, 2, 3, 4, 5].map(|k| tally(3, 1).pass_power(k));
        assert_eq!(powers, [Some(0.75), Some(0.5), Some(0.25), Some(0.0), None]);
    }
}
