use std::net::SocketAddr;
use std::time::Duration;

use rsipstack::sip::HostWithPort;

use super::message::{Message, NO_CONTENT, content};
use super::*;
use crate::timeline::{Closing, Refusal};
use crate::wire::sip::SipCodec;
use crate::wire::sip::sdp::OwnMedia;

const CONTACT: &str = "Contact: \"A <bot>\" <sip:b%40t@192.0.2.9:5070;x=y>\r\n";

/// The far end of a dialog, on virtual time.
struct Bot {
    dialog: Dialog,
    now: Duration,
    /// The caller's first message, and all of them with where they went.
    invite: String,
    got: Vec<(Hop, String)>,
    /// All else that the dialog asked for.
    news: Vec<Action>,
}

fn source() -> SocketAddr {
    "192.0.2.2:5060".parse().unwrap()
}

fn sdp(port: u16, more: &str) -> String {
    let session = "v=0\r\no=- 1 1 IN IP4 192.0.2.9\r\ns=-\r\nc=IN IP4 192.0.2.9\r\nt=0 0\r\n";
    content("application/sdp", &format!("{session}m=audio {port} RTP/AVP 8\r\n{more}"))
}

impl Bot {
    fn dialled() -> Self {
        let caller = Caller {
            callee: "sip:bot@pbx".into(),
            from: "<sip:ann@pbx>".into(),
            contact: "<sip:ann@192.0.2.1>".into(),
            via: "SIP/2.0/UDP 192.0.2.1".into(),
            headers: vec![("X-Tenant".into(), "7".into())],
            account: Some(Account { user: "ann".into(), password: "s3cret".into() }),
            loses_messages: true,
            keeps_alive: true,
        };
        let media = OwnMedia::new("192.0.2.1:4000".parse().unwrap(), SipCodec::ALL, false);
        let (dialog, now) = (Dialog::new(caller, media), Duration::ZERO);
        let mut bot =
            Self { dialog, now, invite: String::new(), got: Vec::new(), news: Vec::new() };
        bot.collect();
        bot.invite = bot.last("INVITE");
        bot
    }

    fn answered() -> Self {
        let mut bot = Self::dialled();
        bot.respond("INVITE", "200 OK", &format!("{CONTACT}{}", sdp(6000, "")));
        bot
    }

    fn collect(&mut self) {
        for action in self.dialog.actions.drain(..) {
            match action {
                Action::Send(hop, text) => self.got.push((hop, text)),
                other => self.news.push(other),
            }
        }
    }

    fn send(&mut self, text: &str) {
        self.dialog.receive(self.now, text.as_bytes(), source(), true);
        self.collect();
    }

    fn all(&self, start: &str) -> Vec<&(Hop, String)> {
        self.got.iter().filter(|(_, text)| text.starts_with(start)).collect()
    }

    #[track_caller]
    fn last(&self, start: &str) -> String {
        self.all(start).last().expect("the caller sent one").1.clone()
    }

    fn respond(&mut self, method: &str, status: &str, rest: &str) {
        let response = Message::read(self.last(method).as_bytes()).unwrap().response(status, rest);
        self.send(&response.replace("To: <sip:bot@pbx>\r\n", "To: <sip:bot@pbx>;tag=b\r\n"));
    }

    fn request(&mut self, number: u32, method: &str, rest: &str) {
        let invite = Message::read(self.invite.as_bytes()).unwrap();
        let (to, id) = (invite.get("From"), invite.get("Call-ID"));
        self.send(&format!(
            "{method} sip:ann@192.0.2.1 SIP/2.0\r\nv: SIP/2.0/UDP pbx;branch=z9hG4bK{number}\r\n\
             f: <sip:bot@pbx>;tag=b\r\nt: {to}\r\ni: {id}\r\nCSeq: {number} {method}\r\n{rest}"
        ));
    }

    fn wait(&mut self, milliseconds: u64) {
        let until = self.now + Duration::from_millis(milliseconds);
        while !self.dialog.is_over() && self.dialog.next_tick() <= until {
            self.dialog.tick(self.dialog.next_tick());
        }
        self.now = until;
        self.collect();
    }

    fn hang_up(&mut self) {
        self.dialog.hang_up(self.now);
        self.collect();
    }

    fn closing(&self) -> Option<&Closing> {
        self.news
            .iter()
            .find_map(|it| if let Action::Close(closing) = it { Some(closing) } else { None })
    }

    /// The port of each SDP that the dialog took, and whether it heard.
    fn media(&self) -> Vec<(u16, bool)> {
        let media = |it: &Action| match it {
            Action::Media(far) => Some((far.address?.port(), far.hears)),
            _ => None,
        };
        self.news.iter().filter_map(media).collect()
    }
}

fn header(message: &str, name: &str) -> String {
    Message::read(message.as_bytes()).unwrap().get(name).into()
}

fn named(place: &str) -> Hop {
    Hop::Named(HostWithPort::try_from(place).unwrap())
}

#[test]
fn an_invite_is_repeated_until_it_rings_and_early_media_stands_for_the_answers() {
    let mut bot = Bot::dialled();
    assert!(bot.invite.contains("\r\nX-Tenant: 7\r\n"));
    bot.wait(1_600);
    bot.respond("INVITE", "183 Session Progress", &sdp(6000, ""));
    bot.wait(8_400);
    assert_eq!((bot.all("INVITE").len(), bot.media()), (3, vec![(6000, true)]));
    bot.respond("INVITE", "200 OK", NO_CONTENT);
    assert_eq!(bot.news.last(), Some(&Action::Answered { rang: Duration::from_secs(10) }));
}

#[test]
fn requests_follow_the_recorded_route_backwards_and_each_answer_is_acknowledged() {
    let mut bot = Bot::dialled();
    let routes = "Record-Route: <sip:192.0.2.5;lr>, <sip:192.0.2.4;lr>\r\nRecord-Route: <sip:192.0.2.3:5080;lr>\r\n";
    for _ in 0..2 {
        bot.respond("INVITE", "200 OK", &format!("{routes}{CONTACT}{}", sdp(6000, "")));
    }
    bot.hang_up();
    assert_eq!((bot.all("ACK").len(), bot.media().len()), (2, 1));
    for method in ["ACK", "BYE"] {
        let (hop, text) = bot.all(&format!("{method} sip:b%40t@192.0.2.9:5070;x=y SIP/2.0"))[0];
        assert_eq!(*hop, named("192.0.2.3:5080"));
        let way = Message::read(text.as_bytes()).unwrap().list("Route").join("");
        assert_eq!(way, "<sip:192.0.2.3:5080;lr><sip:192.0.2.4;lr><sip:192.0.2.5;lr>");
    }
    bot.respond("BYE", "200 OK", NO_CONTENT);
    assert!(bot.dialog.is_over() && bot.dialog.fault_at_hang_up.is_none());
}

#[test]
fn a_proxy_and_a_server_are_both_answered_and_a_second_challenge_is_a_wrong_password() {
    let challenge = |name: &str, more: &str| {
        format!(
            "{name}: Digest realm=\"r\", nonce=\"n\", qop=\"auth,auth-int\"{more}\r\n{NO_CONTENT}"
        )
    };
    let mut bot = Bot::dialled();
    bot.respond("INVITE", "407 Who", &challenge("Proxy-Authenticate", ", opaque=\"o\""));
    assert_eq!(header(&bot.last("ACK"), "Via"), header(&bot.invite, "Via"));
    bot.respond("INVITE", "401 Who", &challenge("WWW-Authenticate", ", algorithm=SHA-256"));
    bot.respond("INVITE", "401 Who", &challenge("WWW-Authenticate", ", stale=TRUE"));
    let fourth = bot.last("INVITE");
    assert_eq!((header(&fourth, "CSeq"), bot.closing()), ("4 INVITE".into(), None));
    let to_proxy = header(&fourth, "Proxy-Authorization");
    assert!(to_proxy.contains("nc=00000003") && to_proxy.ends_with("opaque=\"o\""), "{to_proxy}");
    assert!(header(&fourth, "Authorization").contains("nc=00000001") && !fourth.contains("s3cret"));
    bot.respond("INVITE", "401 Who", &challenge("WWW-Authenticate", ""));
    assert!(matches!(bot.closing(), Some(Closing::Refused(Refusal::Unauthorized, _))));
}

#[test]
fn each_refusal_has_its_own_words() {
    for (status, kind, words) in [
        ("486 Busy Here", Refusal::Busy, "busy (SIP 486 Busy Here)"),
        ("603 Go away", Refusal::Declined, "declined (SIP 603 Go away)"),
        ("480 Temporarily Unavailable", Refusal::Unanswered, "unanswered"),
        ("404 Not Found", Refusal::Other, "no such number"),
        ("302 Moved", Refusal::Other, "redirected to \"sip:b@t@192.0.2.9:5070;x=y\""),
    ] {
        let mut bot = Bot::dialled();
        bot.respond("INVITE", status, &format!("{CONTACT}{NO_CONTENT}"));
        let Some(Closing::Refused(why, text)) = bot.closing() else { panic!("{status}") };
        assert!(*why == kind && text.contains(words), "{text}");
        assert_eq!((bot.got.len(), &bot.all("ACK")[0].0), (2, &Hop::First));
    }
}

#[test]
fn a_hang_up_waits_for_the_ring_to_cancel_and_ends_an_answer_that_crossed_it() {
    let mut bot = Bot::dialled();
    bot.hang_up();
    assert!(bot.all("CANCEL").is_empty());
    bot.respond("INVITE", "180 Ringing", NO_CONTENT);
    assert_eq!(header(&bot.last("CANCEL"), "Via"), header(&bot.invite, "Via"));
    bot.respond("INVITE", "200 OK", &format!("{CONTACT}{}", sdp(6000, "")));
    assert_eq!((bot.all("ACK").len(), &bot.all("BYE")[0].0), (1, &named("192.0.2.9:5070")));
}

#[test]
fn a_bye_that_finds_no_call_shows_that_it_had_broken() {
    let (mut silent, mut restarted) = (Bot::answered(), Bot::answered());
    silent.hang_up();
    silent.wait(5_000);
    assert_eq!(silent.all("BYE").len(), 4);
    restarted.hang_up();
    restarted.respond("BYE", "481 No Such Call", NO_CONTENT);
    for bot in [silent, restarted] {
        assert!(matches!(bot.dialog.fault_at_hang_up, Some(Closing::Crashed(_))));
    }
}

#[test]
fn a_bye_is_a_hang_up_unless_it_tells_of_a_failure() {
    for (cause, is_hang_up) in [(16, true), (38, false)] {
        let mut bot = Bot::answered();
        bot.request(
            1,
            "BYE",
            &format!("Reason: Q.850;cause={cause};text=\"a, b\"\r\n{NO_CONTENT}"),
        );
        assert_eq!(bot.closing().unwrap() == &Closing::HungUp, is_hang_up);
        assert_eq!(bot.all("SIP/2.0 200")[0].0, Hop::Source(source()));
    }
}

#[test]
fn a_new_offer_moves_or_holds_the_audio_and_its_answer_is_repeated_until_acknowledged() {
    let mut bot = Bot::answered();
    bot.request(1, "INVITE", &sdp(6002, "a=sendonly\r\n"));
    bot.wait(600);
    bot.request(1, "ACK", NO_CONTENT);
    bot.wait(10_000);
    assert!(bot.all("SIP/2.0 200").len() == 2 && bot.last("SIP/2.0 200").contains("a=recvonly"));
    bot.request(2, "INVITE", NO_CONTENT);
    assert!(bot.last("SIP/2.0 200").contains("a=sendrecv"));
    bot.request(2, "ACK", &sdp(6004, ""));
    bot.request(3, "UPDATE", &sdp(6006, "").replace("AVP 8", "AVP 3"));
    assert_eq!((bot.all("SIP/2.0 488").len(), bot.closing()), (1, None));
    assert_eq!(bot.media(), [(6000, true), (6002, false), (6004, true)]);
}

#[test]
fn a_transfer_is_told_once_without_its_secrets_and_never_dialled() {
    let mut bot = Bot::answered();
    for _ in 0..2 {
        bot.request(
            1,
            "REFER",
            &format!("r: <sip:%2B49:pw@192.0.2.66?Replaces=x>\r\n{NO_CONTENT}"),
        );
    }
    let transfers = bot.news.iter().filter(|it| matches!(it, Action::Transfer(_)));
    assert_eq!(Vec::from_iter(transfers), [&Action::Transfer("sip:+49@192.0.2.66".into())]);
    assert_eq!(["SIP/2.0 202", "NOTIFY", "INVITE"].map(|it| bot.all(it).len()), [2, 1, 1]);
}

#[test]
fn a_malformed_message_ends_the_call_only_if_it_is_the_bots() {
    let ok =
        Message::read(Bot::dialled().invite.as_bytes()).unwrap().response("200 OK", NO_CONTENT);
    for (message, words) in [
        ("s3cret".into(), "not SIP"),
        (ok.replace("CSeq: 1", "CSeq: s3cret"), "CSeq"),
        (ok.replace("Via", "s3cret"), "no Via"),
        (ok.replace("Length: 0", "Length: 9"), "shorter"),
        (ok.replace("Length: 0", "Length: -1"), "no number"),
        (ok.replace("200 OK", "999 s3cret"), "status"),
        (ok.clone() + &" ".repeat(MOST_BYTES), "over 32 KiB"),
    ] {
        let mut bot = Bot::answered();
        bot.dialog.receive(bot.now, message.as_bytes(), source(), false);
        bot.send("\r\n\r\n");
        assert_eq!(bot.closing(), None);
        bot.send(&message);
        let Some(Closing::Misbehaved(how)) = bot.closing() else { panic!("{words}") };
        assert!(how.contains(words) && !how.contains("s3cret"), "{how}");
        assert_eq!(bot.all("BYE").len(), 1);
    }
}
