//! The tests of the binary. They are one crate, so that what they share is compiled once.

mod bench;
mod calls;
mod check;
mod daemon;
mod demo;
mod demo_bot;
mod differential;
mod engines;
mod hostile;
mod judge;
mod latency;
mod models;
mod packaging;
mod pages;
mod phone_wires;
mod pipecat;
mod recordings;
mod released;
mod run;
mod scripts;
mod simulations;
mod sip;
mod suite;
mod support;
mod twilio;
mod voices;
