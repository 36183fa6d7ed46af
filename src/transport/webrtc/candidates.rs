//! Which of the addresses in a bot's answer the caller may send to.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use crate::transport::udp::may_be_peer;

const MOST_ADDRESSES: usize = 32;

/// `sdp` with only the candidates that may be called, and their addresses. `host` took the offer.
pub(super) fn sift(sdp: &str, host: IpAddr) -> (String, Vec<SocketAddr>) {
    let mut addresses = Vec::new();
    let kept = sdp.lines().filter(|line| {
        let is_candidate = line.to_ascii_lowercase().contains("candidate:");
        let address = callable(line, host).filter(|_| addresses.len() < MOST_ADDRESSES);
        addresses.extend(address);
        !is_candidate || address.is_some()
    });
    (kept.map(|line| format!("{line}\r\n")).collect(), addresses)
}

/// A relay is a TURN server, and a name would have to be looked up.
fn callable(line: &str, host: IpAddr) -> Option<SocketAddr> {
    let words = Vec::from_iter(line.strip_prefix("a=candidate:")?.split_whitespace());
    let [_, _, protocol, _, address, port, "typ", "host" | "srflx", ..] = words[..] else {
        return None;
    };
    let address = SocketAddr::new(address.parse().ok()?, port.parse().ok()?);
    // `localhost` leads to either loopback, and tells nothing of the family that the bot has.
    let host = match address {
        SocketAddr::V4(_) if host.is_loopback() => Ipv4Addr::LOCALHOST.into(),
        SocketAddr::V6(_) if host.is_loopback() => Ipv6Addr::LOCALHOST.into(),
        _ => host,
    };
    (protocol.eq_ignore_ascii_case("udp") && may_be_peer(address.ip(), host)).then_some(address)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_bot_cannot_lead_to_a_relay_a_name_or_this_machine() {
        let line = |place: &str| format!("a=candidate:1 1 udp 9 {place}\r\n");
        let own = line("192.0.2.1 4000 typ host");
        let others = ["192.0.2.2 1 typ relay", "bot.local 1 typ host", "127.0.0.1 1 typ host"];
        let sdp = format!("v=0\r\n{own}{}a=end-of-candidates\r\n", others.map(line).concat());
        let (sifted, addresses) = sift(&sdp, "192.0.2.1".parse().unwrap());
        assert_eq!(sifted, format!("v=0\r\n{own}a=end-of-candidates\r\n"));
        assert_eq!(addresses, [SocketAddr::from(([192, 0, 2, 1], 4000))]);
    }
}
