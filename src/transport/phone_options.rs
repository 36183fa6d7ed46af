//! The settings that only a phone call has.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::audio::SampleRate;
use crate::scenario::{Scenario, WireKind};
use crate::wire::CallIdentity;
use crate::wire::sip::SipCodec;

/// How a phone call is placed. Each wire reads the fields that concern it. The password and the
/// token reach no output.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PhoneOptions {
    /// The number that the call comes from.
    pub caller_number: Option<String>,
    /// The number that a carrier says was dialled.
    pub called_number: Option<String>,
    /// The account that answers a SIP challenge.
    pub sip_user: Option<String>,
    /// That account's password.
    pub sip_password: Option<String>,
    /// `HOST[:PORT]` of the proxy that takes the call, if that is not the URL's host.
    pub sip_proxy: Option<String>,
    /// The local address; by default the one that reaches the bot.
    pub sip_bind: Option<IpAddr>,
    /// The local UDP ports, of which a call takes two.
    pub sip_ports: Option<RangeInclusive<u16>>,
    /// The address that the bot is told, from behind NAT.
    pub sip_advertise: Option<IpAddr>,
    /// The outer port that NAT maps to the first of `sip_ports`, if it is another.
    pub sip_advertise_port: Option<u16>,
    /// The codecs to offer, best first; all if there are none.
    pub sip_codecs: Vec<SipCodec>,
    /// The `AccountSid` that a Twilio bot is told.
    pub twilio_account: Option<String>,
    /// The auth token that signs the requests to a Twilio bot.
    pub twilio_token: Option<String>,
    /// The hosts, beside a webhook's own, that its TwiML may lead to.
    pub stream_hosts: Vec<String>,
}

impl PhoneOptions {
    /// The flags that set these options, by the wires that read them.
    pub(crate) const READERS: [(&[&str], &[WireKind]); 4] = {
        use WireKind::{Exotel, Sip, Telnyx, Twilio};
        let of_sip =
            &["sip-user", "sip-proxy", "sip-codec", "sip-bind", "sip-ports", "sip-advertise"];
        [
            (of_sip, &[Sip]),
            (&["twilio-token-file", "allow-stream-host"], &[Twilio]),
            (&["caller-number"], &[Sip, Twilio, Telnyx, Exotel]),
            (&["called-number"], &[Twilio, Telnyx, Exotel]),
        ]
    };

    /// A new call's.
    pub(crate) fn identity(&self) -> CallIdentity {
        let CallIdentity { id, account, from, to } = CallIdentity::default();
        CallIdentity {
            id,
            account: self.twilio_account.clone().unwrap_or(account),
            from: self.caller_number.clone().unwrap_or(from),
            to: self.called_number.clone().unwrap_or(to),
        }
    }

    /// The caller's speech is made before the call, so it is wideband only if the call must be.
    pub(crate) fn speech_rate(&self, scenario: &Scenario) -> SampleRate {
        match (scenario.wire, &self.sip_codecs[..]) {
            (WireKind::Sip, [SipCodec::G722]) => SampleRate::WIDEBAND,
            _ => scenario.speech_rate(),
        }
    }

    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
