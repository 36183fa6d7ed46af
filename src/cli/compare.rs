//! `voxcheck compare`.

use std::path::PathBuf;
use std::{fs, io};

use serde_json::json;

use super::{Exit, Refusal};
use crate::bench::Tolerance;
use crate::compare::{Comparison, ComparisonView, Side};
use crate::report::{self, WriteError};
use crate::store::whole_file;
use crate::text::printable;

const FILES: [&str; 3] = ["compare.html", "compare.md", "compare.json"];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The run folder from before the change
    old: PathBuf,
    /// The run folder from after it
    new: PathBuf,
    /// A rise up to this is never slower: milliseconds, or a percentage such as 5%
    #[arg(long, value_name = "RISE", default_value = "100ms")]
    tolerance: Tolerance,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
    /// Prints Markdown, for a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Writes compare.html, compare.md and compare.json there
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replaces those files
    #[arg(long, requires = "out")]
    overwrite: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let paths = Vec::from_iter(args.out.iter().flat_map(|out| FILES.map(|name| out.join(name))));
    if let Some(taken) = paths.iter().find(|path| path.exists() && !args.overwrite) {
        return Err(Refusal::usage(format!(
            "{taken:?} exists; name another folder, or pass --overwrite"
        )));
    }
    let open = |dir| Side::open(dir).map_err(|why| Refusal::usage(printable(&why.to_string())));
    let comparison = Comparison::of(open(&args.old)?, open(&args.new)?, args.tolerance)
        .ok_or_else(|| {
            Refusal::usage("nothing to compare: no scenario of one bot ran in both folders")
        })?;
    let mut object = json!(comparison);
    object["conclusion"] = json!(comparison.conclusion());
    let (view, object) = (ComparisonView::new(&comparison), format!("{object}\n"));

    if let Some(out) = &args.out {
        fs::create_dir_all(out).map_err(WriteError::at(out))?;
        for (path, text) in paths.iter().zip([&view.page(), &view.markdown(), &object]) {
            whole_file::write(path, text).map_err(WriteError::at(path))?;
        }
    }
    match (args.json, args.markdown) {
        (true, _) => report::print(io::stdout().lock(), &object)?,
        (_, true) => report::print(io::stdout().lock(), &view.markdown())?,
        _ => report::print(anstream::stdout().lock(), &view.text())?,
    }
    if let Some(page) = paths.first() {
        report::remark(&format!("page: {}", printable(&page.to_string_lossy())));
    }
    Ok(comparison.conclusion().into())
}
