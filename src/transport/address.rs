//! Where a bot is, and the secrets that reach it and nothing else.

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio_tungstenite::tungstenite::http::header::AUTHORIZATION;
use tokio_tungstenite::tungstenite::http::{HeaderMap, HeaderName, HeaderValue};
use url::{Url, form_urlencoded};

use super::shown_url;

use crate::wire::Parameters;

/// A bot URL or a header that cannot be used. It never quotes a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AddressError(String);

/// A bot's URL, and the headers and parameters to send with it.
#[derive(Clone)]
pub(crate) struct Address {
    /// Without user and password.
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    pub(crate) parameters: Parameters,
}

impl Address {
    pub(crate) fn parse(text: &str) -> Result<Self, AddressError> {
        let refusal = |why: &dyn std::fmt::Display| {
            AddressError(format!("the bot's URL {why}; write it like ws://127.0.0.1:7860/ws"))
        };
        let mut url = Url::parse(text).map_err(|error| refusal(&format!("is no URL ({error})")))?;
        if !matches!(url.scheme(), "ws" | "wss") {
            return Err(refusal(&"must begin with ws:// or wss://"));
        }
        let credentials = (!url.username().is_empty() || url.password().is_some()).then(|| {
            let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            BASE64_STANDARD.encode(percent_decoded(&pair))
        });
        remove_credentials(&mut url);
        url.set_fragment(None);
        let mut address = Self { url, headers: HeaderMap::new(), parameters: Parameters::new() };
        if let Some(credentials) = credentials {
            address.add_header(AUTHORIZATION.as_str(), &format!("Basic {credentials}"))?;
        }
        Ok(address)
    }

    pub(crate) fn add_header(&mut self, name: &str, value: &str) -> Result<(), AddressError> {
        let name = HeaderName::try_from(name.trim()).map_err(|_| {
            AddressError("a header's name may hold only letters, digits and dashes".into())
        })?;
        let mut value = HeaderValue::try_from(value.trim()).map_err(|_| {
            AddressError(format!("the value of the header {name} holds a control character"))
        })?;
        value.set_sensitive(true);
        self.headers.append(name, value);
        Ok(())
    }

    pub(crate) fn shown(&self) -> String {
        shown_url(self.url.as_str())
    }
}

fn remove_credentials(url: &mut Url) {
    // These fail only for a URL without a host, which has no credentials either.
    let _ = url.set_username("");
    let _ = url.set_password(None);
}

fn percent_decoded(text: &str) -> String {
    let escaped = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(escaped.as_bytes()).map(|(decoded, _)| decoded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_become_a_header_and_are_never_shown() {
        let url = "wss://ann:p%40ss+1@bots.example/ws?token=s3cret&s3cret#s3cret";
        let address = Address::parse(url).unwrap();
        let expected = format!("Basic {}", BASE64_STANDARD.encode("ann:p@ss+1"));
        assert_eq!(address.headers[AUTHORIZATION], expected);
        assert_eq!(address.url.as_str(), "wss://bots.example/ws?token=s3cret&s3cret");
        assert!(!address.shown().contains("s3cret") && !shown_url(url).contains("ann"));
    }

    #[test]
    fn refusals_name_the_fix_and_quote_no_secret() {
        for url in ["http://ann:s3cret@host/ws", "ann:s3cret@host:7860", "ws://"] {
            let refusal = Address::parse(url).err().unwrap().to_string();
            assert!(refusal.contains("ws://127.0.0.1:7860/ws"), "{refusal}");
            assert!(!(refusal + &shown_url(url)).contains("s3cret"));
        }
        let mut address = Address::parse("ws://host/ws").unwrap();
        for (name, value) in [("Bearer s3cret", ""), ("Key", "s3cret\r\nOther: 1")] {
            assert!(!address.add_header(name, value).unwrap_err().to_string().contains("s3cret"));
        }
    }
}
