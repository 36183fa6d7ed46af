//! From a scenario and a finished timeline to an outcome. Every verdict is given here, once.
//!
//! Nothing here owns a socket, clock or model. Deadlines are compared only with the timeline's
//! stamps, so a saved call comes out as the live one did.

mod broken;
mod budget;
mod digest;
mod finished_call;
mod hearing;
mod judging;
mod one_way;
mod rules;
mod scope;
mod script;
mod simulation;
mod speech_reports;
mod tools;

pub use finished_call::{CallEnd, FinishedCall};
pub use judging::{Judging, no_verdict};
pub use rules::Rules;
pub(crate) use scope::{Pending, Scope, Wait};
pub(crate) use script::{Exchange, cue};
pub use simulation::assess_conversation;
pub(crate) use tools::Pairing;

use crate::outcome::Outcome;
use crate::scenario::Plot;

/// The outcome of `call`. Blocks while the judge is asked what the timeline has no verdict on.
pub fn assess(call: &FinishedCall<'_>, judging: Judging<'_>) -> Outcome {
    let mut outcome = Outcome::not_run(call.scenario);
    outcome.simulation.clone_from(&call.simulated);
    digest::fill(&mut outcome, call.timeline, call.rules.words);
    digest::leave_out_untimed(&mut outcome, call.scenario.wire);
    if let CallEnd::NeverBegan(failure) = &call.end {
        outcome.failures.push(failure.clone());
        return outcome;
    }
    match &call.scenario.plot {
        Plot::Script(script) => script::assess_script(call, script, judging, &mut outcome),
        _ => simulation::assess_whole_call(call, judging, &mut outcome),
    }
    let scope = Scope::finished(call.timeline, &call.rules, &[]);
    outcome.failures.extend(broken::unreported_break(&scope, &outcome.failures));
    outcome.failures.splice(..0, one_way::one_way_audio(call, &outcome.failures));
    outcome
}
