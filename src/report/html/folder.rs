//! Reads a run folder into a report, wherever the folder now lies.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::Report;
use super::saved::SavedRecord;
use crate::report::PlanEnding;
use crate::report::ending::SUMMARY;
use crate::report::results::{RESULTS, call_within};
use crate::store::StoreError;
use crate::store::bench::{BENCH, Bench};

impl Report {
    /// Adds the run folder `dir` as one plan.
    ///
    /// `replayed` has a call's folder for each line of the results, where `dir` has none itself.
    pub(crate) fn add_folder(
        &mut self,
        dir: &Path,
        replayed: &[Option<PathBuf>],
    ) -> Result<(), StoreError> {
        let path = dir.join(RESULTS);
        let file = File::open(&path).map_err(|error| unopened(dir, &error))?;
        let mut count = 0;
        for (line, number) in BufReader::new(file).lines().zip(1..) {
            let damaged = |why: String| StoreError::at_line(&path, number, why);
            let line = line.map_err(|error| damaged(error.to_string()))?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.is_empty() {
                continue;
            }
            let record = SavedRecord::parse(line).map_err(damaged)?;
            let own = call_within(dir, record.call.as_deref());
            let call_dir = own.or_else(|| replayed.get(count)?.clone());
            self.add(record, call_dir);
            count += 1;
        }

        let Some(ending) = PlanEnding::open(dir, count)? else {
            self.add_gap(format!(
                "{} has no {SUMMARY}, so runs may be missing: its voxcheck was killed or is still \
                 at work, or the folder was copied in part",
                dir.display()
            ));
            self.add_ending(PlanEnding::unknown());
            return Ok(());
        };
        if let Some(summary) = &ending.bench {
            let saved = dir.join(BENCH).exists().then(|| Bench::open(dir)).transpose()?;
            self.add_bench(summary, &saved.unwrap_or_default().calls)
                .map_err(|why| StoreError::new(&dir.join(SUMMARY), why))?;
        }
        self.add_ending(ending);
        Ok(())
    }
}

fn unopened(dir: &Path, error: &io::Error) -> StoreError {
    let why = match error.kind() {
        io::ErrorKind::NotFound if dir.is_dir() => format!("it holds no {RESULTS}"),
        io::ErrorKind::NotFound => "there is no such folder".to_owned(),
        io::ErrorKind::NotADirectory => "it is not a folder".to_owned(),
        _ => return StoreError::new(&dir.join(RESULTS), error),
    };
    StoreError::new(dir, format!("{why}; name a folder that --out wrote"))
}
