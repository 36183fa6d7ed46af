//! The course of a call: the INVITE and its answers, the bot's requests, and the hang-up.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::time::Duration;

use rsipstack::sip::Method;

use super::message::{Message, NO_CONTENT, content, parameter, shown_target};
use super::refusal::{ended_by, refused, unauthorized};
use super::request::{Caller, Hop, Peer, Repeat, Request};
use crate::timeline::Closing;
use crate::wire::sip::sdp::{FarMedia, OwnMedia, SdpError};

/// Time for four copies of a BYE.
pub(crate) const LONGEST_FAREWELL: Duration = Duration::from_secs(4);
/// Keeps NAT and a proxy's connection open.
const KEEP_ALIVE: Duration = Duration::from_secs(20);
/// How many requests, and answers to repeat, are kept in mind.
const MOST_REMEMBERED: usize = 32;
const ALLOW: &str = "Allow: INVITE, ACK, CANCEL, BYE, OPTIONS, UPDATE, REFER, NOTIFY, INFO\r\n";
const SDP: &str = "application/sdp";

#[derive(Debug, PartialEq)]
pub(crate) enum Action {
    Send(Hop, String),
    Media(Box<FarMedia>),
    Answered { rang: Duration },
    Transfer(String),
    Close(Closing),
}

pub(crate) struct Dialog {
    pub(crate) actions: VecDeque<Action>,
    /// How the call had broken, if only the caller's BYE showed that.
    pub(crate) fault_at_hang_up: Option<Closing>,
    caller: Caller,
    media: OwnMedia,
    call_id: String,
    tag: String,
    /// The number of the caller's latest request.
    number: u32,
    dialled: Duration,
    has_heard: bool,
    /// Whether the open INVITE has had a provisional answer, before which it cannot be cancelled.
    is_ringing: bool,
    has_media: bool,
    /// Who answered.
    peer: Option<Peer>,
    /// When the caller stops waiting for the end, once it has hung up.
    leaving_until: Option<Duration>,
    is_over: bool,
    /// The requests that have had no final answer.
    open: VecDeque<Request>,
    repeats: VecDeque<Repeat>,
    /// What was sent in reply to each recent message, for when that comes again.
    replies: VecDeque<(String, Hop, String)>,
    keep_alive: Duration,
}

impl Dialog {
    /// Dials, at time zero.
    pub(crate) fn new(caller: Caller, mut media: OwnMedia) -> Self {
        let mut rest = format!("Contact: {}\r\n{ALLOW}", caller.contact);
        if !caller.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("User-Agent")) {
            rest += concat!("User-Agent: voxcheck/", env!("CARGO_PKG_VERSION"), "\r\n");
        }
        rest.extend(caller.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        rest += &content(SDP, &media.offer());
        let callee = Peer::dialled(&caller.callee);
        let mut dialog = Self {
            actions: VecDeque::new(),
            fault_at_hang_up: None,
            caller,
            media,
            call_id: format!("{:032x}", rand::random::<u128>()),
            tag: format!("{:016x}", rand::random::<u64>()),
            number: 0,
            dialled: Duration::ZERO,
            has_heard: false,
            is_ringing: false,
            has_media: false,
            peer: None,
            leaving_until: None,
            is_over: false,
            open: VecDeque::new(),
            repeats: VecDeque::new(),
            replies: VecDeque::new(),
            keep_alive: KEEP_ALIVE,
        };
        dialog.ask(Duration::ZERO, Method::Invite, callee, &rest);
        dialog
    }

    pub(crate) fn has_heard(&self) -> bool {
        self.has_heard
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.peer.is_some()
    }

    pub(crate) fn is_leaving(&self) -> bool {
        self.leaving_until.is_some()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_over
    }

    /// Nothing listened to the INVITE, so the call is dialled anew `at` this time.
    pub(crate) fn dial_again(&mut self, at: Duration) {
        self.dialled = at;
        self.repeats.iter_mut().for_each(|repeat| repeat.begin_again(at));
    }

    pub(crate) fn next_tick(&self) -> Duration {
        let copies = self.repeats.iter().map(|repeat| repeat.due);
        copies.chain(self.leaving_until).fold(self.keep_alive, Duration::min)
    }

    pub(crate) fn tick(&mut self, now: Duration) {
        self.repeats.retain_mut(|repeat| {
            repeat.due > now || {
                self.actions.push_back(Action::Send(repeat.hop.clone(), repeat.text.clone()));
                repeat.put_off(now)
            }
        });
        if self.keep_alive <= now {
            self.keep_alive = now + KEEP_ALIVE;
            let hop = self.peer.as_ref().filter(|_| self.caller.keeps_alive).map(Peer::hop);
            self.actions.extend(hop.map(|hop| Action::Send(hop, "\r\n\r\n".into())));
        }
        if self.leaving_until.is_some_and(|until| until <= now) {
            self.end_in_fault("it did not answer the caller's BYE");
        }
    }

    pub(crate) fn hang_up(&mut self, now: Duration) {
        if !self.is_leaving() {
            self.leaving_until = Some(now + LONGEST_FAREWELL);
            self.leave(now);
        }
    }

    /// Hangs up on a call that has broken.
    pub(crate) fn break_off(&mut self, now: Duration, closing: Closing) {
        self.has_heard = true;
        self.actions.push_back(Action::Close(closing));
        self.hang_up(now);
        // With nothing to cancel, there is nothing to wait for.
        self.is_over |= self.peer.is_none() && !self.is_ringing;
    }

    /// Ends the call with no more words.
    pub(crate) fn lose(&mut self, closing: Closing) {
        (self.has_heard, self.is_over) = (true, true);
        self.actions.push_back(Action::Close(closing));
    }

    /// A stranger's message counts only if it has the call's own identifier, which none can guess.
    pub(crate) fn receive(
        &mut self,
        now: Duration,
        bytes: &[u8],
        source: SocketAddr,
        is_from_bot: bool,
    ) {
        let is_keep_alive = bytes.iter().all(|&byte| byte == 0 || byte.is_ascii_whitespace());
        let handled = match Message::read(bytes) {
            Ok(message) if message.get("Call-ID") == self.call_id => {
                self.handle(now, &message, source)
            }
            Err(fault) if is_from_bot && !is_keep_alive => Err(fault),
            _ => Ok(()),
        };
        if let Err(fault) = handled {
            self.break_off(now, Closing::Misbehaved(fault));
        }
    }

    fn handle(
        &mut self,
        now: Duration,
        message: &Message,
        source: SocketAddr,
    ) -> Result<(), String> {
        self.has_heard = true;
        let identity = identity(message);
        if let Some((_, hop, reply)) = self.replies.iter().find(|it| it.0 == identity) {
            self.actions.push_back(Action::Send(hop.clone(), reply.clone()));
            return Ok(());
        }
        let Ok(method) = message.method.parse() else { return Ok(()) };
        match &message.status {
            Some((code, status)) if method == Method::Invite => {
                self.take_answer(now, message, *code, status)
            }
            Some((code, _)) => {
                self.take_response(now, message, method, *code);
                Ok(())
            }
            None => self.take_request(now, message, method, Hop::Source(source)),
        }
    }

    /// A response to the INVITE.
    fn take_answer(
        &mut self,
        now: Duration,
        answer: &Message,
        code: u16,
        status: &str,
    ) -> Result<(), String> {
        let key = (answer.number, Method::Invite, true);
        self.repeats.retain(|repeat| repeat.key != key);
        let is_it = |it: &Request| (it.number, it.method) == (answer.number, Method::Invite);
        let Some(place) = self.open.iter().position(is_it) else {
            if (200..300).contains(&code) && self.is_answered() {
                self.dismiss_fork(answer);
            }
            return Ok(());
        };
        if code < 200 {
            if !std::mem::replace(&mut self.is_ringing, true) && self.is_leaving() {
                self.leave(now);
            }
            return self.take_media(answer);
        }
        let invite = self.open.remove(place).expect("it was just found");
        self.is_ringing = false;
        if code >= 300 {
            self.take_refusal(now, invite, answer, code, status);
            return Ok(());
        }
        let peer = invite.peer.answering(answer);
        let ack = Request::new(Method::Ack, peer.clone(), invite.number, NO_CONTENT);
        self.acknowledge(answer, &Request { credentials: invite.credentials, ..ack });
        self.peer = Some(peer);
        if self.is_leaving() {
            self.leave(now);
            return Ok(());
        }
        self.take_media(answer)?;
        if !self.has_media {
            return Err("answered the call with no SDP".into());
        }
        self.actions.push_back(Action::Answered { rang: now.saturating_sub(self.dialled) });
        Ok(())
    }

    fn take_refusal(
        &mut self,
        now: Duration,
        mut invite: Request,
        answer: &Message,
        code: u16,
        status: &str,
    ) {
        let mut ack = Request::new(Method::Ack, invite.peer.clone(), invite.number, NO_CONTENT);
        (ack.branch, ack.peer.name) = (invite.branch, answer.get("To").into());
        self.acknowledge(answer, &ack);
        let closing = if matches!(code, 401 | 407) && !self.is_leaving() {
            match invite.challenges.take(answer, self.caller.account.as_ref()) {
                Ok(()) => return self.ask_again(now, invite),
                Err(why) => unauthorized(why, status),
            }
        } else {
            refused(answer, code, status, !invite.challenges.is_empty())
        };
        self.lose(closing);
    }

    /// A proxy rang several phones, and a second one has answered.
    fn dismiss_fork(&mut self, answer: &Message) {
        let tag = parameter(answer.get("To"), "tag");
        let is_first = self.peer.as_ref().is_some_and(|it| parameter(&it.name, "tag") == tag);
        let peer = Peer::dialled(&self.caller.callee).answering(answer);
        self.acknowledge(
            answer,
            &Request::new(Method::Ack, peer.clone(), answer.number, NO_CONTENT),
        );
        if !is_first {
            self.number += 1;
            self.send(&Request::new(Method::Bye, peer, self.number, NO_CONTENT));
        }
    }

    /// A response to any other request.
    fn take_response(&mut self, now: Duration, response: &Message, method: Method, code: u16) {
        let is_it = |it: &Request| (it.number, it.method) == (response.number, method);
        let place = self.open.iter().position(is_it).filter(|_| code >= 200);
        let Some(mut request) = place.and_then(|place| self.open.remove(place)) else { return };
        self.repeats.retain(|repeat| repeat.key != (response.number, method, true));
        let is_challenged = matches!(code, 401 | 407) && method != Method::Cancel;
        if is_challenged && request.challenges.take(response, self.caller.account.as_ref()).is_ok()
        {
            self.ask_again(now, request);
        } else if method == Method::Bye && matches!(code, 408 | 481) {
            self.end_in_fault(&format!("the caller's BYE found no call, SIP {code}"));
        } else if method == Method::Bye {
            self.is_over = true;
        }
    }

    fn take_request(
        &mut self,
        now: Duration,
        request: &Message,
        method: Method,
        hop: Hop,
    ) -> Result<(), String> {
        let tag = parameter(request.get("From"), "tag");
        let is_from_peer = self.peer.as_ref().is_none_or(|it| parameter(&it.name, "tag") == tag);
        match method {
            Method::Ack => {
                self.repeats.retain(|repeat| repeat.key != (request.number, Method::Invite, false));
                return if is_from_peer { self.take_media(request) } else { Ok(()) };
            }
            _ if !is_from_peer || method == Method::Cancel => {
                self.respond(request, &hop, "481 Call/Transaction Does Not Exist", NO_CONTENT);
            }
            Method::Bye => {
                self.respond(request, &hop, "200 OK", NO_CONTENT);
                self.lose(ended_by(request));
            }
            Method::Invite | Method::Update => return self.take_offer(now, request, method, hop),
            Method::Refer => return self.take_transfer(now, request, &hop),
            Method::Options | Method::Info | Method::Notify | Method::Message => {
                self.respond(request, &hop, "200 OK", &format!("{ALLOW}{NO_CONTENT}"));
            }
            _ => {
                self.respond(
                    request,
                    &hop,
                    "405 Method Not Allowed",
                    &format!("{ALLOW}{NO_CONTENT}"),
                );
            }
        }
        Ok(())
    }

    /// A re-INVITE or UPDATE. With no SDP, the first asks for an offer and the second is a refresh.
    fn take_offer(
        &mut self,
        now: Duration,
        request: &Message,
        method: Method,
        hop: Hop,
    ) -> Result<(), String> {
        let body = match request.sdp().map(|sdp| self.media.read(sdp)) {
            Some(Ok(far)) => {
                let answer = content(SDP, &self.media.answer(&far));
                self.actions.push_back(Action::Media(far.into()));
                answer
            }
            Some(Err(fault)) => {
                self.respond(request, &hop, "488 Not Acceptable Here", NO_CONTENT);
                // The call goes on as it was, after an offer of a fax or another codec.
                return if fault == SdpError::Unreadable { Err(fault.to_string()) } else { Ok(()) };
            }
            None if method == Method::Invite => content(SDP, &self.media.offer()),
            None => NO_CONTENT.into(),
        };
        self.peer.iter_mut().for_each(|peer| peer.follow_contact(request));
        let rest = format!("Contact: {}\r\n{ALLOW}{body}", self.caller.contact);
        let response = self.respond(request, &hop, "200 OK", &rest);
        if method == Method::Invite {
            self.repeat(Repeat::new(now, (request.number, method, false), hop, response));
        }
        Ok(())
    }

    /// The bot is told that the transfer worked, so that it goes on as it would. Nothing is dialled.
    fn take_transfer(&mut self, now: Duration, request: &Message, hop: &Hop) -> Result<(), String> {
        let target = shown_target(request.get("Refer-To"));
        if target.is_empty() {
            self.respond(request, hop, "400 Bad Request", NO_CONTENT);
            return Err("sent a REFER with no Refer-To".into());
        }
        let contact = format!("Contact: {}\r\n", self.caller.contact);
        self.respond(request, hop, "202 Accepted", &format!("{contact}{NO_CONTENT}"));
        self.actions.push_back(Action::Transfer(target));
        let rest = format!(
            "{contact}Event: refer;id={}\r\nSubscription-State: terminated;reason=noresource\r\n{}",
            request.number,
            content("message/sipfrag;version=2.0", "SIP/2.0 200 OK\r\n")
        );
        if let Some(peer) = self.peer.clone() {
            self.ask(now, Method::Notify, peer, &rest);
        }
        Ok(())
    }

    fn take_media(&mut self, message: &Message) -> Result<(), String> {
        if let Some(sdp) = message.sdp() {
            let far = self.media.read(sdp).map_err(|fault| fault.to_string())?;
            self.actions.push_back(Action::Media(far.into()));
            self.has_media = true;
        }
        Ok(())
    }

    /// Says what ends the call in its present state, if anything can yet.
    fn leave(&mut self, now: Duration) {
        let ringing = self.open.iter().find(|it| it.method == Method::Invite && self.is_ringing);
        if let Some(invite) = ringing {
            let cancel =
                Request::new(Method::Cancel, invite.peer.clone(), invite.number, NO_CONTENT);
            self.begin(now, Request { branch: invite.branch, ..cancel });
        } else if let Some(peer) = self.peer.clone() {
            self.ask(now, Method::Bye, peer, NO_CONTENT);
        }
    }

    fn end_in_fault(&mut self, how: &str) {
        self.fault_at_hang_up = self.is_answered().then(|| Closing::Crashed(how.into()));
        self.is_over = true;
    }

    fn ask(&mut self, now: Duration, method: Method, peer: Peer, rest: &str) {
        self.number += 1;
        self.begin(now, Request::new(method, peer, self.number, rest));
    }

    fn ask_again(&mut self, now: Duration, mut request: Request) {
        if let Some(account) = &self.caller.account {
            request.credentials =
                request.challenges.answers(account, request.method, &request.peer.target);
        }
        self.number += 1;
        self.begin(now, Request { number: self.number, branch: rand::random(), ..request });
    }

    fn begin(&mut self, now: Duration, request: Request) {
        let (hop, text) = self.send(&request);
        if self.caller.loses_messages {
            self.repeat(Repeat::new(now, (request.number, request.method, true), hop, text));
        }
        remember(&mut self.open, request);
    }

    fn send(&mut self, request: &Request) -> (Hop, String) {
        let (hop, text) =
            (request.peer.hop(), request.text(&self.caller, &self.call_id, &self.tag));
        self.actions.push_back(Action::Send(hop.clone(), text.clone()));
        (hop, text)
    }

    fn repeat(&mut self, repeat: Repeat) {
        remember(&mut self.repeats, repeat);
    }

    fn acknowledge(&mut self, answer: &Message, ack: &Request) {
        let (hop, text) = self.send(ack);
        remember(&mut self.replies, (identity(answer), hop, text));
    }

    fn respond(&mut self, request: &Message, hop: &Hop, status: &str, rest: &str) -> String {
        let response = request.response(status, rest);
        self.actions.push_back(Action::Send(hop.clone(), response.clone()));
        remember(&mut self.replies, (identity(request), hop.clone(), response.clone()));
        response
    }
}

/// What the copies of one message have in common.
fn identity(message: &Message) -> String {
    let Message { status, method, number, .. } = message;
    let tags = ["From", "To"].map(|name| parameter(message.get(name), "tag"));
    format!("{:?} {method} {number} {tags:?}", status.as_ref().map(|(code, _)| code))
}

fn remember<T>(memory: &mut VecDeque<T>, item: T) {
    if memory.len() == MOST_REMEMBERED {
        memory.pop_front();
    }
    memory.push_back(item);
}
