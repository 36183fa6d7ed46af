//! A sweep's table, summary object and page.

use std::io;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::text::table;
use crate::bench::{Limit, Sweep};
use crate::report::{WriteError, html, print};
use crate::store::whole_file;

const BAR_WIDTH: f64 = 30.0;

pub(crate) struct SweepReport<'a> {
    pub(crate) bot: &'a str,
    pub(crate) scenario: &'a str,
    pub(crate) limits: &'a [Limit],
    pub(crate) sweep: &'a Sweep,
}

impl SweepReport<'_> {
    /// The page and the summary in the folder `out`.
    pub(crate) fn files(out: &Path) -> [PathBuf; 2] {
        ["sweep.html", "sweep.json"].map(|name| out.join(name))
    }

    pub(crate) fn print(&self, json: bool) -> Result<(), WriteError> {
        if !json {
            return print(anstream::stdout().lock(), &self.text());
        }
        print(anstream::stderr().lock(), &self.text())?;
        print(io::stdout().lock(), &format!("{}\n", self.json()))
    }

    pub(crate) fn save(&self, out: &Path) -> Result<(), WriteError> {
        let page = html::sweep_page(self.json(), &self.sweep.steps, &self.findings());
        let mut files = Self::files(out).into_iter().zip([page, format!("{}\n", self.json())]);
        files.try_for_each(|(path, text)| {
            whole_file::write(&path, text).map_err(WriteError::at(&path))
        })
    }

    fn json(&self) -> Value {
        json!({
            "schema": 1,
            "bot": self.bot,
            "scenario": self.scenario,
            "conclusion": self.sweep.conclusion(),
            "capacity": self.sweep.capacity(),
            "limited_by_voxcheck": self.sweep.is_limited_by_voxcheck(),
            "limits": Value::from_iter(self.limits.iter().map(Limit::to_string)),
            "steps": self.sweep.steps,
        })
    }

    /// The capacity, and then what qualifies it.
    fn findings(&self) -> Vec<String> {
        let mut lines = vec![match (self.sweep.capacity(), self.sweep.broken()) {
            (Some(most), None) => {
                format!("The bot kept its gates at every step, up to {most} at once")
            }
            (Some(most), Some(_)) => format!("The bot kept its gates up to {most} at once"),
            (None, _) => "The bot did not keep its gates at the first step".into(),
        }];
        let limits = self.limits.iter().map(|limit| format!(", {limit}"));
        lines.push(format!("Gates: the calls' pass rate{}", String::from_iter(limits)));
        lines
            .extend(self.sweep.broken().filter(|_| self.sweep.is_limited_by_voxcheck()).map(|step| {
            format!(
                "At {}, voxcheck's own machine ran late or lost calls, so the bot may bear more; \
                 give it more cores, or spread the calls with --shard",
                step.concurrency
            )
        }));
        lines
    }

    fn text(&self) -> String {
        let steps = &self.sweep.steps;
        let longest = steps.iter().filter_map(|step| step.p95).fold(1.0, f64::max);
        let millis = |ms: Option<f64>| ms.map_or("never".into(), |ms| format!("{ms:.0}"));
        let rows = steps.iter().map(|step| {
            let counts = [step.concurrency, step.calls, step.unanswered].map(|it| it.to_string());
            let bar =
                "#".repeat((step.p95.unwrap_or(longest) / longest * BAR_WIDTH).ceil() as usize);
            let late = if step.overloaded { ", voxcheck ran late" } else { "" };
            let rest =
                [millis(step.p50), millis(step.p95), bar, format!("{}{late}", step.conclusion)];
            counts.into_iter().chain(rest).collect()
        });
        let table = table(&["at once", "calls", "unanswered", "p50 ms", "p95 ms", "", ""], rows);
        format!("{}\n\n{}\n", table.join("\n"), self.findings().join("\n"))
    }
}
