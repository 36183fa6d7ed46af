//! The flags of a phone call, and its secrets.

use std::env;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::{Refusal, TypedFlags};
use crate::suite::Plan;
use crate::text;
use crate::transport::PhoneOptions;
use crate::wire::sip::SipCodec;

const MAX_SECRET_FILE_BYTES: u64 = 4 * 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "Phone calls")]
pub(super) struct PhoneFlags {
    /// The number that the call comes from
    #[arg(long, value_name = "NUMBER")]
    caller_number: Option<String>,
    /// The number that a carrier says was dialled
    #[arg(long, value_name = "NUMBER")]
    called_number: Option<String>,
    /// The SIP account, whose password is in VOXCHECK_SIP_PASSWORD
    #[arg(long, value_name = "NAME")]
    sip_user: Option<String>,
    /// A file that holds that password instead; it is never shown or saved
    #[arg(long, value_name = "FILE", requires = "sip_user")]
    sip_password_file: Option<PathBuf>,
    /// The proxy that takes the call, if it is not the URL's host
    #[arg(long, value_name = "HOST[:PORT]")]
    sip_proxy: Option<String>,
    /// The codecs to offer, best first [default: pcmu,pcma,g722]
    #[arg(long, value_name = "CODEC", value_delimiter = ',', value_parser = codec)]
    sip_codec: Vec<SipCodec>,
    /// The local address [default: the one that reaches the bot]
    #[arg(long, value_name = "IP")]
    sip_bind: Option<IpAddr>,
    /// The local UDP ports, two for each call at once [default: 20002-32767]
    #[arg(long, value_name = "LOW-HIGH", value_parser = ports)]
    sip_ports: Option<RangeInclusive<u16>>,
    /// Behind NAT, the address that the bot is told, and the port that leads to LOW if it is another
    #[arg(long, value_name = "IP[:PORT]", value_parser = outer_address)]
    sip_advertise: Option<(IpAddr, Option<u16>)>,
    /// A file that holds the token which signs Twilio's requests, in place of TWILIO_AUTH_TOKEN
    #[arg(long, value_name = "FILE")]
    twilio_token_file: Option<PathBuf>,
    /// A host, beside the webhook's own, that its TwiML may lead to
    #[arg(long, value_name = "HOST", value_parser = host)]
    allow_stream_host: Vec<String>,
}

impl PhoneFlags {
    pub(super) fn options(&self) -> Result<PhoneOptions, Refusal> {
        let password = secret(self.sip_password_file.as_deref(), "VOXCHECK_SIP_PASSWORD")?;
        let mut sip_codecs = self.sip_codec.clone();
        sip_codecs.dedup();
        Ok(PhoneOptions {
            caller_number: self.caller_number.clone(),
            called_number: self.called_number.clone(),
            sip_user: self.sip_user.clone(),
            sip_password: password.filter(|_| self.sip_user.is_some()),
            sip_proxy: self.sip_proxy.clone(),
            sip_bind: self.sip_bind,
            sip_ports: self.sip_ports.clone(),
            sip_advertise: self.sip_advertise.map(|(address, _)| address),
            sip_advertise_port: self.sip_advertise.and_then(|(_, port)| port),
            sip_codecs,
            twilio_account: variable("TWILIO_ACCOUNT_SID"),
            twilio_token: secret(self.twilio_token_file.as_deref(), "TWILIO_AUTH_TOKEN")?,
            stream_hosts: self.allow_stream_host.clone(),
        })
    }
}

/// Refuses a flag that no call of `plan` would read.
pub(super) fn refuse_idle(typed: &TypedFlags, plan: &Plan) -> Result<(), Refusal> {
    let used = plan.wires();
    for (flags, wires) in PhoneOptions::READERS {
        if !used.is_empty() && !wires.iter().any(|wire| used.contains(wire)) {
            let names = Vec::from_iter(wires.iter().map(|wire| wire.name()));
            typed.refuse(flags, &format!("on a wire other than {}", names.join(" or ")))?;
        }
    }
    Ok(())
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The one line of `file`, or else the value of the variable.
fn secret(file: Option<&Path>, variable_name: &str) -> Result<Option<String>, Refusal> {
    let Some(file) = file else { return Ok(variable(variable_name)) };
    let text = text::read_file(file, MAX_SECRET_FILE_BYTES)
        .map_err(|error| Refusal::usage(format!("cannot read {file:?}: {error}")))?;
    match Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty()))[..] {
        [line] => Ok(Some(line.into())),
        _ => Err(Refusal::usage(format!("{file:?} must hold the secret alone, on one line"))),
    }
}

fn codec(name: &str) -> Result<SipCodec, &'static str> {
    let named = SipCodec::ALL.iter().find(|codec| codec.name().eq_ignore_ascii_case(name.trim()));
    named.copied().ok_or("write pcmu, pcma or g722")
}

fn ports(text: &str) -> Result<RangeInclusive<u16>, &'static str> {
    let (low, high) = text.split_once('-').unwrap_or((text, text));
    let range = low.trim().parse().and_then(|low| Ok(low..=high.trim().parse()?));
    range.map_err(|_| "write it like 20000-20099")
}

fn outer_address(text: &str) -> Result<(IpAddr, Option<u16>), &'static str> {
    let with_port = |_| text.parse().map(|it: SocketAddr| (it.ip(), Some(it.port())));
    let address = text.parse().map(|address| (address, None)).or_else(with_port);
    address.map_err(|_| "write an IP address, with or without a port")
}

fn host(text: &str) -> Result<String, &'static str> {
    url::Host::parse(text).map(|host| host.to_string()).map_err(|_| "write a host, with no port")
}
