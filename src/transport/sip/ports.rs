//! The local UDP ports of a SIP call.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::ops::RangeInclusive;

use tokio::net::UdpSocket;

use crate::transport::dial_error::DialError;

/// Below the ports that the kernel hands out. One of those would be lost with its peer, when a
/// socket that was connected goes back to hearing from any.
const USUAL_PORTS: RangeInclusive<u16> = 20_002..=32_767;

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
