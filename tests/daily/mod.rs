//! A suite's life: `init`, `talk`, matrices, `compare`, sweeps and shards.

mod comparing;
mod shards;
mod starting;

use crate::support::{Run, Sandbox};

fn voxcheck(sandbox: &Sandbox, words: &str) -> Run {
    sandbox.voxcheck(words.split(' '))
}
