//! The peer connection, with its sockets: one audio track and one data channel.

use std::future::poll_fn;
use std::net::{IpAddr, SocketAddr};
use std::task::Poll;
use std::time::Duration;

use rtc::data_channel::RTCDataChannelId;
use rtc::ice::mdns::MulticastDnsMode;
use rtc::media_stream::MediaStreamTrack;
use rtc::peer_connection::configuration::media_engine::{MIME_TYPE_OPUS, MediaEngine};
use rtc::peer_connection::configuration::setting_engine::{
    SctpMaxMessageSize, SettingEngineBuilder,
};
use rtc::peer_connection::event::{RTCDataChannelEvent, RTCPeerConnectionEvent};
use rtc::peer_connection::message::RTCMessage;
use rtc::peer_connection::sdp::RTCSessionDescription;
use rtc::peer_connection::state::RTCPeerConnectionState;
use rtc::peer_connection::transport::{CandidateConfig, CandidateHostConfig, RTCIceCandidate};
use rtc::peer_connection::{RTCPeerConnection, RTCPeerConnectionBuilder};
use rtc::rtp::{Header, Packet};
use rtc::rtp_transceiver::RTCRtpSenderId;
use rtc::rtp_transceiver::rtp_sender::{
    RTCRtpCodec, RTCRtpCodecParameters, RTCRtpCodingParameters, RTCRtpEncodingParameters,
    RtpCodecKind,
};
use rtc::sansio::Protocol;
use rtc::shared::error::Error;
use rtc::shared::marshal::Marshal;
use rtc::shared::{TaggedBytesMut, TransportContext, TransportProtocol};
use tokio::io::ReadBuf;
use tokio::net::UdpSocket;
use tokio::time::{Instant, sleep_until};

use crate::audio::SampleRate;
use crate::timeline::Closing;
use crate::transport::dial_error::DialError;
use crate::transport::mic::FRAME;
use crate::transport::udp::address_towards;
use crate::wire::Frame;

const OPUS_TYPE: u8 = 111;
const MOST_DATAGRAM_BYTES: usize = 4_096;
const CHECK_EVERY: Duration = Duration::from_secs(1);
/// The call has its own, shorter limit, which a pause of this process does not trip.
const ICE_PATIENCE: Duration = Duration::from_secs(3_600);

pub(super) enum News {
    Opened,
    Frame(Frame),
    Closed(Closing),
}

pub(super) struct Peer {
    connection: RTCPeerConnection,
    /// One for each local address that reaches the bot.
    sockets: Vec<(SocketAddr, UdpSocket)>,
    buffer: Vec<u8>,
    channel: RTCDataChannelId,
    sender: RTCRtpSenderId,
    /// That of the microphone's next packet.
    header: Header,
    /// When a datagram last came.
    pub(super) heard_at: Instant,
}

impl Peer {
    /// A peer at `local`, and its offer.
    pub(super) async fn offer(local: IpAddr) -> Result<(Self, String), DialError> {
        let mut peer = Self::new().map_err(DialError::ours)?;
        peer.bind(local).await?;
        let offer = peer.connection.create_offer(None).map_err(DialError::ours)?;
        peer.connection.set_local_description(now(), offer.clone()).map_err(DialError::ours)?;
        let offer = peer.connection.local_description().unwrap_or(offer);
        Ok((peer, offer.sdp))
    }

    fn new() -> Result<Self, Error> {
        let codec = RTCRtpCodec {
            mime_type: MIME_TYPE_OPUS.into(),
            clock_rate: SampleRate::FULLBAND.hertz(),
            channels: 2,
            ..RTCRtpCodec::default()
        };
        let mut media = MediaEngine::default();
        let offered = RTCRtpCodecParameters { rtp_codec: codec.clone(), payload_type: OPUS_TYPE };
        media.register_codec(offered, RtpCodecKind::Audio)?;
        let settings = SettingEngineBuilder::new()
            .with_multicast_dns_mode(MulticastDnsMode::Disabled)
            .with_include_loopback_candidate(true)
            .with_ice_timeouts(Some(ICE_PATIENCE), Some(ICE_PATIENCE), Some(CHECK_EVERY))
            .with_ice_connection_attempts(Some(5 * FRAME), Some(u16::MAX))
            .with_sctp_max_message_size(SctpMaxMessageSize::Unbounded);
        let builder = RTCPeerConnectionBuilder::new().with_media_engine(media);
        let mut connection = builder.with_setting_engine(settings.build()).build(now())?;

        let (ssrc, timestamp) = rand::random();
        let header =
            Header { version: 2, payload_type: OPUS_TYPE, ssrc, timestamp, ..Header::default() };
        let encoding = RTCRtpEncodingParameters {
            rtp_coding_parameters: RTCRtpCodingParameters {
                ssrc: Some(ssrc),
                ..Default::default()
            },
            codec,
            ..Default::default()
        };
        let [stream, track, label] = ["caller", "microphone", "microphone"].map(String::from);
        let track =
            MediaStreamTrack::new(stream, track, label, RtpCodecKind::Audio, vec![encoding]);
        Ok(Self {
            sender: connection.add_track(track)?,
            channel: connection.create_data_channel("chat", None)?.id(),
            connection,
            sockets: Vec::new(),
            buffer: vec![0; MOST_DATAGRAM_BYTES],
            header,
            heard_at: Instant::now(),
        })
    }

    async fn bind(&mut self, address: IpAddr) -> Result<(), DialError> {
        if self.sockets.iter().any(|(bound, _)| bound.ip() == address) {
            return Ok(());
        }
        let socket = UdpSocket::bind((address, 0)).await.map_err(DialError::ours)?;
        let local = socket.local_addr().map_err(DialError::ours)?;
        self.sockets.push((local, socket));
        let base_config = CandidateConfig {
            network: "udp".into(),
            address: address.to_string(),
            port: local.port(),
            component: 1,
            ..CandidateConfig::default()
        };
        let candidate =
            CandidateHostConfig { base_config, ..Default::default() }.new_candidate_host();
        let candidate = candidate.and_then(|it| RTCIceCandidate::from(&it).to_json());
        candidate.and_then(|it| self.connection.add_local_candidate(it)).map_err(DialError::ours)
    }

    /// `addresses` are the bot's. It learns of any further socket from that socket's own checks.
    pub(super) async fn take_answer(
        &mut self,
        sdp: String,
        addresses: &[SocketAddr],
    ) -> Result<(), DialError> {
        for &address in addresses {
            if let Ok(local) = address_towards(address).await {
                self.bind(local).await?;
            }
        }
        let answer = RTCSessionDescription::answer(sdp);
        let taken = answer.and_then(|it| self.connection.set_remote_description(now(), it));
        // Its error may quote the answer, at any length.
        taken.map_err(|_| DialError::misbehaved("answered with SDP that opens no call in Opus"))
    }

    /// Runs until the data channel is open. Sound before that is no part of the call.
    pub(super) async fn open(&mut self) -> Result<(), DialError> {
        loop {
            match self.change() {
                Some(News::Closed(closing)) => return Err(DialError::new(closing)),
                Some(_) => return Ok(()),
                None => {}
            }
            self.flush().await;
            self.wait().await;
        }
    }

    /// Takes in one datagram, or lets one timer run out. Safe to cancel.
    pub(super) async fn wait(&mut self) {
        let due = self.connection.poll_timeout().unwrap_or_else(|| now() + CHECK_EVERY);
        let mut read = ReadBuf::new(&mut self.buffer);
        let received = poll_fn(|context| {
            let ready = self.sockets.iter().find_map(|(local, socket)| {
                match socket.poll_recv_from(context, &mut read) {
                    Poll::Ready(source) => Some((*local, source)),
                    Poll::Pending => None,
                }
            });
            ready.map_or(Poll::Pending, Poll::Ready)
        });
        let received = tokio::select! {
            biased;
            received = received => Some(received),
            () = sleep_until(due.into()) => None,
        };
        // What the connection refuses is a stranger's or damaged, and is lost as on any network.
        if let Some((local_addr, Ok(peer_addr))) = received {
            self.heard_at = Instant::now();
            let transport_protocol = TransportProtocol::UDP;
            let transport =
                TransportContext { local_addr, peer_addr, transport_protocol, ecn: None };
            let message = read.filled().into();
            let _ = self.connection.handle_read(TaggedBytesMut { now: now(), transport, message });
        }
        if due <= now() {
            let _ = self.connection.handle_timeout(now());
        }
    }

    /// Sends what waits to be sent. A datagram that cannot be is one that was lost.
    pub(super) async fn flush(&mut self) {
        while let Some(TaggedBytesMut { transport, message, .. }) = self.connection.poll_write() {
            if let Some((_, socket)) = self.sockets.iter().find(|it| it.0 == transport.local_addr) {
                let _ = socket.send_to(&message, transport.peer_addr).await;
            }
        }
    }

    /// The next thing that has come. Messages go before the end that they came with.
    pub(super) fn news(&mut self) -> Option<News> {
        let misbehaved = |how: &str| News::Closed(Closing::Misbehaved(how.into()));
        while let Some(tagged) = self.connection.poll_read() {
            match tagged.message {
                RTCMessage::RtpPacket(_, packet) => {
                    let Ok(bytes) = packet.marshal() else { continue };
                    return Some(News::Frame(Frame::Binary(bytes.into())));
                }
                RTCMessage::DataChannelMessage(_, message) => {
                    return Some(match String::from_utf8(message.data.into()) {
                        Ok(text) => News::Frame(Frame::Text(text)),
                        Err(_) => misbehaved("sent a message that is not text"),
                    });
                }
                _ => {}
            }
        }
        self.change()
    }

    fn change(&mut self) -> Option<News> {
        use RTCPeerConnectionEvent::{OnConnectionStateChangeEvent, OnDataChannel};
        std::iter::from_fn(|| self.connection.poll_event()).find_map(|event| match event {
            OnDataChannel(RTCDataChannelEvent::OnOpen(id)) if id == self.channel => {
                Some(News::Opened)
            }
            OnDataChannel(RTCDataChannelEvent::OnClose(id)) if id == self.channel => {
                Some(News::Closed(Closing::HungUp))
            }
            OnConnectionStateChangeEvent(RTCPeerConnectionState::Closed) => {
                Some(News::Closed(Closing::HungUp))
            }
            OnConnectionStateChangeEvent(RTCPeerConnectionState::Failed) => {
                Some(News::Closed(Closing::Crashed("its peer connection failed".into())))
            }
            _ => None,
        })
    }

    /// A connection that takes no more has said so among its news.
    pub(super) fn send_text(&mut self, text: String) {
        let _ = self.connection.data_channel(self.channel).map(|mut it| it.send_text(now(), text));
    }

    /// `opus` is one frame of the microphone's.
    pub(super) fn send_audio(&mut self, opus: Vec<u8>) {
        let packet = Packet { header: self.header.clone(), payload: opus.into() };
        let Header { sequence_number, timestamp, .. } = &mut self.header;
        *sequence_number = sequence_number.wrapping_add(1);
        *timestamp = timestamp.wrapping_add(SampleRate::FULLBAND.samples_in(FRAME) as u32);
        let _ = self.connection.rtp_sender(self.sender).map(|mut it| it.write_rtp(now(), packet));
    }

    /// The bot is slow to notice a caller who only vanishes.
    pub(super) async fn close(&mut self) {
        let _ = self.connection.close();
        self.flush().await;
    }
}

fn now() -> std::time::Instant {
    std::time::Instant::now()
}
