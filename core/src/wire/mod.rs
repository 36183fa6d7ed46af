//! Bot protocols: from messages to reports and audio, and back. Only here are their keys spelt.

mod codec;
mod rtvi;
mod twilio;

pub use codec::{Incoming, MicEncoder, Numbering, Outgoing, Parameters, Wire, WireOptions};
use rtvi::Rtvi;
pub use rtvi::metrics::measurements;
use twilio::Twilio;

use crate::scenario::WireKind;

/// A new call's side of the protocol `kind`.
pub fn open(kind: WireKind, options: WireOptions, parameters: &Parameters) -> Box<dyn Wire> {
    match kind {
        WireKind::Eval => Box::new(Rtvi::new(options)),
        WireKind::Twilio => Box::new(Twilio::new(parameters.clone())),
    }
}
