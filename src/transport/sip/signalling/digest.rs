//! Answers the challenges to one request. A proxy and the server behind it may each make one.

use rsipstack::dialog::authenticate::compute_digest;
use rsipstack::sip::Method;
use rsipstack::sip::headers::auth::{Algorithm, AuthQop};
use rsipstack::sip::typed::tokenizers::AuthTokenizer;

use super::message::Message;

/// Each challenge's header, and that of its answer.
const HEADERS: [(&str, &str); 2] =
    [("WWW-Authenticate", "Authorization"), ("Proxy-Authenticate", "Proxy-Authorization")];
const MOST_ROUNDS: u8 = 5;

pub(crate) struct Account {
    pub(crate) user: String,
    pub(crate) password: String,
}

#[derive(Debug, PartialEq)]
pub(super) enum Unmet {
    NoAccount,
    WrongPassword,
    UnknownScheme,
}

#[derive(Default)]
pub(super) struct Challenges {
    taken: Vec<Challenge>,
    rounds: u8,
}

struct Challenge {
    answer_header: &'static str,
    realm: String,
    nonce: String,
    opaque: Option<String>,
    algorithm: (Algorithm, &'static str),
    has_qop: bool,
    is_stale: bool,
    uses: u8,
}

impl Challenges {
    pub(super) fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }

    /// Takes up the challenge in a 401 or 407, unless there is no use in asking again.
    pub(super) fn take(
        &mut self,
        response: &Message,
        account: Option<&Account>,
    ) -> Result<(), Unmet> {
        account.ok_or(Unmet::NoAccount)?;
        let offered = HEADERS.iter().flat_map(|&(name, answer)| {
            response.all(name).filter_map(move |value| Challenge::read(value, answer))
        });
        // Most servers that offer several store only what MD5 needs.
        let new = offered
            .min_by_key(|it| it.algorithm.0 != Algorithm::Md5)
            .ok_or(Unmet::UnknownScheme)?;
        let is_same =
            |it: &Challenge| (it.answer_header, &it.realm) == (new.answer_header, &new.realm);
        self.rounds += 1;
        if self.rounds > MOST_ROUNDS || (self.taken.iter().any(is_same) && !new.is_stale) {
            return Err(Unmet::WrongPassword);
        }
        self.taken.retain(|it| !is_same(it));
        self.taken.push(new);
        Ok(())
    }

    /// The header lines that answer them all.
    pub(super) fn answers(&mut self, account: &Account, method: Method, uri: &str) -> String {
        self.taken.iter_mut().map(|challenge| challenge.answer(account, method, uri)).collect()
    }
}

impl Challenge {
    fn read(value: &str, answer_header: &'static str) -> Option<Self> {
        let read = AuthTokenizer::parse(value).ok()?;
        let get =
            |name| read.params.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1);
        let known = [(Algorithm::Md5, "MD5"), (Algorithm::Sha256, "SHA-256")];
        let named = get("algorithm").unwrap_or("MD5");
        let takes_auth = get("qop").is_none_or(|it| it.split(',').any(|it| it.trim() == "auth"));
        (takes_auth && read.scheme.eq_ignore_ascii_case("Digest")).then_some(Self {
            answer_header,
            realm: get("realm")?.into(),
            nonce: get("nonce")?.into(),
            opaque: get("opaque").map(Into::into),
            algorithm: known.into_iter().find(|it| it.1.eq_ignore_ascii_case(named))?,
            has_qop: get("qop").is_some(),
            is_stale: get("stale").is_some_and(|it| it.eq_ignore_ascii_case("true")),
            uses: 0,
        })
    }

    fn answer(
        &mut self,
        Account { user, password }: &Account,
        method: Method,
        uri: &str,
    ) -> String {
        self.uses += 1;
        let Self { answer_header, realm, nonce, algorithm: (algorithm, name), .. } = &*self;
        let cnonce = format!("{:016x}", rand::random::<u64>());
        let qop = self.has_qop.then_some(AuthQop::Auth { cnonce, nc: self.uses });
        let digest =
            compute_digest(user, password, realm, nonce, &method, uri, *algorithm, qop.as_ref());
        let user = user.replace('\\', r"\\").replace('"', r#"\""#);
        let mut line = format!(
            r#"{answer_header}: Digest username="{user}", realm="{realm}", nonce="{nonce}", uri="{uri}", response="{digest}", algorithm={name}"#
        );
        if let Some(AuthQop::Auth { cnonce, nc }) = qop {
            line += &format!(r#", qop=auth, nc={nc:08}, cnonce="{cnonce}""#);
        }
        line.extend(self.opaque.as_ref().map(|opaque| format!(r#", opaque="{opaque}""#)));
        line + "\r\n"
    }
}
