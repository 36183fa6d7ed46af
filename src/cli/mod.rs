//! Turns arguments into a plan. Each command has a file of its own.

mod bench;
mod bench_gates;
mod calibrate;
mod check;
mod compare;
mod demo;
mod demo_bot;
mod descriptors;
mod doctor;
mod engine_flags;
mod execute;
mod exit;
mod freeze;
mod hear;
mod help_files;
mod init;
mod judge;
mod merge;
mod models;
mod monitor;
mod phone_flags;
mod replay;
mod report;
mod run;
mod run_flags;
mod say;
mod score;
mod select_flags;
mod serve;
mod signals;
mod start_time;
mod status;
mod suite;
mod talk;
mod typed_flags;
mod warm;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::activity;
use exit::{Exit, Refusal};
use typed_flags::TypedFlags;

#[derive(Parser)]
#[command(name = "voxcheck", version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Holds a spoken, judged call with the built-in bot
    Demo(demo::Args),
    /// Writes a small project to start from
    Init(init::Args),
    /// Sends each line that you type to a bot, and shows its replies
    Talk(talk::Args),
    /// Runs scenario files, or folders of them, against a bot
    Run(run::Args),
    /// Spawns bots and runs a manifest
    Suite(suite::Args),
    /// Validates scenarios and manifests, with no model and no bot
    Check(check::Args),
    /// Scores a saved run again, with no bot
    Replay(replay::Args),
    /// Makes one HTML report of run folders, such as shards
    Report(report::Args),
    /// Says what changed between two run folders
    Compare(compare::Args),
    /// Joins the shards of a run or a bench into one run folder
    Merge(merge::Args),
    /// Judges saved conversations on a rubric
    Judge(judge::Args),
    /// Scores recordings of real calls on a rubric
    Score(score::Args),
    /// Turns a simulated or recorded call into a scripted scenario
    Freeze(freeze::Args),
    /// Measures a bot's latency over many calls
    Bench(bench::Args),
    /// Shows the models, the hardware and this machine's measuring error
    Doctor(doctor::Args),
    /// Measures the judge's agreement with labelled cases
    Calibrate(calibrate::Args),
    /// Writes what the caller would say to a WAV file
    Say(say::Args),
    /// Prints what the caller would hear in a recording
    Hear(hear::Args),
    /// Lists, downloads and verifies models
    Models(models::Args),
    /// Keeps the models loaded, and places calls for --daemon
    Serve(serve::Args),
    /// Shows the daemon's checks, with their last results
    Status(status::Args),
    /// Serves the built-in bot
    DemoBot(demo_bot::Args),
    /// Writes the man pages, and completions for bash, fish and zsh
    HelpFiles(help_files::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    descriptors::reserve();
    let matches = Cli::command().get_matches();
    let typed = TypedFlags::of(&matches);
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    activity::show_notes(crate::report::interject);
    // A server's log would fill with every verdict.
    if !matches!(cli.command, Command::Serve(_) | Command::DemoBot(_)) {
        activity::show_slow_work();
    }
    let result = match cli.command {
        Command::Demo(args) => demo::run(args),
        Command::Init(args) => init::run(args),
        Command::Talk(args) => talk::run(args, &typed),
        Command::Compare(args) => compare::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Status(args) => status::run(args),
        Command::Run(args) => run::run(args, &typed),
        Command::Suite(args) => suite::run(args, &typed),
        Command::Check(args) => check::run(args, &typed),
        Command::Replay(args) => replay::run(args, &typed),
        Command::Report(args) => report::run(args),
        Command::Judge(args) => judge::run(args, &typed),
        Command::Score(args) => score::run(args, &typed),
        Command::Freeze(args) => freeze::run(args),
        Command::Bench(args) => bench::run(args, &typed),
        Command::Doctor(args) => doctor::run(args, &typed),
        Command::Calibrate(args) => calibrate::run(args, &typed),
        Command::Say(args) => say::run(args, &typed),
        Command::Hear(args) => hear::run(args, &typed),
        Command::Models(args) => models::run(args, &typed),
        Command::Serve(args) => serve::run(args),
        Command::DemoBot(args) => demo_bot::run(args, &typed),
        Command::HelpFiles(args) => help_files::run(args, Cli::command()),
    };
    result.unwrap_or_else(Refusal::print).into()
}
