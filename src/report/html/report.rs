//! The page of one plan's runs, or of several shards'.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, BufWriter, Write};
use std::mem;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::Value;

use super::bench::BenchView;
use super::chart::Percentiles;
use super::headline::{headline, made};
use super::run::{ListedRun, PageSpace, Placement};
use super::saved::SavedRecord;
use super::sound::{self, Sound};
use super::{Link, page};
use crate::outcome::Status;
use crate::report::terminal::count;
use crate::report::variables::{Group, Variables};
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
    runs: Vec<ListedRun>,
    total: Tally,
    pairs: PairTallies,
    variables: Variables,
    unsure: usize,
    untrusted: usize,
    latencies_ms: Vec<f64>,
    period: Option<(Timestamp, Timestamp)>,
    /// The plans that have ended.
    plans: Vec<PlanResults>,
    /// The runs that were added since the last plan ended.
    unended: PairTallies,
    /// Whether a benchmark was added with those runs.
    is_unended_bench: bool,
    benches: Vec<BenchView>,
    gaps: Vec<String>,
    /// Whether the page stands for the whole plan, and not for one shard.
    is_merged: bool,
}

/// Runs counted by bot and scenario.
type PairTallies = BTreeMap<(String, String), Tally>;

struct PlanResults {
    pairs: PairTallies,
    is_bench: bool,
    ending: PlanEnding,
}

/// What a page says at its top.
pub(crate) struct PageSummary {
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
    is_all_benches: bool,
    rates: Vec<Rate<'a>>,
    groups: Vec<Group<'a>>,
    fails_only_with: Option<String>,
    /// Finished markup: the runs that did not pass, and the rest.
    troubled: Vec<String>,
    others: Vec<String>,
    runs_not_listed: usize,
    rates_not_listed: usize,
    space: PageSpace,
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
    /// A report that is incomplete unless it is given every shard of a plan.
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

    /// Ends the plan whose runs and benchmark were added since the last ending.
    pub(crate) fn add_ending(&mut self, ending: PlanEnding) {
        self.total.not_run = self.total.not_run.saturating_add(ending.total.not_run);
        let (pairs, is_bench) =
            (mem::take(&mut self.unended), mem::take(&mut self.is_unended_bench));
        self.plans.push(PlanResults { pairs, is_bench, ending });
    }

    /// `summary` is what `bench --json` prints. Without `calls` there are no histograms.
    pub(crate) fn add_bench(
        &mut self,
        summary: &Value,
        calls: &[CallFigures],
    ) -> Result<(), String> {
        self.is_unended_bench = true;
        BenchView::new(summary, calls).map(|bench| self.benches.push(bench))
    }

    pub(crate) fn add_gap(&mut self, gap: String) {
        self.gaps.push(gap);
    }

    pub(super) fn add(&mut self, record: SavedRecord, call_dir: Option<PathBuf>) {
        let key = (record.name.clone(), record.scenario.clone());
        self.unended.entry(key.clone()).or_default().count(Some(record.status));
        let pair = self.pairs.entry(key).or_default();
        pair.count(Some(record.status));
        let alike = match record.status {
            Status::Passed => pair.passed,
            Status::Failed => pair.failed,
            Status::Error => pair.errors,
            Status::Skipped => pair.skipped,
        };
        self.total.count(Some(record.status));
        self.variables.add(&record.matrix, record.status);
        self.unsure += usize::from(record.unsure);
        self.untrusted += usize::from(!record.clock.trusted);
        self.latencies_ms.extend(record.latencies());
        let start = record.started_at;
        let took = SignedDuration::from_millis(record.duration_ms as i64);
        let end = start.checked_add(took).unwrap_or(start);
        let (first, last) = self.period.unwrap_or((start, end));
        self.period = Some((first.min(start), last.max(end)));

        let slowest_ms = record.latencies().reduce(f64::max);
        self.runs.push(ListedRun { record, call_dir, is_repeat: alike > 1, slowest_ms });
        if self.runs.len() >= 2 * MOST_RUNS {
            self.keep_the_most_needed();
        }
    }

    /// Failures first; of those, one of each scenario first; then the slowest.
    fn keep_the_most_needed(&mut self) {
        self.runs.sort_by(|a, b| {
            let need = |run: &ListedRun| (run.record.rank(), run.is_repeat);
            let slowest = |run: &ListedRun| run.slowest_ms.unwrap_or(0.0);
            need(a).cmp(&need(b)).then(slowest(b).total_cmp(&slowest(a)))
        });
        self.runs.truncate(MOST_RUNS);
    }

    /// Writes the page. Its conclusion is the worst of its plans', and no pass if a shard is missing
    /// or no plan has ended.
    pub(crate) fn write(mut self, links: &[Link], out: impl Write) -> io::Result<PageSummary> {
        if self.plans.is_empty() {
            self.add_ending(PlanEnding::unknown());
        }
        self.keep_the_most_needed();
        let missing = self.missing_shards().filter(|_| self.is_merged);
        let (conclusion, headline) = self.conclude(missing.is_some());

        let bots = BTreeSet::from_iter(self.pairs.keys().map(|(bot, _)| bot.as_str()));
        let mut space = PageSpace::default();
        let (mut runs, sounds): (Vec<_>, Vec<_>) =
            self.render_runs(&mut space, bots.len() > 1).into_iter().unzip();
        let others = runs.split_off(self.troubled());
        let mut gaps = Vec::from_iter(missing.into_iter().chain(self.gaps.iter().cloned()));
        if let Some(first) = space.unreadable.first() {
            let calls = count(space.unreadable.len(), "call");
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
            folders: self.plans.len(),
            shard: self.endings().next().filter(|_| self.plans.len() == 1).and_then(|it| it.shard),
            total: self.counted(),
            latency: Percentiles::of(self.latencies_ms.iter().copied()),
            least_rate: self.endings().find_map(|ending| match ending.gate {
                Gate::AtLeast(PassRate(least)) => Some(least),
                _ => None,
            }),
            only_measures: self.endings().any(|ending| ending.gate == Gate::AnyRate),
            unsure: self.unsure,
            untrusted: self.untrusted,
            gaps: &gaps,
            benches: &self.benches,
            is_all_benches: self.is_all_benches(),
            rates,
            groups: self.variables.groups(),
            fails_only_with: self.variables.fails_only_with(),
            troubled: runs,
            others,
            runs_not_listed: made(&self.total) - self.runs.len(),
            rates_not_listed,
            space,
        };
        let markup = page::render("report.html", &view);
        sound::write_with(&markup, sounds.into_iter().flatten().collect(), out)?;
        Ok(PageSummary { headline, gaps })
    }

    /// Replaces the file at `path` only with a whole page.
    pub(crate) fn save(self, path: &Path) -> Result<PageSummary, WriteError> {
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
    fn render_runs(&self, space: &mut PageSpace, names_bot: bool) -> Vec<(String, Option<Sound>)> {
        let mut listed = Vec::from_iter(self.runs.iter().enumerate());
        listed.sort_by_key(|(_, ListedRun { record, .. })| {
            (record.rank(), &record.name, &record.scenario, record.attempt)
        });
        let mut by_need = Vec::from_iter(listed.into_iter().enumerate());
        by_need.sort_by_key(|(_, (need, _))| *need);

        let troubled = self.troubled();
        let is_alone = self.runs.len() == 1;
        let mut rendered = vec![(String::new(), None); self.runs.len()];
        for (place, (need, run)) in by_need {
            let pair = &self.pairs[&(run.record.name.clone(), run.record.scenario.clone())];
            let placement = Placement {
                number: place + 1,
                is_open: is_alone || (need < troubled.min(MOST_OPEN) && !run.is_repeat),
                names_bot,
                names_attempt: made(pair) > 1,
            };
            rendered[place] = space.render(run, placement);
        }
        rendered
    }

    /// The page's conclusion, and its headline. `lacks_shard` rules out a pass.
    fn conclude(&self, lacks_shard: bool) -> (Conclusion, String) {
        let least = if lacks_shard { Conclusion::Undecided } else { Conclusion::NothingRan };
        let conclusion_of = |plan: &PlanResults| match plan.ending.shard {
            Some(_) => plan.ending.conclusion.max(least),
            None => plan.ending.conclusion,
        };
        let conclusions = |is_bench| {
            self.plans.iter().filter(move |plan| plan.is_bench == is_bench).map(conclusion_of)
        };
        let (runs, benches) = (conclusions(false).max(), Vec::from_iter(conclusions(true)));
        let worst = benches.iter().copied().chain(runs).fold(least, Conclusion::max);
        (worst, headline(runs.map(|conclusion| (conclusion, self.counted())), &benches))
    }

    fn is_all_benches(&self) -> bool {
        self.plans.iter().all(|plan| plan.is_bench)
    }

    /// The runs that the top of the page counts. Beside other runs, a benchmark's calls are left to
    /// the benchmark's own section.
    fn counted(&self) -> Tally {
        if self.is_all_benches() {
            return self.total;
        }
        let of_plan = |plan: &PlanResults| {
            let not_run = Tally { not_run: plan.ending.total.not_run, ..Tally::default() };
            plan.pairs.values().copied().chain([not_run]).sum::<Tally>()
        };
        self.plans.iter().filter(|plan| !plan.is_bench).map(of_plan).sum()
    }

    /// The pass rates outside benchmarks, lowest first, if any scenario there was repeated.
    fn rates(&self) -> Vec<Rate<'_>> {
        let mut pairs = BTreeMap::<_, Tally>::new();
        for (pair, &tally) in self.plans.iter().filter(|it| !it.is_bench).flat_map(|it| &it.pairs) {
            pairs
                .entry(pair)
                .and_modify(|so_far| *so_far = [*so_far, tally].into_iter().sum())
                .or_insert(tally);
        }
        if pairs.values().all(|tally| made(tally) == 1) {
            return Vec::new();
        }
        let mut rates = Vec::from_iter(pairs.into_iter().map(|((bot, scenario), tally)| {
            let percent = (100 * tally.passed).checked_div(tally.decided());
            Rate { bot, scenario, tally, percent, interval: tally.interval() }
        }));
        rates.sort_by_key(|rate| rate.percent);
        rates
    }

    fn endings(&self) -> impl Iterator<Item = &PlanEnding> {
        self.plans.iter().map(|plan| &plan.ending)
    }

    fn missing_shards(&self) -> Option<String> {
        let shards = self.endings().filter_map(|ending| ending.shard);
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
