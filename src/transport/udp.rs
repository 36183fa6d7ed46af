//! Where a call's datagrams may go, and where from.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use tokio::net::UdpSocket;

/// The one local address that reaches `peer`. Nothing is sent to find it.
pub(super) async fn address_towards(peer: SocketAddr) -> io::Result<IpAddr> {
    let any: IpAddr =
        if peer.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let probe = UdpSocket::bind((any, 0)).await?;
    probe.connect(peer).await?;
    Ok(probe.local_addr()?.ip())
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
