//! voxcheck's parsers under libFuzzer. `FUZZ_TARGET` names the one to run.
//!
//! The modules are voxcheck's own sources, so that none of its engines need be built.

#![no_main]
#![allow(dead_code, unused_imports, reason = "only the parsers of these modules are used")]

#[path = "../../src/audio/mod.rs"]
mod audio;
mod judge;
#[path = "../../src/scenario/mod.rs"]
mod scenario;
mod targets;
#[path = "../../src/text/mod.rs"]
mod text;
#[path = "../../src/timeline/mod.rs"]
mod timeline;
#[path = "../../src/wire/mod.rs"]
mod wire;

mod engines {
    /// The `Judge` trait names it.
    pub struct EngineError;
}

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| targets::named(&std::env::var("FUZZ_TARGET").unwrap_or_default()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
