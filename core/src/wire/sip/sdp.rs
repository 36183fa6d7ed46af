//! Offers and answers: where a call's audio goes, in which codec, and under which key.

use std::net::{IpAddr, SocketAddr};

use base64::prelude::{BASE64_STANDARD, Engine};
use sdp_types::{Attribute, Media, Session};

use super::codec::SipCodec;

const OFFERED_KEY_TYPE: u8 = 101;
const KEY_EVENTS: &str = "telephone-event/8000";
const SUITE: &str = "AES_CM_128_HMAC_SHA1_80";
/// By whether a side sends, and then by whether it hears.
const DIRECTIONS: [[&str; 2]; 2] = [["inactive", "recvonly"], ["sendonly", "sendrecv"]];

/// SRTP's master key of 16 bytes, and then its salt.
pub type MasterKey = [u8; 30];

/// What the bot did wrong, to follow "the bot". None quotes its SDP, which has a key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SdpError {
    #[error("sent SDP that cannot be read")]
    Unreadable,
    #[error("sent SDP with no audio")]
    NoAudio,
    #[error("sent SDP with no IP address for its audio")]
    NoAddress,
    #[error("sent SDP with none of the codecs that were offered")]
    NoCodec,
    #[error("sent SDP with no key for {SUITE}")]
    NoKey,
    #[error("asked for SRTP, which takes a sips: URL")]
    Encrypted,
    #[error("would send the audio of a sips: call unencrypted")]
    Unencrypted,
}

/// How the far end takes sound and keys.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Format {
    pub codec: SipCodec,
    /// The payload type of RFC 4733's events, if it takes them.
    pub key_type: Option<u8>,
}

/// What the far end's SDP says.
#[derive(Debug, Clone, PartialEq)]
pub struct FarMedia {
    /// `None` on hold in the old manner, with an address of zeros.
    pub address: Option<SocketAddr>,
    pub format: Format,
    pub sends: bool,
    pub hears: bool,
    /// Its key, and the number of the line that gave it.
    pub key: Option<(u32, MasterKey)>,
    /// The lines that decline its other streams, before the audio and after it.
    declined: [String; 2],
}

/// The caller's side of the offers and answers.
pub struct OwnMedia {
    address: SocketAddr,
    codecs: Vec<SipCodec>,
    pub key: Option<MasterKey>,
    session: u32,
    /// The version of the last description, and its streams.
    last: (u32, String),
}

impl OwnMedia {
    pub fn new(address: SocketAddr, codecs: &[SipCodec], is_secure: bool) -> Self {
        let (key, session) = (is_secure.then(rand::random), rand::random());
        Self { address, codecs: codecs.to_vec(), key, session, last: (0, String::new()) }
    }

    pub fn offer(&mut self) -> String {
        let audio = self.audio(&self.codecs, Some(OFFERED_KEY_TYPE), 1, "sendrecv");
        self.description(audio)
    }

    pub fn answer(&mut self, offer: &FarMedia) -> String {
        let direction = DIRECTIONS[usize::from(offer.hears)][usize::from(offer.sends)];
        let tag = offer.key.map_or(1, |(tag, _)| tag);
        let audio = self.audio(&[offer.format.codec], offer.format.key_type, tag, direction);
        self.description(offer.declined.join(&audio))
    }

    /// Reads the far end's offer or answer.
    pub fn read(&self, body: &[u8]) -> Result<FarMedia, SdpError> {
        let session = Session::parse(body).map_err(|_| SdpError::Unreadable)?;
        let is_audio = |media: &Media| media.media == "audio" && media.port != 0;
        let place = session.medias.iter().position(is_audio).ok_or(SdpError::NoAudio)?;
        let audio = &session.medias[place];
        let connection = audio.connections.first().or(session.connection.as_ref());
        let host: IpAddr = (connection.and_then(|it| it.connection_address.parse().ok()))
            .ok_or(SdpError::NoAddress)?;
        let (sends, hears) =
            direction(&audio.attributes).or(direction(&session.attributes)).unwrap_or((true, true));
        let decline =
            |other: &Media| format!("m={} 0 {} {}\r\n", other.media, other.proto, other.fmt);
        Ok(FarMedia {
            address: (!host.is_unspecified()).then_some(SocketAddr::new(host, audio.port)),
            format: self.format(audio)?,
            sends,
            hears: hears && !host.is_unspecified(),
            key: self.far_key(audio)?,
            declined: [&session.medias[..place], &session.medias[place + 1..]]
                .map(|others| others.iter().map(decline).collect()),
        })
    }

    fn format(&self, audio: &Media) -> Result<Format, SdpError> {
        let numbers = || audio.fmt.split_whitespace().filter_map(|it| it.parse::<u8>().ok());
        let mut codecs = numbers().filter_map(SipCodec::of_payload_type);
        let codec = codecs.find(|codec| self.codecs.contains(codec));
        let key_type = values(audio, "rtpmap").find_map(|map| {
            let (number, name) = map.split_once(' ')?;
            let is_events = name.trim().trim_end_matches("/1").eq_ignore_ascii_case(KEY_EVENTS);
            number.parse().ok().filter(|number| is_events && (96..128).contains(number))
        });
        Ok(Format { codec: codec.ok_or(SdpError::NoCodec)?, key_type })
    }

    fn far_key(&self, audio: &Media) -> Result<Option<(u32, MasterKey)>, SdpError> {
        let key = |line: &str| {
            let mut words = line.split_whitespace();
            let (tag, suite, key) = (words.next()?, words.next()?, words.next()?);
            let key = key.strip_prefix("inline:").filter(|_| suite == SUITE)?.split('|').next()?;
            Some((tag.parse().ok()?, BASE64_STANDARD.decode(key).ok()?.try_into().ok()?))
        };
        match (self.key, audio.proto.contains("SAVP")) {
            (None, false) => Ok(None),
            (None, true) => Err(SdpError::Encrypted),
            (Some(_), false) => Err(SdpError::Unencrypted),
            (Some(_), true) => {
                (values(audio, "crypto").find_map(key).map(Some)).ok_or(SdpError::NoKey)
            }
        }
    }

    fn audio(
        &self,
        codecs: &[SipCodec],
        key_type: Option<u8>,
        tag: u32,
        direction: &str,
    ) -> String {
        let named = |it: &SipCodec| (it.payload_type(), it.name().to_uppercase() + "/8000");
        let formats = codecs.iter().map(named).chain(key_type.map(|it| (it, KEY_EVENTS.into())));
        let profile = if self.key.is_some() { "RTP/SAVP" } else { "RTP/AVP" };
        let mut lines = vec![format!("m=audio {} {profile}", self.address.port())];
        for (number, name) in formats {
            lines[0] += &format!(" {number}");
            lines.push(format!("a=rtpmap:{number} {name}"));
        }
        lines.extend(key_type.map(|number| format!("a=fmtp:{number} 0-15")));
        let key = self.key.map(|key| BASE64_STANDARD.encode(key));
        lines.extend(key.map(|key| format!("a=crypto:{tag} {SUITE} inline:{key}")));
        format!("{}\r\na=ptime:20\r\na={direction}\r\n", lines.join("\r\n"))
    }

    /// The version rises only with a change, which is how a mere refresh is told.
    fn description(&mut self, streams: String) -> String {
        self.last = (self.last.0 + u32::from(streams != self.last.1), streams);
        let Self { address, session, last: (version, streams), .. } = self;
        let host = format!("IN IP{} {}", if address.is_ipv4() { 4 } else { 6 }, address.ip());
        format!("v=0\r\no=- {session} {version} {host}\r\ns=-\r\nc={host}\r\nt=0 0\r\n{streams}")
    }
}

fn values<'a>(media: &'a Media, name: &'a str) -> impl Iterator<Item = &'a str> {
    media
        .attributes
        .iter()
        .filter(move |it| it.attribute == name)
        .filter_map(|it| it.value.as_deref())
}

/// Whether a side sends and whether it hears, if it says.
fn direction(attributes: &[Attribute]) -> Option<(bool, bool)> {
    [(true, true), (true, false), (false, true), (false, false)].into_iter().find(
        |&(sends, hears)| {
            let name = DIRECTIONS[usize::from(sends)][usize::from(hears)];
            attributes.iter().any(|it| it.attribute == name)
        },
    )
}
