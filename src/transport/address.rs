//! Where a bot is, and the secrets that reach it and nothing else.

use std::net::IpAddr;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use tokio_tungstenite::tungstenite::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::masking::shown_url;
use super::phone_options::PhoneOptions;
use super::sip::{self, SipUri};
use crate::scenario::WireKind;
use crate::wire::{self, Parameters, WireOptions};

/// A bot URL or a header that cannot be used. It never quotes a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AddressError(String);

/// A bot's URL, and all that goes with it.
#[derive(Clone)]
pub(crate) struct Address {
    pub(crate) target: Target,
    pub(crate) headers: Headers,
    pub(crate) parameters: Parameters,
    pub(crate) phone: PhoneOptions,
}

#[derive(Clone)]
pub(crate) enum Target {
    /// Without user and password.
    Url(Url),
    Sip(SipUri),
}

/// Each name is as the user spelt it, since some SIP bots tell the cases apart.
#[derive(Clone, Default)]
pub(crate) struct Headers(Vec<(String, HeaderValue)>);

impl Headers {
    pub(crate) fn add(&mut self, name: &str, value: &str) -> Result<(), AddressError> {
        let name = name.trim();
        HeaderName::try_from(name).map_err(|_| {
            AddressError("a header's name may hold only letters, digits and dashes".into())
        })?;
        let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
            AddressError(format!("the value of the header {name} holds a control character"))
        })?;
        value.set_sensitive(true);
        self.0.push((name.into(), value));
        Ok(())
    }

    pub(super) fn replace(&mut self, name: &str, value: &str) -> Result<(), AddressError> {
        self.0.retain(|header| !header.0.eq_ignore_ascii_case(name));
        self.add(name, value)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|header| header.0.eq_ignore_ascii_case(name))
    }

    pub(super) fn for_http(&self) -> HeaderMap {
        let named =
            |(name, value): &(String, HeaderValue)| Some((name.parse().ok()?, value.clone()));
        self.0.iter().filter_map(named).collect::<Vec<(HeaderName, _)>>().into_iter().collect()
    }

    pub(super) fn as_text(&self) -> Vec<(String, String)> {
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        self.0.iter().map(|(name, value)| (name.clone(), text(value))).collect()
    }
}

impl Address {
    pub(crate) fn parse(text: &str) -> Result<Self, AddressError> {
        let mut headers = Headers::default();
        let target = if WireKind::default().implied_by(text) == WireKind::Sip {
            Target::Sip(SipUri::parse(text).map_err(|why| refusal(WireKind::Sip, why))?)
        } else {
            let wrong = |why: &str| refusal(WireKind::default(), why);
            let mut url = Url::parse(text).map_err(|why| wrong(&format!("is no URL ({why})")))?;
            if wire_of_scheme(url.scheme()).is_none() {
                return Err(wrong("must begin with ws:// or wss://, or with sip: for a SIP bot"));
            }
            if url.port_or_known_default().is_none() {
                return Err(refusal(WireKind::AudioSocket, "has no port"));
            }
            if let Some(credentials) = take_credentials(&mut url) {
                headers.add("Authorization", &credentials)?;
            }
            Target::Url(url)
        };
        Ok(Self { target, headers, parameters: Parameters::new(), phone: PhoneOptions::default() })
    }

    /// Refuses what cannot be dialled on `wire`.
    pub(crate) fn check(&self, wire: WireKind) -> Result<(), AddressError> {
        let scheme = match &self.target {
            Target::Url(url) => url.scheme(),
            Target::Sip(_) => "sip",
        };
        if !wire.capabilities().schemes.contains(&scheme) {
            let other = self.likely_wire(wire).or(wire_of_scheme(scheme)).unwrap_or_default();
            let why = format!("is for --wire {other}, and not for the {wire} wire");
            return Err(refusal(wire, &why));
        }
        if let Target::Sip(_) = self.target {
            sip::check_settings(&self.headers.as_text(), &self.phone).map_err(AddressError)?;
        }
        wire::open(wire, WireOptions::default(), &self.parameters).map(drop).map_err(AddressError)
    }

    /// The wire that this is the usual address of, unless it is usual for `named` too.
    pub(crate) fn likely_wire(&self, named: WireKind) -> Option<WireKind> {
        if let Target::Url(url) = &self.target { wire::likely_at(url, named) } else { None }
    }

    pub(crate) fn is_loopback(&self) -> bool {
        let Target::Url(url) = &self.target else { return false };
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    pub(crate) fn url_mut(&mut self) -> Option<&mut Url> {
        if let Target::Url(url) = &mut self.target { Some(url) } else { None }
    }

    pub(crate) fn shown(&self) -> String {
        shown_url(match &self.target {
            Target::Url(url) => url.as_str(),
            Target::Sip(uri) => &uri.text,
        })
    }
}

fn wire_of_scheme(scheme: &str) -> Option<WireKind> {
    WireKind::ALL.iter().copied().find(|wire| wire.capabilities().schemes.contains(&scheme))
}

fn refusal(wire: WireKind, why: &str) -> AddressError {
    let port = if wire == WireKind::Sip { "5060" } else { "7860" };
    let example = wire.capabilities().local_url.replace("localhost", "127.0.0.1");
    AddressError(format!("the bot's URL {why}; write it like {}", example.replace("{port}", port)))
}

/// Leaves in `url` only what a request names. Its user and password become an `Authorization`.
pub(super) fn take_credentials(url: &mut Url) -> Option<String> {
    let credentials = (!url.username().is_empty() || url.password().is_some()).then(|| {
        let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        format!("Basic {}", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&pair))))
    });
    // These fail only for a URL without a host, which has no credentials either.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.set_fragment(None);
    credentials
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_become_a_header_and_are_never_shown() {
        let url = "wss://ann:p%40ss+1@bots.example/ws?token=s3cret&s3cret#s3cret";
        let mut address = Address::parse(url).unwrap();
        let expected = format!("Basic {}", BASE64_STANDARD.encode("ann:p@ss+1"));
        assert_eq!(address.headers.for_http()["authorization"], expected);
        assert_eq!(
            address.url_mut().unwrap().as_str(),
            "wss://bots.example/ws?token=s3cret&s3cret"
        );
        assert!(!address.shown().contains("s3cret") && !shown_url(url).contains("ann"));
    }

    #[test]
    fn refusals_name_the_fix_and_quote_no_secret() {
        for (url, fix) in [
            ("http://ann:s3cret@host/ws", "--wire twilio"),
            ("ann:s3cret@host:7860", "ws://127.0.0.1:7860/ws"),
            ("ws://", "ws://127.0.0.1:7860/ws"),
            ("tcp://host", "tcp://127.0.0.1:7860"),
            ("sip:ann:s3cret@host", "VOXCHECK_SIP_PASSWORD"),
            ("sip:bot@host?X-Key=s3cret", "--header"),
            ("sip:bot@host:s3cret", "sip:bot@127.0.0.1:5060"),
            ("sip:bot@host;transport=s3cret", "udp, tcp or tls"),
        ] {
            let checked = Address::parse(url).and_then(|it| it.check(WireKind::Eval));
            let refusal = checked.unwrap_err().to_string();
            assert!(refusal.contains(fix), "{refusal}");
            assert!(!(refusal + &shown_url(url)).contains("s3cret"), "{url}");
        }
        for (name, value) in [("Bearer s3cret", ""), ("Key", "s3cret\r\nOther: 1")] {
            let refusal = Headers::default().add(name, value).unwrap_err();
            assert!(!refusal.to_string().contains("s3cret"));
        }
    }
}
