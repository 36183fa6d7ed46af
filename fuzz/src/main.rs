//! voxcheck's parsers under libFuzzer. `FUZZ_TARGET` names the one to run.

#![no_main]

mod judge;
mod sip;
mod targets;

use std::sync::LazyLock;

// The sources that `sip` includes look for these at the root.
use voxcheck_core::{timeline, wire};

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| targets::named(&std::env::var("FUZZ_TARGET").unwrap_or_default()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
