//! Does what Twilio does before a stream opens: it asks the voice webhook, and signs its requests.

use std::time::{Duration, Instant};

use axum::body::Bytes;
use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::header::{CONTENT_TYPE, LOCATION, USER_AGENT};
use hyper::{Method, Response, StatusCode};
use ring::hmac;
use url::{Host, Url, form_urlencoded};

use super::address::{Address, Headers, Target, take_credentials};
use super::dial_error::{DialError, within};
use super::{http, tcp};
use crate::outcome::FailureKind;
use crate::scenario::WireKind;
use crate::wire::twiml::{self, Instruction, Prelude};
use crate::wire::webhook::{self, SIGNATURE_HEADER};
use crate::wire::{CallIdentity, Parameters};

/// Twilio's own limit on a webhook's answer.
const LONGEST_ANSWER: Duration = Duration::from_secs(15);
const MOST_REDIRECTS: usize = 10;
const TWIML_TYPES: [&str; 3] = ["text/xml", "application/xml", "text/html"];
const DROPPED_QUERY: &str = "the stream's URL goes without its query, as Twilio sends it; a \
                             <Parameter> or --parameter reaches the bot";
const UNHEARD_VERBS: &str = "the TwiML's <Say> or <Play> is Twilio's to perform, and is neither \
                             heard nor timed here";

/// The way to a bot's stream.
pub(crate) struct Stream {
    pub(crate) address: Address,
    /// When the webhook took the first request, if there is one, less the pauses that it asked for.
    pub(crate) dialled: Option<Instant>,
    /// What the user should know of how this call differs from what they wrote.
    pub(crate) notes: Vec<&'static str>,
}

/// The stream that `address` is, or that its webhook names on a wire that has one.
pub(crate) async fn find_stream(
    wire: WireKind,
    address: &Address,
    call: &CallIdentity,
    patience: Duration,
) -> Result<Stream, DialError> {
    if wire != WireKind::Twilio {
        return Ok(Stream { address: address.clone(), dialled: None, notes: Vec::new() });
    }
    let Target::Url(given) = &address.target else { unreachable!("the address suits its wire") };
    let mut webhook =
        Webhook { address, given, call, patience, dialled: None, prelude: Prelude::default() };
    let (mut url, mut parameters) = match given.scheme() {
        "ws" | "wss" => (given.clone(), Parameters::new()),
        _ => webhook.follow().await?,
    };
    parameters.extend(address.parameters.clone());
    // Twilio drops it, so a bot that needs its query must not pass here.
    let mut notes = Vec::from_iter(url.query().and(Some(DROPPED_QUERY)));
    notes.extend(webhook.prelude.has_sound.then_some(UNHEARD_VERBS));
    url.set_query(None);
    let headers = webhook.headers_for(&mut url, &Parameters::new())?;
    let address = Address { target: Target::Url(url), headers, parameters, ..address.clone() };
    let dialled = webhook.dialled.map(|at| at - webhook.prelude.pauses);
    Ok(Stream { address, dialled, notes })
}

struct Webhook<'a> {
    address: &'a Address,
    given: &'a Url,
    call: &'a CallIdentity,
    patience: Duration,
    dialled: Option<Instant>,
    prelude: Prelude,
}

impl Webhook<'_> {
    async fn follow(&mut self) -> Result<(Url, Parameters), DialError> {
        let (mut url, mut is_get, mut is_answered) = (self.given.clone(), false, false);
        for _ in 0..=MOST_REDIRECTS {
            let answer = self.ask(url.clone(), is_get, is_answered).await?;
            let location = answer.headers().get(LOCATION).and_then(|it| it.to_str().ok());
            if let Some(location) = location.filter(|_| answer.status().is_redirection()) {
                url = self.allowed(url.join(location), ["https", "http"])?;
                is_get |= answer.status() == StatusCode::SEE_OTHER;
                continue;
            }
            match instruction(&answer, &mut self.prelude)? {
                Instruction::Stream { url, parameters } => {
                    return Ok((self.allowed(Url::parse(&url), ["wss", "ws"])?, parameters));
                }
                Instruction::Redirect { url: next, is_get: by_get } => {
                    url = self.allowed(url.join(&next), ["https", "http"])?;
                    (is_get, is_answered) = (by_get, true);
                }
                Instruction::Reject { is_busy: true } => {
                    let reason = "its TwiML rejects the call as busy";
                    return Err(DialError::new(reason).of_kind(FailureKind::Busy));
                }
                Instruction::Reject { is_busy: false } => {
                    let reason = "its TwiML rejects the call";
                    return Err(DialError::new(reason).of_kind(FailureKind::Declined));
                }
                Instruction::NoStream(why) => {
                    return Err(DialError::new(format!("its TwiML {why}")));
                }
            }
        }
        Err(DialError::misbehaved(format!("redirected the call over {MOST_REDIRECTS} times")))
    }

    /// An address that the bot chose is dialled only on the user's say-so.
    fn allowed(
        &self,
        url: Result<Url, url::ParseError>,
        [secure, plain]: [&str; 2],
    ) -> Result<Url, DialError> {
        // Twilio takes only wss://. A webhook with no TLS is a test's, and its stream needs none.
        let suits = |url: &Url| {
            url.scheme() == secure || (url.scheme() == plain && self.given.scheme() == "http")
        };
        let wrong =
            || DialError::misbehaved(format!("named an address that is no {secure}:// URL"));
        let url = url.ok().filter(suits).ok_or_else(wrong)?;
        let host = url.host_str().unwrap_or_default();
        let is_host = |named: &String| Host::parse(named).is_ok_and(|it| it.to_string() == host);
        if self.is_own_host(&url) || self.address.phone.stream_hosts.iter().any(is_host) {
            return Ok(url);
        }
        let host = &host[..host.floor_char_boundary(u8::MAX.into())];
        Err(DialError::new(format!("its answer leads to another host, {host}"))
            .with_hint("if that host is the bot's too, name it with --allow-stream-host"))
    }

    fn is_own_host(&self, url: &Url) -> bool {
        url.host() == self.given.host()
    }

    /// The user's headers go only to the host that the user named with them.
    fn headers_for(&self, url: &mut Url, form: &Parameters) -> Result<Headers, DialError> {
        let own = self.is_own_host(url).then(|| self.address.headers.clone());
        let mut headers = own.unwrap_or_default();
        let credentials = take_credentials(url);
        let token = self.address.phone.twilio_token.as_ref();
        let signature = token.map(|token| signature(token, url.as_str(), form));
        for (name, value) in [("Authorization", credentials), (SIGNATURE_HEADER, signature)] {
            if let Some(value) = value.filter(|_| !headers.has(name)) {
                headers.add(name, &value).map_err(DialError::ours)?;
            }
        }
        Ok(headers)
    }

    async fn ask(
        &mut self,
        mut url: Url,
        is_get: bool,
        is_answered: bool,
    ) -> Result<Response<Bytes>, DialError> {
        let mut form = webhook::form(self.call, is_answered);
        if is_get {
            url.query_pairs_mut().extend_pairs(std::mem::take(&mut form));
        }
        let headers = self.headers_for(&mut url, &form)?;
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(&form).finish();
        let request = http::request(if is_get { Method::GET } else { Method::POST }, &url)
            .header(USER_AGENT, webhook::USER_AGENT)
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded; charset=utf-8");
        let stream = tcp::open(&url, self.patience).await?;
        // A bot that is still starting is given longer, as on a WebSocket.
        let patience = LONGEST_ANSWER.max(2 * self.patience);
        self.dialled.get_or_insert_with(Instant::now);
        within(patience, http::exchange(stream, request, &headers, body, twiml::MOST_BYTES)).await
    }
}

fn instruction(answer: &Response<Bytes>, prelude: &mut Prelude) -> Result<Instruction, DialError> {
    let status = answer.status();
    let refusal = DialError::new(format!("its webhook answered HTTP {status}"));
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        return Err(refusal.of_kind(FailureKind::Unauthorized).with_hint(
            "a bot that checks signatures needs its own TWILIO_AUTH_TOKEN here, and the very URL \
             that it takes for its own",
        ));
    } else if !status.is_success() {
        return Err(refusal);
    }
    let kind = answer.headers().get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let kind = kind.and_then(|it| it.split(';').next()).unwrap_or_default().trim();
    if !TWIML_TYPES.iter().any(|it| it.eq_ignore_ascii_case(kind)) {
        return Err(DialError::misbehaved(
            "answered its webhook with a Content-Type that is not TwiML's, text/xml",
        ));
    }
    twiml::read(answer.body(), prelude).map_err(DialError::misbehaved)
}

fn signature(token: &str, url: &str, form: &Parameters) -> String {
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, token.as_bytes());
    BASE64_STANDARD.encode(hmac::sign(&key, webhook::signed_text(url, form).as_bytes()))
}
