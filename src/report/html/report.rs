//! The page of one plan's runs, or of several shards'.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::Value;

use super::bench::BenchView;
use super::chart::Percentiles;
use super::run::{Budget, Run, Setting};
use super::saved::SavedRecord;
use super::sound::{self, Sound};
use super::{Link, page};
use crate::outcome::Status;
use crate::report::terminal::count;
use crate::report::{PlanEnding, WriteError};
use crate::store::bench::CallFigures;
use crate::store::whole_file;
use crate::suite::{Conclusion, Gate, PassRate, Shard, Tally};

/// The most runs that are listed. All are counted.
const MOST_RUNS: usize = 2_000;
const MOST_RATES: usize = 500;
/// The most failures that are unfolded when the page opens.
const MOST_OPEN: usize = 3;
const MOST_SHARDS_NAMED: usize = 10;

/// Takes in any number of runs, and keeps those that most need a look.
#[derive(Default)]
pub(crate) struct Report {
    runs: Vec<Run>,
    total: Tally,
    /// By bot and scenario.
    pairs: BTreeMap<(String, String), Tally>,
    unsure: usize,
    untrusted: usize,
    latencies_ms: Vec<f64>,
    period: Option<(Timestamp, Timestamp)>,
    endings: Vec<PlanEnding>,
    benches: Vec<BenchView>,
    gaps: Vec<String>,
    /// Whether it stands for the whole plan, and not for one shard.
    is_merged: bool,
}

/// What a page says at its top.
pub(crate) struct Gist {
    pub(crate) headline: String,
    /// What should have been there to read, and was not.
    pub(crate) gaps: Vec<String>,
}

#[derive(Serialize)]
struct ReportView<'a> {
    links: &'a [Link],
    conclusion: Conclusion,
    headline: &'a str,
    bots: BTreeSet<&'a str>,
    started: Option<String>,
    duration_ms: Option<f64>,
    folders: usize,
    shard: Option<Shard>,
    total: Tally,
    latency: Option<Percentiles>,
    least_rate: Option<f64>,
    only_measures: bool,
    unsure: usize,
    untrusted: usize,
    gaps: &'a [String],
    benches: &'a [BenchView],
    rates: Vec<Rate<'a>>,
    /// Finished markup: the runs that did not pass, and the rest.
    troubled: Vec<String>,
    others: Vec<String>,
    runs_not_listed: usize,
    rates_not_listed: usize,
    budget: Budget,
}

#[derive(Serialize)]
struct Rate<'a> {
    bot: &'a str,
    scenario: &'a str,
    tally: Tally,
    /// Rounded down, so that only a clean sweep reads as 100.
    percent: Option<usize>,
    interval: Option<(f64, f64)>,
}

impl Report {
    /// One that is incomplete unless it is given every shard of a plan.
    pub(crate) fn merged() -> Self {
        Self { is_merged: true, ..Self::default() }
    }

    /// `line` is one of `results.jsonl`.
    pub(crate) fn add_record(
        &mut self,
        line: &str,
        call_dir: Option<PathBuf>,
    ) -> Result<(), String> {
        SavedRecord::parse(line).map(|record| self.add(record, call_dir))
    }

    /// A report with no ending is of a plan that was interrupted.
    pub(crate) fn add_ending(&mut self, ending: PlanEnding) {
        self.total.not_run = self.total.not_run.saturating_add(ending.total.not_run);
        self.endings.push(ending);
    }

    /// `summary` is what `bench --json` prints. Without `calls` there are no histograms.
    pub(crate) fn add_bench(
        &mut self,
        summary: &Value,
        calls: &[CallFigures],
    ) -> Result<(), String> {
        BenchView::new(summary, calls).map(|bench| self.benches.push(bench))
    }

    pub(crate) fn add_gap(&mut self, gap: String) {
        self.gaps.push(gap);
    }

    pub(super) fn add(&mut self, record: SavedRecord, call_dir: Option<PathBuf>) {
        let pair = self.pairs.entry((record.name.clone(), record.scenario.clone())).or_default();
        pair.count(Some(record.status));
        let alike = match record.status {
            Status::Passed => pair.passed,
            Status::Failed => pair.failed,
            Status::Error => pair.errors,
            Status::Skipped => pair.skipped,
        };
        self.total.count(Some(record.status));
        self.unsure += usize::from(record.unsure);
        self.untrusted += usize::from(!record.clock.trusted);
        self.latencies_ms.extend(record.latencies());
        let start = record.started_at;
        let took = SignedDuration::from_millis(record.duration_ms as i64);
        let end = start.checked_add(took).unwrap_or(start);
        let (first, last) = self.period.unwrap_or((start, end));
        self.period = Some((first.min(start), last.max(end)));

        let slowest_ms = record.latencies().reduce(f64::max);
        self.runs.push(Run { record, call_dir, is_repeat: alike > 1, slowest_ms });
        if self.runs.len() >= 2 * MOST_RUNS {
            self.keep_the_most_needed();
        }
    }

    /// Failures first; of those, one of each scenario first; then the slowest.
    fn keep_the_most_needed(&mut self) {
        self.runs.sort_by(|a, b| {
            let need = |run: &Run| (run.record.rank(), run.is_repeat);
            let slowest = |run: &Run| run.slowest_ms.unwrap_or(0.0);
            need(a).cmp(&need(b)).then(slowest(b).total_cmp(&slowest(a)))
        });
        self.runs.truncate(MOST_RUNS);
    }

    /// Its conclusion is the worst of its plans', and no pass if a shard is missing.
    pub(crate) fn write(mut self, links: &[Link], out: impl Write) -> io::Result<Gist> {
        self.keep_the_most_needed();
        let missing = self.missing_shards().filter(|_| self.is_merged);
        let conclusions = self.endings.iter().map(|ending| ending.conclusion);
        let conclusion = conclusions.max().unwrap_or(Conclusion::Interrupted);
        let conclusion =
            conclusion.max(missing.as_ref().map_or(conclusion, |_| Conclusion::Undecided));
        let headline = self.headline(conclusion);

        let bots = BTreeSet::from_iter(self.pairs.keys().map(|(bot, _)| bot.as_str()));
        let mut budget = Budget::default();
        let (mut runs, sounds): (Vec<_>, Vec<_>) =
            self.render_runs(&mut budget, bots.len() > 1).into_iter().unzip();
        let others = runs.split_off(self.troubled());
        let mut gaps = Vec::from_iter(missing.into_iter().chain(self.gaps.iter().cloned()));
        if let Some(first) = budget.unreadable.first() {
            let calls = count(budget.unreadable.len(), "call");
            gaps.push(format!("{calls} could not be read, and so cannot be shown: {first}"));
        }
        let mut rates = self.rates();
        let rates_not_listed = rates.drain(MOST_RATES.min(rates.len())..).len();
        let view = ReportView {
            links,
            conclusion,
            headline: &headline,
            bots,
            started: self.period.map(|(first, _)| page::date(first)),
            duration_ms: self.period.map(|(a, b)| b.duration_since(a).as_millis_f64()),
            folders: self.endings.len(),
            shard: self.endings.first().filter(|_| self.endings.len() == 1).and_then(|it| it.shard),
            total: self.total,
            latency: Percentiles::of(self.latencies_ms.iter().copied()),
            least_rate: self.endings.iter().find_map(|ending| match ending.gate {
                Gate::AtLeast(PassRate(least)) => Some(least),
                _ => None,
            }),
            only_measures: self.endings.iter().any(|ending| ending.gate == Gate::AnyRate),
            unsure: self.unsure,
            untrusted: self.untrusted,
            gaps: &gaps,
            benches: &self.benches,
            rates,
            troubled: runs,
            others,
            runs_not_listed: made(&self.total) - self.runs.len(),
            rates_not_listed,
            budget,
        };
        let markup = page::render("report.html", &view);
        sound::write_with(&markup, sounds.into_iter().flatten().collect(), out)?;
        Ok(Gist { headline, gaps })
    }

    /// Replaces the file at `path` only with a whole page.
    pub(crate) fn save(self, path: &Path) -> Result<Gist, WriteError> {
        fs::create_dir_all(path.parent().unwrap_or(Path::new("")))
            .and_then(|()| {
                whole_file::write_with(path, |file| self.write(&[], BufWriter::new(file)))
            })
            .map_err(WriteError::at(path))
    }

    fn troubled(&self) -> usize {
        self.runs
            .iter()
            .filter(|run| matches!(run.record.status, Status::Failed | Status::Error))
            .count()
    }

    /// Room is given out by need, and the runs are then listed by name.
    fn render_runs(&self, budget: &mut Budget, names_bot: bool) -> Vec<(String, Option<Sound>)> {
        let mut listed = Vec::from_iter(self.runs.iter().enumerate());
        listed.sort_by_key(|(_, Run { record, .. })| {
            (record.rank(), &record.name, &record.scenario, record.attempt)
        });
        let mut by_need = Vec::from_iter(listed.into_iter().enumerate());
        by_need.sort_by_key(|(_, (need, _))| *need);

        let troubled = self.troubled();
        let is_alone = self.runs.len() == 1;
        let mut rendered = vec![(String::new(), None); self.runs.len()];
        for (place, (need, run)) in by_need {
            let pair = &self.pairs[&(run.record.name.clone(), run.record.scenario.clone())];
            let setting = Setting {
                number: place + 1,
                is_open: is_alone || (need < troubled.min(MOST_OPEN) && !run.is_repeat),
                names_bot,
                names_attempt: made(pair) > 1,
            };
            rendered[place] = budget.render(run, setting);
        }
        rendered
    }

    fn headline(&self, conclusion: Conclusion) -> String {
        let Tally { passed, failed, errors, not_run, .. } = self.total;
        let runs = count(made(&self.total).saturating_add(not_run), "run");
        match (conclusion, self.benches.is_empty()) {
            (Conclusion::Passed, false) => "The benchmark passed".to_owned(),
            (Conclusion::Failed, false) => "The benchmark failed".to_owned(),
            (Conclusion::Interrupted, false) => "The benchmark was interrupted".to_owned(),
            (_, false) => "The benchmark is undecided".to_owned(),
            (Conclusion::NothingRan, _) => "Nothing was checked".to_owned(),
            (Conclusion::Failed, _) => format!("{failed} of {runs} failed"),
            (Conclusion::Undecided, _) if errors > 0 => format!("{errors} of {runs} undecided"),
            (Conclusion::Undecided | Conclusion::Interrupted, _) => {
                format!("Incomplete: {passed} of {runs} passed")
            }
            (Conclusion::Passed, _) if passed == made(&self.total) => format!("{runs} passed"),
            (Conclusion::Passed, _) => format!("{passed} of {runs} passed"),
        }
    }

    /// The lowest first, if any scenario was repeated.
    fn rates(&self) -> Vec<Rate<'_>> {
        if self.pairs.len() == made(&self.total) || !self.benches.is_empty() {
            return Vec::new();
        }
        let mut rates = Vec::from_iter(self.pairs.iter().map(|((bot, scenario), &tally)| {
            let percent = (100 * tally.passed).checked_div(tally.decided());
            Rate { bot, scenario, tally, percent, interval: tally.interval() }
        }));
        rates.sort_by_key(|rate| rate.percent);
        rates
    }

    fn missing_shards(&self) -> Option<String> {
        let shards = self.endings.iter().filter_map(|ending| ending.shard);
        let present = BTreeSet::from_iter(shards.map(|shard| (shard.count, shard.number)));
        let counts = BTreeSet::from_iter(present.iter().map(|shard| shard.0));
        let all =
            counts.into_iter().flat_map(|count| (1..=count).map(move |number| (count, number)));
        let mut missing = all.filter(|it| !present.contains(it)).map(|(n, i)| format!("{i}/{n}"));
        let named = Vec::from_iter(missing.by_ref().take(MOST_SHARDS_NAMED));
        let more = missing.next().map_or("", |_| " and more");
        let noun = if named.len() == 1 { "shard" } else { "shards" };
        (!named.is_empty()).then(|| format!("this report lacks {noun} {}{more}", named.join(", ")))
    }
}

/// The runs that have a result.
fn made(tally: &Tally) -> usize {
    tally.decided() + tally.errors + tally.skipped
}
