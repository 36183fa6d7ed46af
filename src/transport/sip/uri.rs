//! The SIP address that a user gives.

use rsipstack::sip::{Host, HostWithPort, Param, Scheme, Transport, Uri};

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
        let uri = Uri::try_from(text.as_str()).ok().filter(|_| is_plain);
        let uri =
            uri.ok_or(if text.contains(";transport=") { transports } else { "is no SIP URL" })?;
        if uri.auth.is_some_and(|auth| auth.password.is_some()) {
            return Err("holds a password; give it in VOXCHECK_SIP_PASSWORD, with --sip-user");
        }
        let is_secure = uri.scheme == Some(Scheme::Sips);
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

pub(super) fn is_host(place: &HostWithPort) -> bool {
    match &place.host {
        Host::Domain(name) => {
            name.0.chars().all(|it| it.is_ascii_alphanumeric() || "-._".contains(it))
        }
        Host::IpAddr(address) => !address.is_unspecified() && !address.is_multicast(),
    }
}
