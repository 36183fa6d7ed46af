//! The part of voxcheck that needs no engine, socket or clock: scenarios, timelines and verdicts.
//!
//! This crate is voxcheck's own, and promises nothing to other programs: use the `voxcheck` crate.

pub mod assess;
pub mod audio;
pub mod caller;
pub mod conversation;
pub mod engine;
pub mod freeze;
pub mod listen;
pub mod measure;
mod named_enum;
pub mod outcome;
pub mod recorded;
pub mod redact;
pub mod scenario;
#[cfg(test)]
mod tests;
pub mod text;
pub mod timeline;
pub mod wire;
