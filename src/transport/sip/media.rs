//! The socket that a call's RTP crosses, and its encryption.

use std::future::pending;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use rtc_srtp::context::Context;
use rtc_srtp::protection_profile::ProtectionProfile;
use tokio::net::UdpSocket;

use super::ports::may_be_peer;
use crate::audio::Pcm;
use crate::timeline::Closing;
use crate::wire::sip::sdp::{FarMedia, MasterKey};
use crate::wire::sip::{MOST_RTP_BYTES, RtpSender, is_beside_rtp};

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
    own_cipher: Option<Context>,
    /// The bot's, and since when.
    far_cipher: Option<(Context, Instant)>,
    last_packet: Option<Instant>,
    /// The first and the latest of a run of packets that the bot's host refused.
    refusals: Option<(Instant, Instant)>,
}

impl Media {
    pub(super) fn new(socket: UdpSocket, key: Option<MasterKey>) -> Self {
        Self {
            socket,
            buffer: vec![0; MOST_RTP_BYTES + 1],
            sender: RtpSender::default(),
            far: None,
            peer: None,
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
        let moved_to = far.address.filter(|&address| Some(address) != self.peer);
        self.far = Some(far);
        let Some(address) = moved_to else { return Ok(()) };
        (self.peer, self.refusals) = (None, None);
        if !may_be_peer(address.ip(), host) || self.socket.connect(address).await.is_err() {
            let why = format!("its SDP names {address}, which is out of reach from here");
            return Err(MediaFault::Unheard(why));
        }
        self.peer = Some(address);
        Ok(())
    }

    pub(super) async fn send(&mut self, frame: &Pcm) -> Result<(), MediaFault> {
        let far = self.far.as_ref().filter(|far| far.hears && self.peer.is_some());
        for mut packet in self.sender.packets(far.map(|far| far.format), frame) {
            if let Some(cipher) = &mut self.own_cipher {
                packet = cipher.encrypt_rtp(&packet).expect("the packet is well formed").into();
            }
            if let Err(error) = self.socket.send(&packet).await {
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
                Ok((length, source)) if source == peer => break length,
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
        let Some((cipher, since)) = &mut self.far_cipher else { return Ok(Some(datagram.into())) };
        match cipher.decrypt_rtp(datagram) {
            Ok(packet) => Ok(Some(packet.into())),
            Err(_) if since.elapsed() < GRACE => Ok(None),
            Err(_) => Err(misbehaved("sent an SRTP packet that its key does not open".into())),
        }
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
