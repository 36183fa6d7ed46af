//! `voxcheck judge`.

use super::{Exit, Refusal};

#[derive(clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_: Args) -> Result<Exit, Refusal> {
    Err(Refusal::usage("this command is not built yet"))
}
