//! The run folders of one plan's shards, checked and then copied into one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::folder::JUNIT;
use super::reports::complete_folder;
use super::results::{SavedRun, call_within, each_record};
use super::{PlanEnding, RunFolder, WriteError};
use crate::outcome::Status;
use crate::store::StoreError;
use crate::store::bench::BENCH;
use crate::suite::{Conclusion, Shard, Tally};

/// Why these folders are not one whole plan.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ShardError {
    #[error(transparent)]
    Unreadable(#[from] StoreError),
    #[error("{0:?} was not made with --shard; `voxcheck report` joins any run folders")]
    NoShard(PathBuf),
    #[error("{0:?} and {1:?} are both shard {2}")]
    Repeated(PathBuf, PathBuf, Shard),
    #[error("{0:?} and {1:?} are not shards of one plan: {2}")]
    Unlike(PathBuf, PathBuf, String),
    #[error("shard {0} is missing")]
    Missing(Shard),
    #[error("the run in {0:?} did not come to its end")]
    Unfinished(PathBuf),
    #[error("{0:?} has no {BENCH}: {1}")]
    Untimed(PathBuf, String),
    #[error(
        "{0:?} began when {1:?} was half done or more, so the bot never had the whole load; \
         line the shards up with --start-at, and their machines' clocks with NTP"
    )]
    Apart(PathBuf, PathBuf),
}

pub(crate) struct ShardFolder {
    pub(crate) dir: PathBuf,
    pub(crate) ending: PlanEnding,
    shard: Shard,
    /// Its runs, by bot and scenario.
    pub(crate) pairs: BTreeMap<(String, String), Tally>,
    /// From its first call's start to its last call's end.
    period: [Timestamp; 2],
}

#[derive(Deserialize)]
struct TimedRun {
    #[serde(flatten)]
    run: SavedRun,
    started_at: Timestamp,
    duration_ms: u32,
}

impl ShardFolder {
    fn open(dir: &Path) -> Result<Self, ShardError> {
        let (mut pairs, mut count) = (BTreeMap::<_, Tally>::new(), 0);
        let [mut first, mut last] = [Timestamp::MAX, Timestamp::MIN];
        each_record(dir, |TimedRun { run, started_at, duration_ms }| {
            pairs
                .entry((run.name, run.scenario))
                .or_default()
                .count(run.status.or(Some(Status::Error)));
            let end = started_at.checked_add(SignedDuration::from_millis(duration_ms.into()));
            (first, last, count) =
                (first.min(started_at), last.max(end.unwrap_or(started_at)), count + 1);
            Ok(())
        })?;
        let ending =
            PlanEnding::open(dir, count)?.filter(|it| it.conclusion != Conclusion::Interrupted);
        let ending = ending.ok_or_else(|| ShardError::Unfinished(dir.into()))?;
        let shard = ending.shard.ok_or_else(|| ShardError::NoShard(dir.into()))?;
        if let Some(bench) = ending.bench.as_ref().filter(|_| !dir.join(BENCH).exists()) {
            let reason = bench["failures"][0]["reason"].as_str().unwrap_or("copy the folder again");
            return Err(ShardError::Untimed(dir.into(), reason.into()));
        }
        Ok(Self { dir: dir.into(), ending, shard, pairs, period: [first, last] })
    }

    pub(crate) fn unlike(&self, other: &Self, how: impl Into<String>) -> ShardError {
        ShardError::Unlike(self.dir.clone(), other.dir.clone(), how.into())
    }
}

/// Every shard of a plan, once each and in order.
pub(crate) struct Shards(pub(crate) Vec<ShardFolder>);

impl Shards {
    /// There is at least one of `dirs`.
    pub(crate) fn open(dirs: &[PathBuf]) -> Result<Self, ShardError> {
        let mut all =
            dirs.iter().map(|dir| ShardFolder::open(dir)).collect::<Result<Vec<_>, _>>()?;
        all.sort_by_key(|folder| folder.shard);
        for (one, next) in all.iter().zip(&all[1..]) {
            let name =
                |it: &ShardFolder| it.ending.bench.as_ref().map(|bench| bench["scenario"].clone());
            if one.shard == next.shard {
                return Err(ShardError::Repeated(one.dir.clone(), next.dir.clone(), one.shard));
            } else if one.shard.count != next.shard.count {
                return Err(one.unlike(next, format!("they are {} and {}", one.shard, next.shard)));
            } else if name(one) != name(next) {
                return Err(one.unlike(next, "they are not benches of one scenario"));
            } else if one.ending.plan.iter().zip(&next.ending.plan).any(|(a, b)| a != b) {
                return Err(one.unlike(next, "they were given other scenarios, tags or repeats"));
            } else if one.ending.gate != next.ending.gate {
                return Err(one.unlike(next, "their --min-pass-rate differs"));
            }
        }
        let count = all[0].shard.count;
        let is_there =
            |number: &usize| all.get(number - 1).is_some_and(|it| it.shard.number == *number);
        if let Some(number) = (1..=count).find(|number| !is_there(number)) {
            return Err(ShardError::Missing(Shard { number, count }));
        }
        let shards = Self(all);
        if shards.is_bench() {
            shards.check_overlap()?;
        }
        Ok(shards)
    }

    pub(crate) fn is_bench(&self) -> bool {
        self.0[0].ending.bench.is_some()
    }

    /// All must have been calling together for half as long as the quickest took.
    fn check_overlap(&self) -> Result<(), ShardError> {
        let latest = self.0.iter().max_by_key(|it| it.period[0]).expect("there is a shard");
        let soonest = self.0.iter().min_by_key(|it| it.period[1]).expect("there is a shard");
        let lengths = self.0.iter().map(|it| it.period[1].duration_since(it.period[0]));
        let together = soonest.period[1].duration_since(latest.period[0]);
        match together.saturating_mul(2) >= lengths.min().unwrap_or_default() {
            true => Ok(()),
            false => Err(ShardError::Apart(latest.dir.clone(), soonest.dir.clone())),
        }
    }

    /// Copies every result, with its files, and joins the JUnit reports.
    pub(crate) fn copy_to(&self, out: &mut RunFolder) -> Result<(), WriteError> {
        let (mut junit, mut calls) = (quick_junit::Report::new("voxcheck"), 0);
        let target = out.dir().to_owned();
        for ShardFolder { dir, .. } in &self.0 {
            let copied = each_record(dir, |mut record: Value| {
                calls += 1;
                if self.is_bench() {
                    record["attempt"] = calls.into();
                }
                copy_files(&mut record, dir, &target)?;
                out.append_result(&format!("{record}\n")).map_err(io::Error::other)
            });
            copied.map_err(io::Error::other).map_err(WriteError::at(&target))?;
            let read = File::open(dir.join(JUNIT)).and_then(|file| {
                quick_junit::Report::deserialize(BufReader::new(file)).map_err(io::Error::other)
            });
            junit.add_test_suites(read.map_err(WriteError::at(&dir.join(JUNIT)))?.test_suites);
        }
        out.write_junit(&junit)
    }

    /// Writes the summary and the page of the folder that they were copied to.
    pub(crate) fn complete(out: &RunFolder, ending: &PlanEnding) -> Result<(), WriteError> {
        complete_folder(out.dir(), ending, &[])
    }
}

/// Copies the call and the other files that `record` names, and has it name the copies.
fn copy_files(record: &mut Value, from: &Path, to: &Path) -> io::Result<()> {
    let copy = |within: &Path| {
        fs::create_dir_all(to.join(within).parent().unwrap_or(to))?;
        let mut copy = File::create_new(to.join(within))?;
        io::copy(&mut File::open(from.join(within))?, &mut copy).map(drop)
    };
    // A link could lead out of the shard's folder.
    let is_plain =
        |within: &Path| from.join(within).symlink_metadata().is_ok_and(|it| it.is_file());
    let call = record["call"].as_str().map(PathBuf::from);
    if let Some((call, dir)) = call.as_ref().zip(call_within(from, call.as_deref())) {
        for entry in fs::read_dir(dir)? {
            Some(call.join(entry?.file_name()))
                .filter(|it| is_plain(it))
                .map(|it| copy(&it))
                .transpose()?;
        }
    }
    for listed in record["artifacts"].as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        let path = PathBuf::from(listed.as_str().unwrap_or_default());
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { continue };
        let folders =
            [Path::new("logs"), Path::new("recordings")].into_iter().chain(call.as_deref());
        let within = folders.into_iter().find(|it| parent.ends_with(it)).map(|it| it.join(name));
        let Some(within) =
            within.filter(|it| call_within(from, Some(it)).is_some() && is_plain(it))
        else {
            continue;
        };
        if within.parent() != call.as_deref() {
            copy(&within)?;
        }
        *listed = to.join(within).to_string_lossy().into();
    }
    Ok(())
}
