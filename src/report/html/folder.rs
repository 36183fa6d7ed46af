//! Reads a run folder into a report, wherever the folder now lies.

use std::path::{Path, PathBuf};

use super::Report;
use super::saved::SavedRecord;
use crate::report::PlanEnding;
use crate::report::ending::SUMMARY;
use crate::report::results::{call_within, each_line};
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
        let mut count = 0;
        each_line(dir, |line| {
            let record = SavedRecord::parse(line)?;
            let own = call_within(dir, record.call.as_deref());
            let call_dir = own.or_else(|| replayed.get(count)?.clone());
            self.add(record, call_dir);
            count += 1;
            Ok(())
        })?;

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
