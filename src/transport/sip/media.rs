//! The socket that a call's RTP crosses, and its encryption.

use std::future::pending;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use rtc_srtp::context::Context;
use rtc_srtp::protection_profile::ProtectionProfile;
use tokio::net::UdpSocket;

use crate::audio::Pcm;
use crate::timeline::Closing;
use crate::transport::udp::may_be_peer;
use crate::wire::sip::sdp::{FarMedia, MasterKey};
use crate::wire::sip::{MOST_RTP_BYTES, RtpSender, SipCodec, codec_of, is_beside_rtp};

/// A port closes just before its BYE, and a key changes just after its offer. A fault that lasts
/// this long is neither.
const GRACE: Duration = Duration::from_secs(1);
/// A host tells of a closed port at least once a second.
const LONGEST_REFUSAL_GAP: Duration = Duration::from_secs(3);
const KEY_BYTES: usize = 16;

pub(super) enum MediaFault {
    /// The caller's sound does not arrive. The text completes "since ...".
    Unheard(String),
    Ended(Closing),
}

pub(super) struct Media {
    socket: UdpSocket,
    buffer: Vec<u8>,
    pub(super) sender: RtpSender,
    far: Option<FarMedia>,
    /// The one address that packets go to, and are taken from.
    peer: Option<SocketAddr>,
    /// The same port on the host of the bot's signalling. A bot with several addresses, or behind
    /// NAT, sends from there; the first packet settles which of the two is its own.
    twin: Option<SocketAddr>,
    /// Those that were offered.
    codecs: Vec<SipCodec>,
    own_cipher: Option<Context>,
    /// The bot's, and since when.
    far_cipher: Option<(Context, Instant)>,
    last_packet: Option<Instant>,
    /// The first and the latest of a run of packets that the bot's host refused.
    refusals: Option<(Instant, Instant)>,
}

impl Media {
    pub(super) fn new(socket: UdpSocket, codecs: &[SipCodec], key: Option<MasterKey>) -> Self {
        Self {
            socket,
            buffer: vec![0; MOST_RTP_BYTES + 1],
            sender: RtpSender::default(),
            far: None,
            peer: None,
            twin: None,
            codecs: codecs.into(),
            own_cipher: key.as_ref().map(cipher),
            far_cipher: None,
            last_packet: None,
            refusals: None,
        }
    }

    /// Follows the SDP of the bot whose signalling is at `host`.
    pub(super) async fn follow(&mut self, far: FarMedia, host: IpAddr) -> Result<(), MediaFault> {
        let key = |far: &FarMedia| far.key.map(|(_, key)| key);
        if key(&far) != self.far.as_ref().and_then(key) {
            self.far_cipher = key(&far).map(|key| (cipher(&key), Instant::now()));
        }
        let named = self.far.as_ref().and_then(|far| far.address);
        let moved_to = far.address.filter(|&address| Some(address) != named);
        self.far = Some(far);
        let Some(address) = moved_to else { return Ok(()) };
        let twin = Some(SocketAddr::new(host, address.port())).filter(|&twin| twin != address);
        (self.peer, self.twin, self.refusals) = (None, twin, None);
        let is_set = match twin {
            _ if !may_be_peer(address.ip(), host) => false,
            Some(_) => rustix::net::connect_unspec(&self.socket).is_ok(),
            None => self.socket.connect(address).await.is_ok(),
        };
        self.peer = is_set.then_some(address);
        let why = format!("its SDP names {address}, which is out of reach from here");
        if is_set { Ok(()) } else { Err(MediaFault::Unheard(why)) }
    }

    pub(super) async fn send(&mut self, frame: &Pcm) -> Result<(), MediaFault> {
        let far = self.far.as_ref().filter(|far| far.hears);
        let packets = self.sender.packets(far.map(|far| far.format), frame);
        let Some(peer) = self.peer else { return Ok(()) };
        for mut packet in packets {
            if let Some(cipher) = &mut self.own_cipher {
                packet = cipher.encrypt_rtp(&packet).expect("the packet is well formed").into();
            }
            if let Err(error) = self.socket.send_to(&packet, peer).await {
                self.refused(&error)?;
            }
        }
        Ok(())
    }

    /// The bot's next datagram, in the clear if it is RTP. Safe to cancel.
    pub(super) async fn receive(&mut self) -> Result<Option<Vec<u8>>, MediaFault> {
        // What outruns its SDP waits in the socket until its source can be checked.
        let Some(peer) = self.peer else { return pending().await };
        let length = loop {
            match self.socket.recv_from(&mut self.buffer).await {
                Ok((length, source)) if source == peer || Some(source) == self.twin => {
                    if self.twin.take().is_some() {
                        self.peer = Some(source);
                        // Unconnected, it would only miss the news that the port has closed.
                        let _ = self.socket.connect(source).await;
                    }
                    break length;
                }
                Ok(_) => {}
                Err(error) => self.refused(&error)?,
            }
        };
        let misbehaved = |how| MediaFault::Ended(Closing::Misbehaved(how));
        let datagram = &self.buffer[..length];
        if length > MOST_RTP_BYTES {
            return Err(misbehaved(format!("sent an RTP packet of over {MOST_RTP_BYTES} bytes")));
        } else if is_beside_rtp(datagram) {
            return Ok(None);
        }
        self.last_packet = Some(Instant::now());
        let packet: Vec<u8> = match &mut self.far_cipher {
            None => datagram.into(),
            Some((cipher, since)) => match cipher.decrypt_rtp(datagram) {
                Ok(packet) => packet.into(),
                Err(_) if since.elapsed() < GRACE => return Ok(None),
                Err(_) => return Err(misbehaved("sent SRTP that its key does not open".into())),
            },
        };
        if let Some(codec) = codec_of(&packet).filter(|codec| !self.codecs.contains(codec)) {
            return Err(misbehaved(format!("sent audio in {codec}, which was not offered")));
        }
        // A phone does not play a bot that has said it sends nothing.
        Ok(Some(packet).filter(|_| self.far.as_ref().is_some_and(|far| far.sends)))
    }

    /// Over UDP, a closed port is the only sign that a bot has died.
    fn refused(&mut self, error: &io::Error) -> Result<(), MediaFault> {
        let now = Instant::now();
        let run = self.refusals.filter(|(_, latest)| now - *latest < LONGEST_REFUSAL_GAP);
        let first = run.map_or(now, |(first, _)| first);
        self.refusals = Some((first, now));
        let Some(peer) = self.peer.filter(|_| now - first >= GRACE) else { return Ok(()) };
        let has_fallen_silent = self.last_packet.is_some_and(|at| now - at >= GRACE);
        Err(match error.kind() {
            ErrorKind::ConnectionRefused if has_fallen_silent => {
                MediaFault::Ended(Closing::Crashed("its audio port closed, with no BYE".into()))
            }
            kind => MediaFault::Unheard(format!("its audio port {peer} takes nothing ({kind})")),
        })
    }
}

fn cipher(master: &MasterKey) -> Context {
    let provider = rtc_srtp::crypto::default_provider().expect("ring is built in");
    let ((key, salt), suite) = (master.split_at(KEY_BYTES), ProtectionProfile::Aes128CmHmacSha1_80);
    Context::new(key, salt, suite, None, None, provider.crypto()).expect("the key suits the suite")
}
