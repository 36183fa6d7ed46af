//! The SIP address that a user gives.

use rsipstack::sip::{Host, HostWithPort, Param, Transport};

use super::signalling::after_the_user;

#[derive(Clone)]
pub(crate) struct SipUri {
    /// As it is sent.
    pub(crate) text: String,
    pub(super) host: HostWithPort,
    pub(super) transport: Transport,
    /// Whether it begins with `sips:`, so that the audio is encrypted too.
    pub(super) is_secure: bool,
}

impl SipUri {
    /// An error completes "the bot's URL ...", and quotes nothing.
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        // A keypad's # is commonly typed as it is, and must be escaped.
        let rest = rest.trim_start_matches("//").replace('#', "%23");
        let text = format!("{}:{rest}", scheme.to_lowercase());
        if text.contains('?') {
            return Err("has headers; pass each with --header");
        }
        let transports = "names a transport other than udp, tcp or tls";
        let is_plain = text.bytes().all(|it| it.is_ascii_graphic() && !b"<>\"".contains(&it));
        let (user, place) = rest.rsplit_once('@').unwrap_or(("", &rest));
        if user.contains(':') {
            return Err("holds a password; give it in VOXCHECK_SIP_PASSWORD, with --sip-user");
        }
        let unread = if text.contains(";transport=") { transports } else { "is no SIP URL" };
        let uri = after_the_user(&format!("sip:{place}")).filter(|_| is_plain).ok_or(unread)?;
        let is_secure = scheme.eq_ignore_ascii_case("sips");
        let named = uri.params.iter().find_map(|param| match param {
            Param::Transport(transport) => Some(*transport),
            _ => None,
        });
        let transport = match (named, is_secure) {
            (None, false) => Transport::Udp,
            (None | Some(Transport::Tcp | Transport::Tls), true) => Transport::Tls,
            (Some(it @ (Transport::Udp | Transport::Tcp | Transport::Tls)), false) => it,
            (Some(Transport::Udp), true) => {
                return Err("asks for sips: over UDP, which has no TLS");
            }
            _ => return Err(transports),
        };
        let host = Some(uri.host_with_port).filter(is_host).ok_or("has no valid host and port")?;
        Ok(Self { text, host, transport, is_secure })
    }

    pub(super) fn default_port(&self) -> u16 {
        if self.transport == Transport::Tls { 5061 } else { 5060 }
    }
}

/// A resolver would take a phone number that lacks its host for an address.
pub(super) fn is_host(place: &HostWithPort) -> bool {
    match &place.host {
        Host::Domain(name) => {
            name.0.rsplit('.').next().is_some_and(|last| last.parse::<u128>().is_err())
                && name.0.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it))
        }
        Host::IpAddr(address) => !address.is_unspecified() && !address.is_multicast(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_what_follows_the_number() {
        let host = |text| SipUri::parse(text).map(|uri| (uri.host.to_string(), uri.transport));
        let local = "SIP:2025550123;phone-context=x@pbx.example:5080;user=phone;transport=TCP";
        assert_eq!(host(local), Ok(("pbx.example:5080".into(), Transport::Tcp)));
        assert_eq!(host("sips:[::1]"), Ok(("[::1]".into(), Transport::Tls)));
        assert!(host("sip:2025550123").is_err() && host("sip:bot@1.2.3").is_err());
    }
}
