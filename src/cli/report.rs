//! `voxcheck report`.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Exit, Refusal};
use crate::report;
use crate::report::html::Report;
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Run folders that --out wrote, on this machine or another
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The page to write; its name ends in .html
    #[arg(short, long, value_name = "FILE", default_value = "report.html")]
    output: PathBuf,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let Args { dirs, output } = args;
    // So that a slip cannot replace the results that the page is made from.
    let extension = output.extension().unwrap_or_default().to_ascii_lowercase();
    if extension != "html" && extension != "htm" {
        return Err(Refusal::usage(format!("{output:?} is no name for a page; end it in .html")));
    }
    report::FileKind::Page.check_replaceable(&output)?;
    let (mut report, mut seen) = (Report::merged(), HashSet::new());
    for dir in &dirs {
        if dir.canonicalize().is_ok_and(|dir| !seen.insert(dir)) {
            return Err(Refusal::usage(format!("{dir:?} is named twice; name each folder once")));
        }
        report.add_folder(dir, &[]).map_err(|why| Refusal::usage(printable(&why.to_string())))?;
    }
    let summary = report.save(&output)?;
    summary.gaps.iter().for_each(|gap| report::warn(&printable(gap)));
    let path = printable(&output.to_string_lossy());
    report::print(anstream::stdout(), &format!("{}\nreport: {path}\n", summary.headline))?;
    Ok(Exit::Passed)
}
