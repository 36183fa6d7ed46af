//! Reads a SIP message of the bot's, and writes the answer to one.
//!
//! An error says what the bot did wrong, to follow "the bot". None quotes the message, which may
//! repeat a secret header.

use percent_encoding::percent_decode_str;
use rsipstack::sip::{HasHeaders, Headers, SipMessage, Uri};

pub(crate) const MOST_BYTES: usize = 32 << 10;
const LONGEST_REASON: usize = 80;
const END_OF_HEAD: &[u8] = b"\r\n\r\n";

pub(super) struct Message {
    /// A response's code, and that with its reason.
    pub(super) status: Option<(u16, String)>,
    /// The request's, or that of the request which is answered.
    pub(super) method: String,
    pub(super) number: u32,
    headers: Headers,
    body: Vec<u8>,
}

pub(crate) fn oversized() -> String {
    format!("sent a SIP message of over {} KiB", MOST_BYTES >> 10)
}

/// How many bytes follow `head` on a connection.
pub(crate) fn body_length(head: &[u8]) -> Result<usize, String> {
    Ok(stated_length(read_head(head)?.headers())?.unwrap_or(0))
}

fn read_head(head: &[u8]) -> Result<SipMessage, String> {
    // A display name in another encoding is no reason to end a call.
    let head = String::from_utf8_lossy(head);
    SipMessage::try_from(head.trim_start()).map_err(|_| "sent a message that is not SIP".into())
}

fn stated_length(headers: &Headers) -> Result<Option<usize>, String> {
    let stated = headers.iter().find(|header| header.name().eq_ignore_ascii_case("Content-Length"));
    let wrong = |_| "sent a SIP message whose Content-Length is no number".into();
    stated.map(|header| header.value().trim().parse().map_err(wrong)).transpose()
}

impl Message {
    pub(super) fn read(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() > MOST_BYTES {
            return Err(oversized());
        }
        let bytes = bytes.trim_ascii_start();
        let end = bytes.windows(END_OF_HEAD.len()).position(|it| it == END_OF_HEAD);
        let (head, rest) = bytes.split_at(end.map_or(bytes.len(), |end| end + END_OF_HEAD.len()));
        let (status, headers) = match read_head(head)? {
            SipMessage::Request(request) => (None, request.headers),
            SipMessage::Response(response) => {
                let code = response.status_code.code();
                let reason = response.wire_reason.as_deref().unwrap_or(response.status_code.text());
                let reason = &reason[..reason.floor_char_boundary(LONGEST_REASON)];
                (Some((code, format!("{code} {reason}"))), response.headers)
            }
        };
        let body = rest.get(..stated_length(&headers)?.unwrap_or(rest.len()));
        let body = body.ok_or("sent a SIP message that is shorter than its Content-Length")?.into();
        let message = Self { status, method: String::new(), number: 0, headers, body };
        message.checked()
    }

    fn checked(self) -> Result<Self, String> {
        if self.status.as_ref().is_some_and(|(code, _)| !(100..700).contains(code)) {
            return Err("sent a SIP status outside 100 to 699".into());
        }
        let needed = ["Via", "From", "To", "Call-ID", "CSeq"];
        if let Some(name) = needed.into_iter().find(|name| self.get(name).is_empty()) {
            return Err(format!("sent a SIP message with no {name} header"));
        }
        let sequence = self.get("CSeq").split_once(char::is_whitespace);
        let (number, method) = sequence
            .and_then(|(number, method)| Some((number.parse().ok()?, method.trim().to_uppercase())))
            .ok_or("sent a SIP message whose CSeq is not a number and a method")?;
        Ok(Self { number, method, ..self })
    }

    pub(super) fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        let named = self.headers.iter().filter(move |it| it.name().eq_ignore_ascii_case(name));
        named.map(|header| header.value().trim())
    }

    /// Empty if there is no such header.
    pub(super) fn get<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().unwrap_or_default()
    }

    /// Each item of a header that is a list, on one line or several.
    pub(super) fn list(&self, name: &str) -> Vec<String> {
        let (mut is_quoted, mut is_in_uri) = (false, false);
        let parts_items = move |character| {
            is_quoted ^= character == '"';
            is_in_uri = !is_quoted && (character == '<' || (is_in_uri && character != '>'));
            character == ',' && !is_quoted && !is_in_uri
        };
        self.all(name).flat_map(|line| line.split(parts_items)).map(|it| it.trim().into()).collect()
    }

    pub(super) fn sdp(&self) -> Option<&[u8]> {
        let is_sdp = self.get("Content-Type").to_lowercase().starts_with("application/sdp");
        Some(&self.body[..]).filter(|body| is_sdp && !body.is_empty())
    }

    /// The answer to this request. `rest` is its further headers and its body.
    pub(super) fn response(&self, status: &str, rest: &str) -> String {
        let copied = ["Via", "Record-Route", "From", "To", "Call-ID", "CSeq"].into_iter();
        let lines =
            copied.flat_map(|name| self.all(name).map(move |it| format!("{name}: {it}\r\n")));
        format!("SIP/2.0 {status}\r\n{}{rest}", String::from_iter(lines))
    }
}

/// The end of a message with a body of this type.
pub(super) fn content(kind: &str, body: &str) -> String {
    format!("Content-Type: {kind}\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

pub(super) const NO_CONTENT: &str = "Content-Length: 0\r\n\r\n";

/// The URI in a header such as `Contact`, exactly as it was written.
pub(super) fn uri_in(value: &str) -> &str {
    let unnamed =
        value.strip_prefix('"').and_then(|it| it.split_once('"')).map_or(value, |it| it.1);
    match unnamed.split_once('<') {
        Some((_, rest)) => rest.split('>').next(),
        None => unnamed.split(';').next(),
    }
    .unwrap_or_default()
    .trim()
}

/// The host and parameters of `uri`. Its user is set aside first, since that may hold a `;` too.
pub(crate) fn after_the_user(uri: &str) -> Option<Uri> {
    let (_, rest) = uri.split('?').next()?.split_once(':')?;
    Uri::try_from(format!("sip:{}", rest.rsplit('@').next()?)).ok()
}

/// One of a header's own parameters, such as the `tag` of `To`; empty if there is none.
pub(super) fn parameter<'a>(value: &'a str, name: &str) -> &'a str {
    let parameters = value.rsplit('>').next().unwrap_or_default().split(';').skip(1);
    let mut pairs = parameters.filter_map(|pair| pair.split_once('='));
    pairs.find(|pair| pair.0.trim().eq_ignore_ascii_case(name)).map_or("", |pair| pair.1.trim())
}

/// A URI that the bot named, less any password or header in it.
pub(super) fn shown_target(value: &str) -> String {
    let uri = uri_in(value).split('?').next().unwrap_or_default();
    let shown = match uri.rsplit_once('@') {
        Some((user, host)) => {
            format!("{}@{host}", Vec::from_iter(user.split(':').take(2)).join(":"))
        }
        None => uri.into(),
    };
    percent_decode_str(&shown).decode_utf8_lossy().into_owned()
}
