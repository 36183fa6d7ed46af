//! A free port for each spawned bot.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// A port that nothing listens on, and that no other run will be given while this is held.
pub(crate) struct Port {
    pub(crate) number: u16,
    /// A bot takes seconds to bind its port. Holding a socket that is named after it keeps other
    /// runs off it meanwhile, those of other voxcheck processes too, and is not in the bot's way.
    _claim: UnixDatagram,
}

impl Port {
    /// The first free port from `first` up.
    pub(crate) fn claim(first: u16) -> io::Result<Self> {
        for number in first.max(1)..=u16::MAX {
            match Self::claim_exactly(number) {
                Err(error) if error.kind() == ErrorKind::AddrInUse => {}
                other => return other,
            }
        }
        Err(ErrorKind::AddrInUse.into())
    }

    fn claim_exactly(number: u16) -> io::Result<Self> {
        let name = SocketAddr::from_abstract_name(format!("voxcheck-port-{number}"))?;
        let claim = UnixDatagram::bind_addr(&name)?;
        UdpSocket::bind((Ipv4Addr::LOCALHOST, number))?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number))?;
        // `localhost` may lead to either address, and a machine may have no IPv6.
        match TcpListener::bind((Ipv6Addr::LOCALHOST, number)) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => Err(error),
            _ => Ok(Self { number, _claim: claim }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ports_in_use_and_ports_claimed_are_passed_over() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let busy = server.local_addr().unwrap().port();
        let (first, second) = (Port::claim(busy).unwrap(), Port::claim(busy).unwrap());
        assert!(busy < first.number && first.number < second.number);
    }
}
