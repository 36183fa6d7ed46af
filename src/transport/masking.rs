//! A bot's URL in a form that is fit for any output.
//!
//! A token can stand anywhere after the host, and can look like a word. So only common words are
//! shown. Any other part becomes `*` and a short digest, which tells two bots apart.

use url::Url;

use super::sip::SipUri;
use crate::models::sha256_hex;
use crate::scenario::WireKind;

const DIGEST_DIGITS: usize = 4;
/// What paths and the names in a query are commonly made of.
const COMMON_WORDS: &str = "agent agents api app assistant audio bot bots call calls chat client \
    connect conversation default demo dev eval id inbound incoming lang language live media mode \
    model name offer outbound phone pipecat prod production realtime room rtvi server session \
    socket staging start stream streams telephony test twilio user version voice webhook webrtc \
    websocket ws wss x";
/// Words that mark a query's value as a credential. Such a value gets no digest, so that a bot
/// keeps its name when its token changes.
const CREDENTIAL_WORDS: &str =
    "access apikey auth authorization expires jwt key password secret sig signature token";

/// `text` without user, password and fragment, and with all that may be a secret masked. Masking
/// the result again changes nothing.
pub(crate) fn shown_url(text: &str) -> String {
    if WireKind::default().implied_by(text) == WireKind::Sip {
        return SipUri::parse(text).map_or("(not a URL)".into(), |uri| shown_sip_uri(&uri.text));
    }
    let Some(mut url) = Url::parse(text).ok().filter(Url::has_host) else {
        return "(not a URL)".into();
    };
    // These fail only for a URL that can have no credentials.
    let _ = url.set_username("");
    let _ = url.set_password(None);
    url.set_fragment(None);
    let path = Vec::from_iter(url.path().split('/').map(shown_name)).join("/");
    let query = url.query().map(|query| Vec::from_iter(query.split('&').map(shown_pair)).join("&"));
    url.set_path(&path);
    url.set_query(query.as_deref());
    url.into()
}

/// The number that is dialled is no secret, and says best which bot it is.
fn shown_sip_uri(text: &str) -> String {
    let mut parts = text.split(';');
    let address = parts.next().unwrap_or_default().to_owned();
    let is_plain =
        |pair: &str| pair.to_lowercase().starts_with("transport=") || pair == "user=phone";
    let shown = parts.map(|pair| if is_plain(pair) { pair.into() } else { shown_pair(pair) });
    shown.fold(address, |text, pair| format!("{text};{pair}"))
}

fn shown_pair(pair: &str) -> String {
    match pair.split_once('=') {
        Some((name, _)) if words(name).any(|word| is_among(CREDENTIAL_WORDS, word)) => {
            format!("{}=*", shown_name(name))
        }
        Some((name, value)) => format!("{}={}", shown_name(name), masked(value)),
        None => masked(pair),
    }
}

fn shown_name(name: &str) -> String {
    let is_version = |word: &str| word.strip_prefix('v').is_some_and(|n| n.parse::<u8>().is_ok());
    let is_common =
        |word| is_among(COMMON_WORDS, word) || is_among(CREDENTIAL_WORDS, word) || is_version(word);
    if words(name).all(is_common) { name.into() } else { masked(name) }
}

fn masked(part: &str) -> String {
    let is_digest = |rest: &str| {
        [0, DIGEST_DIGITS].contains(&rest.len()) && rest.bytes().all(|it| it.is_ascii_hexdigit())
    };
    if part.is_empty() || part.strip_prefix('*').is_some_and(is_digest) {
        return part.into();
    }
    format!("*{}", &sha256_hex(part.as_bytes())[..DIGEST_DIGITS])
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['-', '_', '.'])
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_address_is_shown_whole() {
        for url in [
            "ws://127.0.0.1:7860/ws",
            "ws://[::1]:7860/",
            "wss://bots.example/api/v2/ws-client/",
            "wss://bots.example/twilio/media_stream",
            "sip:+12025550123@pbx.example:5080;transport=tcp",
        ] {
            assert_eq!(shown_url(url), url);
        }
    }

    #[test]
    fn a_token_is_hidden_wherever_it_stands() {
        for token in ["k9Xq2LmP", "swordfish", "80417733"] {
            for place in [
                "ann:T@host/ws",
                "T@host/ws",
                "host/T",
                "host/T/ws",
                "host/ws/bot-T",
                "host/ws;key=T",
                "host/ws?T",
                "host/ws?T=",
                "host/ws?T==",
                "host/ws?T=1",
                "host/ws?token=T",
                "host/ws?a=1&b=T",
                "host/ws?key-T=1",
                "host/ws#T",
            ] {
                let shown = shown_url(&format!("wss://{}", place.replace('T', token)));
                assert!(shown.starts_with("wss://host/") && !shown.contains(token), "{shown}");
                assert_eq!(shown_url(&shown), shown);
            }
        }
    }

    #[test]
    fn two_bots_keep_two_names_and_a_new_token_changes_none() {
        let shown = |rest| shown_url(&format!("wss://host/{rest}"));
        assert_ne!(shown("bots/sales"), shown("bots/billing"));
        assert_ne!(shown("ws?agent=sales"), shown("ws?agent=billing"));
        assert_eq!([shown("ws?api_key=a"), shown("ws?api_key=b")], ["wss://host/ws?api_key=*"; 2]);
    }
}
