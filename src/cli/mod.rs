//! Turns arguments into a plan. Each command has a file of its own.

mod bench;
mod calibrate;
mod check;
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
mod judge;
mod models;
mod monitor;
mod replay;
mod report;
mod run;
mod run_flags;
mod say;
mod serve;
mod suite;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use exit::{Exit, Refusal};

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
    /// Judges saved conversations on a rubric
    Judge(judge::Args),
    /// Turns a simulated call into a scripted scenario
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
    /// Serves the built-in bot
    DemoBot(demo_bot::Args),
    /// Writes the man pages, and completions for bash, fish and zsh
    HelpFiles(help_files::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    descriptors::reserve();
    let result = match Cli::parse().command {
        Command::Demo(args) => demo::run(args),
        Command::Run(args) => run::run(args),
        Command::Suite(args) => suite::run(args),
        Command::Check(args) => check::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Report(args) => report::run(args),
        Command::Judge(args) => judge::run(args),
        Command::Freeze(args) => freeze::run(args),
        Command::Bench(args) => bench::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Calibrate(args) => calibrate::run(args),
        Command::Say(args) => say::run(args),
        Command::Hear(args) => hear::run(args),
        Command::Models(args) => models::run(args),
        Command::Serve(args) => serve::run(args),
        Command::DemoBot(args) => demo_bot::run(args),
        Command::HelpFiles(args) => help_files::run(args, Cli::command()),
    };
    result.unwrap_or_else(Refusal::print).into()
}
