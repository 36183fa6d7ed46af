//! Checks a SIP call's settings, and makes of them how the caller presents itself.

use std::net::SocketAddr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rsipstack::sip::{HostWithPort, Transport};

use super::signalling::{Account, Caller};
use super::uri::{SipUri, is_host};
use crate::transport::phone_options::PhoneOptions;

/// The headers that make the call what it is, with their short forms.
const OWN_HEADERS: &str =
    "via v from f to t call-id i cseq contact m max-forwards content-type c content-length l";
const ESCAPED_IN_USER: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'+').remove(b'-').remove(b'_').remove(b'.').remove(b'*');

pub(in crate::transport) fn check_settings(
    headers: &[(String, String)],
    phone: &PhoneOptions,
) -> Result<(), String> {
    let is_own = |name: &str| OWN_HEADERS.split(' ').any(|own| own.eq_ignore_ascii_case(name));
    if let Some((name, _)) = headers.iter().find(|(name, _)| is_own(name)) {
        return Err(format!(
            "voxcheck writes the SIP header {name} itself; --caller-number sets who is calling"
        ));
    }
    if phone.sip_user.as_ref().is_some_and(|user| user.contains(char::is_control)) {
        return Err("--sip-user holds a control character".into());
    }
    if phone.sip_user.is_some() && phone.sip_password.is_none() {
        return Err("--sip-user needs VOXCHECK_SIP_PASSWORD or --sip-password-file".into());
    }
    if phone.sip_bind.iter().chain(&phone.sip_advertise).any(|address| address.is_unspecified()) {
        return Err("--sip-bind and --sip-advertise each take one address, and not all".into());
    }
    match (&phone.sip_ports, phone.sip_advertise_port) {
        (Some(ports), _) if ports.is_empty() || *ports.start() == 0 => {
            Err("write --sip-ports like 20000-20099".into())
        }
        (None, Some(_)) => Err("a port in --sip-advertise needs --sip-ports".into()),
        (Some(ports), Some(first)) if first.checked_add(ports.end() - ports.start()).is_none() => {
            Err("from the port in --sip-advertise, --sip-ports would run past 65535".into())
        }
        _ => proxy(phone).map(drop),
    }
}

pub(super) fn proxy(phone: &PhoneOptions) -> Result<Option<HostWithPort>, String> {
    let read = |text| HostWithPort::try_from(text).ok().filter(is_host);
    let wrong = || "write --sip-proxy as HOST or HOST:PORT".into();
    phone.sip_proxy.as_deref().map(|text| read(text).ok_or_else(wrong)).transpose()
}

/// What the bot is told of `local`, which is one of the ports that were asked for.
pub(super) fn advertised(phone: &PhoneOptions, local: SocketAddr) -> SocketAddr {
    let mapped = phone.sip_advertise_port.zip(phone.sip_ports.as_ref());
    let port = mapped.map_or(local.port(), |(outer, inner)| outer + (local.port() - inner.start()));
    SocketAddr::new(phone.sip_advertise.unwrap_or(local.ip()), port)
}

pub(super) fn caller(
    uri: &SipUri,
    headers: Vec<(String, String)>,
    phone: &PhoneOptions,
    local: SocketAddr,
) -> Caller {
    let own = match uri.transport {
        Transport::Udp => advertised(phone, local),
        _ => SocketAddr::new(phone.sip_advertise.unwrap_or(local.ip()), local.port()),
    };
    let user = phone.caller_number.as_ref().or(phone.sip_user.as_ref());
    let user = utf8_percent_encode(user.map_or("voxcheck", String::as_str), ESCAPED_IN_USER);
    let (scheme, transport) =
        (if uri.is_secure { "sips" } else { "sip" }, uri.transport.to_string());
    let account = phone.sip_user.clone().zip(phone.sip_password.clone());
    Caller {
        callee: uri.text.clone(),
        from: format!("<{scheme}:{user}@{}>", uri.host.host),
        contact: format!("<{scheme}:{user}@{own};transport={}>", transport.to_lowercase()),
        via: format!("SIP/2.0/{} {own}", transport.to_uppercase()),
        headers,
        account: account.map(|(user, password)| Account { user, password }),
        loses_messages: uri.transport == Transport::Udp,
        keeps_alive: uri.transport != Transport::Udp || !local.ip().is_loopback(),
    }
}
