//! The part of voxcheck that needs no engine, socket or clock: scenarios, timelines and verdicts.
//!
//! This crate is voxcheck's own, and promises nothing to other programs: use the `voxcheck` crate.

pub mod audio;
pub mod conversation;
pub mod engine;
#[cfg(test)]
mod fake_call;
pub mod listen;
pub mod measure;
mod named_enum;
pub mod outcome;
pub mod scenario;
pub mod script;
pub mod simulation;
pub mod text;
pub mod timeline;
pub mod wire;
