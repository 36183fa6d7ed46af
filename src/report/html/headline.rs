//! A page's headline. Runs and benchmarks have gates of their own, so it gives each its own words.

use crate::report::terminal::count;
use crate::suite::{Conclusion, Tally};

/// `runs` is what the plans other than benchmarks came to, if there were any. The worse of that and
/// `benches` goes first.
pub(super) fn headline(runs: Option<(Conclusion, Tally)>, benches: &[Conclusion]) -> String {
    let runs = runs.map(|(conclusion, tally)| (conclusion, of_runs(conclusion, &tally)));
    let benches = benches.iter().max().map(|&worst| (worst, of_benches(worst, benches)));
    let mut parts = Vec::from_iter(runs.into_iter().chain(benches));
    parts.sort_by_key(|&(conclusion, _)| std::cmp::Reverse(conclusion));
    let mut text = Vec::from_iter(parts.into_iter().map(|(_, words)| words)).join("; ");
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

/// The runs that have a result.
pub(super) fn made(tally: &Tally) -> usize {
    tally.decided() + tally.errors + tally.skipped
}

fn of_runs(conclusion: Conclusion, tally: &Tally) -> String {
    let Tally { passed, failed, errors, not_run, .. } = *tally;
    let runs = count(made(tally).saturating_add(not_run), "run");
    match conclusion {
        Conclusion::NothingRan => "nothing was checked".to_owned(),
        Conclusion::Failed => format!("{failed} of {runs} failed"),
        Conclusion::Undecided if errors > 0 => format!("{errors} of {runs} undecided"),
        Conclusion::Undecided | Conclusion::Interrupted => {
            format!("incomplete: {passed} of {runs} passed")
        }
        Conclusion::Passed if passed == made(tally) => format!("{runs} passed"),
        Conclusion::Passed => format!("{passed} of {runs} passed"),
    }
}

fn of_benches(worst: Conclusion, all: &[Conclusion]) -> String {
    let (alone, among_others) = match worst {
        Conclusion::Passed => ("passed", "passed"),
        Conclusion::Failed => ("failed", "failed"),
        Conclusion::Interrupted => ("was interrupted", "interrupted"),
        Conclusion::Undecided | Conclusion::NothingRan => ("is undecided", "undecided"),
    };
    let (alike, benches) = (all.iter().filter(|&&it| it == worst).count(), all.len());
    match benches {
        1 => format!("the benchmark {alone}"),
        _ if alike == benches => format!("{benches} benchmarks {among_others}"),
        _ => format!("{alike} of {benches} benchmarks {among_others}"),
    }
}

#[cfg(test)]
mod tests {
    use super::Conclusion::{Failed, Interrupted, Passed};
    use super::*;

    #[test]
    fn only_the_part_that_failed_is_blamed() {
        let runs = |conclusion, failed| {
            Some((conclusion, Tally { passed: 3 - failed, failed, ..Tally::default() }))
        };
        for (runs, benches, expected) in [
            (runs(Failed, 1), &[Passed][..], "1 of 3 runs failed; the benchmark passed"),
            (runs(Passed, 0), &[Failed], "The benchmark failed; 3 runs passed"),
            (runs(Passed, 0), &[Passed, Passed], "3 runs passed; 2 benchmarks passed"),
            (
                runs(Interrupted, 0),
                &[Passed],
                "Incomplete: 3 of 3 runs passed; the benchmark passed",
            ),
            (None, &[Passed, Failed], "1 of 2 benchmarks failed"),
            (None, &[Interrupted], "The benchmark was interrupted"),
        ] {
            assert_eq!(headline(runs, benches), expected);
        }
    }
}
