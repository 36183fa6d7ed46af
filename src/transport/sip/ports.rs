//! The local UDP ports of a SIP call.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::RangeInclusive;

use tokio::net::UdpSocket;

use crate::transport::dial_error::DialError;

/// Below the ports that the kernel hands out. One of those would be lost with its peer, when a
/// socket that was connected goes back to hearing from any.
const USUAL_PORTS: RangeInclusive<u16> = 20_002..=32_767;

/// The one local address that reaches `peer`. Nothing is sent to find it.
pub(super) async fn address_towards(peer: SocketAddr) -> io::Result<IpAddr> {
    let any: IpAddr =
        if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let probe = UdpSocket::bind((any, 0)).await?;
    probe.connect(peer).await?;
    Ok(probe.local_addr()?.ip())
}

/// Binds a free port, and an even one if it can: the odd one above RTP's is where RTCP is sent.
pub(super) async fn bind(
    address: IpAddr,
    ports: Option<RangeInclusive<u16>>,
) -> Result<UdpSocket, DialError> {
    let ports = ports.unwrap_or(USUAL_PORTS);
    let (first, last, start) = (*ports.start(), *ports.end(), rand::random_range(ports));
    let all = (start..=last).chain(first..start);
    for port in all.clone().filter(|port| port % 2 == 0).chain(all.filter(|port| port % 2 == 1)) {
        match UdpSocket::bind((address, port)).await {
            Err(error) if error.kind() == ErrorKind::AddrInUse => {}
            bound => {
                let unbound =
                    |error| format!("cannot bind {}: {error}", SocketAddr::new(address, port));
                return bound.map_err(unbound).map_err(DialError::ours);
            }
        }
    }
    Err(DialError::ours(format!("every port from {first} to {last} is in use"))
        .with_hint("give --sip-ports two for each call at once"))
}

/// Whether a bot at `peer` may have the caller send to `named`. No bot elsewhere has a part on
/// this machine's loopback, and none is a group or a link's own service.
pub(super) fn may_be_peer(named: IpAddr, peer: IpAddr) -> bool {
    let is_special = match named.to_canonical() {
        IpAddr::V4(it) => it.is_broadcast() || it.is_link_local(),
        IpAddr::V6(it) => it.is_unicast_link_local(),
    };
    let is_local = named.to_canonical().is_loopback() && !peer.is_loopback();
    let is_nobody = named.to_canonical().is_unspecified() || named.is_multicast();
    named == peer || (named.is_ipv4() == peer.is_ipv4() && !(is_special || is_local || is_nobody))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_far_bot_cannot_aim_the_caller_at_this_machine_or_its_link() {
        let may = |named: &str| may_be_peer(named.parse().unwrap(), "192.0.2.1".parse().unwrap());
        assert!(may("192.0.2.1") && may("198.51.100.7"));
        for named in ["127.0.0.1", "0.0.0.0", "169.254.0.1", "224.0.0.1", "255.255.255.255", "::1"]
        {
            assert!(!may(named), "{named}");
        }
    }
}
