//! The socket that a call's SIP messages cross.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use rsipstack::sip::{Host, HostWithPort, Transport};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, ReadHalf, WriteHalf};
use tokio::net::{UdpSocket, lookup_host};

use super::ports::bind;
use super::settings::proxy;
use super::signalling::{Hop, MOST_BYTES, body_length, oversized};
use super::uri::SipUri;
use crate::timeline::Closing;
use crate::transport::dial_error::{DialError, within};
use crate::transport::phone_options::PhoneOptions;
use crate::transport::tcp;
use crate::transport::udp::{address_towards, may_be_peer};

const USUAL_PORT: u16 = 5060;

pub(super) struct Channel {
    socket: Socket,
    pub(super) local: SocketAddr,
    /// Where the call was placed.
    pub(super) first_hop: SocketAddr,
}

enum Socket {
    Datagrams {
        socket: UdpSocket,
        buffer: Vec<u8>,
    },
    /// Every message goes through this one connection, whichever hop it names.
    Stream {
        messages: BoxStream<'static, Result<Vec<u8>, Closing>>,
        writer: WriteHalf<tcp::Stream>,
    },
}

pub(super) enum Received {
    Message(Vec<u8>, SocketAddr),
    /// Nothing listens at the first hop.
    Refusal(io::Error),
    End(Closing),
}

impl Channel {
    pub(super) async fn open(
        uri: &SipUri,
        phone: &PhoneOptions,
        patience: Duration,
    ) -> Result<Self, DialError> {
        let proxy = proxy(phone).map_err(DialError::ours)?;
        let HostWithPort { host, port } = proxy.as_ref().unwrap_or(&uri.host);
        let place = format!("{host}:{}", port.map_or(uri.default_port(), |port| port.0));
        if let Some(address) = phone.sip_bind {
            let unusable = |error| DialError::ours(format!("cannot bind {address}: {error}"));
            UdpSocket::bind((address, 0)).await.map_err(unusable)?;
        }
        if uri.transport == Transport::Udp {
            return within(patience, Self::datagrams(&place, phone)).await;
        }
        let stream = tcp::reach(&place, phone.sip_bind, patience).await?;
        let (local, first_hop) = (stream.local_addr()?, stream.peer_addr()?);
        let (reader, writer) = tokio::io::split(match uri.transport {
            Transport::Tls => within(patience, tcp::secure(stream, &host.to_string())).await?,
            _ => tcp::Stream::Plain(stream),
        });
        let messages = stream::unfold(BufReader::new(reader), |mut reader| async {
            Some((next_message(&mut reader).await, reader))
        });
        Ok(Self { socket: Socket::Stream { messages: messages.boxed(), writer }, local, first_hop })
    }

    async fn datagrams(place: &str, phone: &PhoneOptions) -> Result<Self, DialError> {
        let wants_ipv4 = phone.sip_bind.is_none_or(|address| address.is_ipv4());
        let first_hop = lookup_host(place).await?.min_by_key(|it| it.is_ipv4() != wants_ipv4);
        let first_hop = first_hop.ok_or_else(|| DialError::new("its host has no address"))?;
        let address = match phone.sip_bind {
            Some(address) => address,
            None => address_towards(first_hop).await?,
        };
        let socket = bind(address, phone.sip_ports.clone()).await?;
        // Only a connected socket is told that nothing listens.
        socket.connect(first_hop).await?;
        let (local, buffer) = (socket.local_addr()?, vec![0; MOST_BYTES + 1]);
        Ok(Self { socket: Socket::Datagrams { socket, buffer }, local, first_hop })
    }

    /// From now on the bot may write from its own address, past a proxy that has stepped aside.
    pub(super) fn hear_from_any(&self) -> io::Result<()> {
        match &self.socket {
            Socket::Datagrams { socket, .. } => Ok(rustix::net::connect_unspec(socket)?),
            Socket::Stream { .. } => Ok(()),
        }
    }

    /// No name that a bot chose is looked up: its messages go by way of the first hop.
    pub(super) fn address_of(&self, hop: &Hop) -> SocketAddr {
        match hop {
            Hop::Named(HostWithPort { host: Host::IpAddr(address), port })
                if may_be_peer(*address, self.first_hop.ip()) =>
            {
                SocketAddr::new(*address, port.map_or(USUAL_PORT, |port| port.0))
            }
            Hop::Source(address) => *address,
            _ => self.first_hop,
        }
    }

    pub(super) async fn send(&mut self, to: SocketAddr, message: &[u8]) -> Result<(), Closing> {
        match &mut self.socket {
            // One that is not sent is as one that is lost, and is sent again.
            Socket::Datagrams { socket, .. } => drop(socket.send_to(message, to).await),
            // The reader finds a broken connection too, after what came before the break.
            Socket::Stream { writer, .. } => {
                let write = async { writer.write_all(message).await.and(writer.flush().await) };
                drop(tcp::unless_blocked(write).await?);
            }
        }
        Ok(())
    }

    /// Safe to cancel.
    pub(super) async fn receive(&mut self) -> Received {
        match &mut self.socket {
            Socket::Datagrams { socket, buffer } => match socket.recv_from(buffer).await {
                Ok((length, source)) => Received::Message(buffer[..length].to_vec(), source),
                Err(error) => Received::Refusal(error),
            },
            Socket::Stream { messages, .. } => match messages.next().await {
                Some(Ok(message)) => Received::Message(message, self.first_hop),
                Some(Err(closing)) => Received::End(closing),
                None => unreachable!("the stream gives its error for ever"),
            },
        }
    }
}

/// The next message of a connection, or a keep-alive's blank line.
async fn next_message(reader: &mut BufReader<ReadHalf<tcp::Stream>>) -> Result<Vec<u8>, Closing> {
    let lost = || Closing::Crashed("its connection closed, with no BYE".into());
    let (mut message, mut reader) = (Vec::new(), reader.take(MOST_BYTES as u64));
    loop {
        let start = message.len();
        match reader.read_until(b'\n', &mut message).await.map_err(|_| lost())? {
            0 if reader.limit() == 0 => return Err(Closing::Misbehaved(oversized())),
            0 => return Err(lost()),
            _ if message.trim_ascii_start().is_empty() => return Ok(message),
            _ if message[start..].trim_ascii().is_empty() => break,
            _ => {}
        }
    }
    let (head, body) = (message.len(), body_length(&message).map_err(Closing::Misbehaved)?);
    if body as u64 > reader.limit() {
        return Err(Closing::Misbehaved(oversized()));
    }
    message.resize(head + body, 0);
    reader.read_exact(&mut message[head..]).await.map_err(|_| lost())?;
    Ok(message)
}
