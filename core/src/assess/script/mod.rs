//! Assesses a scripted call.
//!
//! `exchange` matches expectations in their order, and `review` then holds each turn's whole
//! output against its prohibitions and budgets. `watch` and `cue` tell a live caller how long to
//! wait. `finished` goes through all of a call that is over, and gives its verdict.

mod backchannel;
mod cancellations;
mod check;
pub mod cue;
mod exchange;
mod finished;
mod forbidden_calls;
mod forbidden_transfers;
mod matched_turn;
mod prohibition;
mod reader;
mod review;
mod second_look;
mod turn_output;
mod watch;
mod window;

pub use exchange::Exchange;
pub(super) use finished::assess_script;
