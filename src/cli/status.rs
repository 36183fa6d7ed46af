//! `voxcheck status`: the daemon's checks.

use std::path::PathBuf;

use super::{Exit, Refusal};
use crate::daemon::{CheckStatus, Client, DEFAULT_SOCKET};
use crate::report::{self, print_line};
use crate::suite::Conclusion;
use crate::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The socket of `voxcheck serve`
    #[arg(long, env = "VOXCHECK_DAEMON", value_name = "SOCKET", default_value = DEFAULT_SOCKET)]
    daemon: PathBuf,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let checks = Client::new(args.daemon)?.checks()?;
    if args.json {
        print_line(&serde_json::json!({"checks": checks}).to_string())?;
    } else if checks.is_empty() {
        print_line("no check has run yet; name one with --check")?;
    } else {
        let lines =
            report::table(&["check", "result", "age", "last pass", ""], checks.iter().map(row));
        print_line(&lines.join("\n"))?;
    }
    let conclusions = checks.iter().map(|check| match check.conclusion {
        Conclusion::Failed => Conclusion::Failed,
        Conclusion::Passed if !check.overdue => Conclusion::Passed,
        _ => Conclusion::Undecided,
    });
    Ok(conclusions.fold(Conclusion::Passed, Conclusion::max).into())
}

fn row(check: &CheckStatus) -> Vec<String> {
    let overdue = if check.overdue { ", overdue" } else { "" };
    vec![
        printable(&check.name),
        format!("{}{overdue}", check.conclusion),
        age(check.last_run),
        check.last_pass.map_or("never".into(), age),
        printable(check.reason.as_deref().unwrap_or_default()),
    ]
}

fn age(time: jiff::Timestamp) -> String {
    match jiff::Timestamp::now().duration_since(time).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7_200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3_600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}
