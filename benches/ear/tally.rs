//! The ear's trials, counted into a table.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Heard {
    Freely,
    OnSecondLook,
    InDoubt,
    /// `text_excludes` finds a phrase inside a longer word too.
    OnlyIfForbidden,
    Not,
}
use Heard::*;

/// How one clip was heard to hold: what it says, its near miss, and four unrelated phrases.
pub type Trial = [Heard; 6];

/// Each column's heading, its places in a trial, and what it counts there.
const COLUMNS: [(&str, Range<usize>, &[Heard]); 8] = [
    ("Found freely", 0..1, &[Freely]),
    ("Found", 0..1, &[Freely, OnSecondLook]),
    ("In doubt", 0..1, &[InDoubt]),
    ("Slips", 0..1, &[Not]),
    ("Near miss passes freely", 1..2, &[Freely]),
    ("Near miss passes", 1..2, &[Freely, OnSecondLook]),
    ("Near miss in doubt", 1..2, &[InDoubt]),
    ("Unrelated found or in doubt", 2..6, &[Freely, OnSecondLook, InDoubt]),
];

#[derive(Default)]
pub struct Tally {
    groups: BTreeMap<&'static str, Vec<Trial>>,
    /// The time of each second look, over that of its transcription.
    costs: Vec<f64>,
}

impl Tally {
    pub fn add(&mut self, groups: [&'static str; 2], trial: Trial) {
        for group in groups.into_iter().chain(["all"]) {
            self.groups.entry(group).or_default().push(trial);
        }
    }

    pub fn time(&mut self, heard: Heard, transcribing: Duration, looking: Duration) {
        if matches!(heard, OnSecondLook | InDoubt) {
            self.costs.push(looking.div_duration_f64(transcribing));
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "| | Clips | {} |", COLUMNS.map(|column| column.0).join(" | "))?;
        writeln!(f, "|{}", "---|".repeat(COLUMNS.len() + 2))?;
        for (group, trials) in &self.groups {
            let shares = COLUMNS.map(|(_, places, counted)| {
                let asked = trials.iter().flat_map(|trial| &trial[places.clone()]);
                let count = asked.filter(|heard| counted.contains(heard)).count();
                format!("{:.1}%", 100.0 * count as f64 / (trials.len() * places.len()) as f64)
            });
            writeln!(f, "| {group} | {} | {} |", trials.len(), shares.join(" | "))?;
        }
        let mut costs = self.costs.clone();
        costs.sort_by(f64::total_cmp);
        let [median, high] = [50, 95].map(|percent| costs.get(costs.len() * percent / 100));
        match median.zip(high) {
            Some((median, high)) => write!(
                f,
                "\nA second look takes {median:.2} of its transcription's time (p95 {high:.2})."
            ),
            None => Ok(()),
        }
    }
}
