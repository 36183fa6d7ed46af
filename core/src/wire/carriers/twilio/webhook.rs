//! What Twilio tells a voice webhook of a call, and what it signs.

use crate::wire::{CallIdentity, Parameters};

pub const SIGNATURE_HEADER: &str = "X-Twilio-Signature";
pub const USER_AGENT: &str = "TwilioProxy/1.1";

pub(super) fn call_sid(call: &CallIdentity) -> String {
    format!("CA{:032x}", call.id)
}

/// The fields of a request about an incoming call.
pub fn form(call: &CallIdentity, is_answered: bool) -> Parameters {
    let fields = [
        ("AccountSid", call.account.as_str()),
        ("ApiVersion", "2010-04-01"),
        ("CallSid", &call_sid(call)),
        ("CallStatus", if is_answered { "in-progress" } else { "ringing" }),
        ("Direction", "inbound"),
    ];
    let mut form = Parameters::from(fields.map(|(name, value)| (name.into(), value.into())));
    for (parties, number) in [(["From", "Caller"], &call.from), (["To", "Called"], &call.to)] {
        for party in parties {
            form.insert(party.into(), number.clone());
            // Twilio sends these empty where it cannot place a number.
            let places = ["City", "State", "Zip", "Country"];
            form.extend(places.map(|place| (format!("{party}{place}"), String::new())));
        }
    }
    form
}

/// The text whose HMAC-SHA1 is the signature of a request to `url` that posts `form`.
pub fn signed_text(url: &str, form: &Parameters) -> String {
    form.iter().fold(url.to_owned(), |text, (name, value)| text + name + value)
}
