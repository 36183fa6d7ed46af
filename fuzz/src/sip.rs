//! The SIP dialog. Its sources are included, since its crate would build the engines.

#[allow(dead_code, unused_imports)]
#[path = "../../src/transport/sip/signalling/mod.rs"]
mod signalling;

use std::time::Duration;

use signalling::{Account, Action, Caller, Dialog};
use voxcheck_core::wire::sip::SipCodec;
use voxcheck_core::wire::sip::sdp::OwnMedia;

/// Messages are parted by `~`, and `CALL` stands for the call's identifier.
pub(crate) fn dialog(bytes: &[u8]) {
    let caller = Caller {
        callee: "sip:bot@pbx".into(),
        from: "<sip:ann@pbx>".into(),
        contact: "<sip:ann@192.0.2.1>".into(),
        via: "SIP/2.0/UDP 192.0.2.1".into(),
        headers: Vec::new(),
        account: Some(Account { user: "ann".into(), password: "\u{2603}\u{2603}\u{2603}".into() }),
        loses_messages: true,
        keeps_alive: true,
    };
    let address = "192.0.2.1:4000".parse().unwrap();
    let mut dialog =
        Dialog::new(caller, OwnMedia::new(address, SipCodec::ALL, bytes.len() % 7 == 0));
    let Some(Action::Send(_, invite)) = dialog.actions.pop_front() else { panic!("no INVITE") };
    let call = invite.lines().find_map(|line| line.strip_prefix("Call-ID: ")).unwrap();
    let mut now = Duration::ZERO;
    for message in String::from_utf8_lossy(bytes).replace("CALL", call).split('~') {
        let _ = signalling::body_length(message.as_bytes());
        dialog.receive(now, message.as_bytes(), address, true);
        now += Duration::from_millis(300);
        dialog.tick(now);
    }
    dialog.hang_up(now);
    dialog.tick(now + signalling::LONGEST_FAREWELL);
    assert!(
        dialog.is_over() && !format!("{:?}", dialog.actions).contains("\u{2603}\u{2603}\u{2603}")
    );
}
