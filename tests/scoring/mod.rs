//! `score`, and what goes with real calls: redaction, and callers who do not wait their turn.

mod files;
mod live;

use crate::support::{Run, Sandbox};

fn voxcheck(sandbox: &Sandbox, words: &str) -> Run {
    sandbox.voxcheck(words.split(' '))
}
