//! The caller's requests: what they say, where they go, and when they are repeated.

use std::net::SocketAddr;
use std::time::Duration;

use rsipstack::sip::{HostWithPort, Method};

use super::digest::{Account, Challenges};
use super::message::{Message, after_the_user, uri_in};

/// RFC 3261's first and longest waits between copies, and the time after which it gives up.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_WAIT: Duration = Duration::from_secs(4);
const GIVE_UP: Duration = Duration::from_secs(32);

/// How the caller presents itself. Each text is a header's value, or the start of one.
pub(crate) struct Caller {
    /// The URI that is dialled.
    pub(crate) callee: String,
    pub(crate) from: String,
    pub(crate) contact: String,
    pub(crate) via: String,
    /// The user's own, for the INVITE.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) account: Option<Account>,
    /// Whether the transport is UDP, so that messages must be repeated.
    pub(crate) loses_messages: bool,
    /// Whether a connection or NAT on the way could close while the call is quiet.
    pub(crate) keeps_alive: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Hop {
    /// Where the call was placed.
    First,
    Named(HostWithPort),
    /// Where a request came from.
    Source(SocketAddr),
}

impl Hop {
    pub(crate) fn is_named(&self) -> bool {
        matches!(self, Self::Named(_))
    }
}

/// Whom a request is for, and by which way.
#[derive(Clone)]
pub(super) struct Peer {
    /// The `To` header.
    pub(super) name: String,
    pub(super) target: String,
    routes: Vec<String>,
    /// Whether the way is the one that the bot gave, and not the one that was dialled.
    is_its_own: bool,
}

impl Peer {
    pub(super) fn dialled(callee: &str) -> Self {
        Self {
            name: format!("<{callee}>"),
            target: callee.into(),
            routes: Vec::new(),
            is_its_own: false,
        }
    }

    /// The one who sent `answer` to a call that was dialled as `self`.
    pub(super) fn answering(&self, answer: &Message) -> Self {
        let routes = answer.list("Record-Route").into_iter().rev().collect();
        let mut peer = Self { name: answer.get("To").into(), routes, ..self.clone() };
        peer.follow_contact(answer);
        peer
    }

    pub(super) fn follow_contact(&mut self, message: &Message) {
        let target = uri_in(message.get("Contact"));
        if !target.is_empty() && !target.contains(char::is_whitespace) {
            (self.target, self.is_its_own) = (target.into(), true);
        }
    }

    pub(super) fn hop(&self) -> Hop {
        let next = self.routes.first().map(|route| uri_in(route));
        let next = next.or(self.is_its_own.then_some(&self.target));
        next.and_then(after_the_user).map_or(Hop::First, |it| Hop::Named(it.host_with_port))
    }
}

/// One try at a request.
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) peer: Peer,
    pub(super) number: u32,
    pub(super) branch: u64,
    pub(super) challenges: Challenges,
    /// The lines that answer those.
    pub(super) credentials: String,
    /// Its own further headers, and its body.
    pub(super) rest: String,
}

impl Request {
    /// One with a branch of its own.
    pub(super) fn new(method: Method, peer: Peer, number: u32, rest: &str) -> Self {
        let (challenges, credentials) = Default::default();
        Self {
            method,
            peer,
            number,
            branch: rand::random(),
            challenges,
            credentials,
            rest: rest.into(),
        }
    }

    pub(super) fn text(&self, caller: &Caller, call_id: &str, tag: &str) -> String {
        let Self { method, peer, number, branch, credentials, rest, .. } = self;
        let Caller { from, via, .. } = caller;
        let routes = String::from_iter(peer.routes.iter().map(|it| format!("Route: {it}\r\n")));
        format!(
            "{method} {} SIP/2.0\r\nVia: {via};branch=z9hG4bK{branch:016x};rport\r\nMax-Forwards: 70\r\n\
             {routes}From: {from};tag={tag}\r\nTo: {}\r\nCall-ID: {call_id}\r\n\
             CSeq: {number} {method}\r\n{credentials}{rest}",
            peer.target, peer.name
        )
    }
}

/// A message that goes again and again until it is answered.
pub(super) struct Repeat {
    /// The number and method in its `CSeq`, and whether it is the caller's request.
    pub(super) key: (u32, Method, bool),
    pub(super) hop: Hop,
    pub(super) text: String,
    pub(super) due: Duration,
    wait: Duration,
    until: Duration,
}

impl Repeat {
    pub(super) fn new(now: Duration, key: (u32, Method, bool), hop: Hop, text: String) -> Self {
        // The wait for an INVITE's first answer is the user's to bound.
        let until = if key.1 == Method::Invite && key.2 { Duration::MAX } else { now + GIVE_UP };
        Self { key, hop, text, due: now + FIRST_WAIT, wait: FIRST_WAIT, until }
    }

    /// Sets the time of the next copy, and tells whether there is to be one.
    pub(super) fn put_off(&mut self, now: Duration) -> bool {
        self.wait = LONGEST_WAIT.min(2 * self.wait);
        self.due = now + self.wait;
        self.due < self.until
    }

    pub(super) fn begin_again(&mut self, at: Duration) {
        (self.due, self.wait) = (at, FIRST_WAIT / 2);
    }
}
