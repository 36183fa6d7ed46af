//! A real phone, baresip: behind a real proxy, Kamailio, and alone with TLS and SRTP.

use std::process::Command;
use std::thread;

use super::{command, peers_files};
use crate::support::{
    Peer, Run, Sandbox, expect_failure, isolated, project_path, real_time, tools_dir,
};
use crate::twilio::with_turns;

const TURNS: &str = "[{expect: [{event: response, text_contains: garden, within_ms: 30000}]},
    {dtmf: '7#', expect: [{event: bot_ended, absent: true, within_ms: 600}]}]";

fn baresip(files: &Sandbox, port: &str, account: &str) -> Peer {
    let mut command = Command::new(project_path("tests/peers/baresip.sh"));
    let phone = Peer::start(command.arg(files.dir()).args([port, account]));
    phone.await_log("baresip is ready");
    phone
}

fn kamailio(files: &Sandbox) -> Peer {
    let root = tools_dir().join("kamailio/usr");
    let mut command = Command::new(root.join("sbin/kamailio"));
    command.args(["-DD", "-E", "-f"]).arg(project_path("tests/peers/kamailio.cfg"));
    command.arg("-L").arg(root.join("lib/x86_64-linux-gnu/kamailio/modules"));
    command.env("LD_LIBRARY_PATH", root.join("lib/x86_64-linux-gnu/kamailio"));
    Peer::start(command.arg("-Y").arg(files.dir()))
}

#[track_caller]
fn expect_keys_and_bye(phone: &Peer) {
    phone.await_log("BYE sip");
    let log = phone.log();
    assert!(log.contains("event: '7' (end=1)") && log.contains("event: '#' (end=1)"));
}

#[test]
fn baresip_is_called_through_kamailio_with_the_right_password_and_not_with_a_wrong_one() {
    isolated(|| {
        let (_alone, files) = (real_time(), peers_files("60"));
        let _proxy = kamailio(&files);
        thread::scope(|scope| {
            for (user, port, transport, codec) in
                [("one", "22080", "udp", "pcmu"), ("two", "22082", "tcp", "pcma")]
            {
                let files = &files;
                scope.spawn(move || {
                    let account = format!("<sip:{user}@127.0.0.1:22070>;auth_pass=test-password");
                    let phone = baresip(files, port, &account);
                    phone.await_log("[1 binding]");
                    let url = format!("sip:{user}@127.0.0.1:22070;transport={transport}");
                    let call = |password| {
                        let flags = ["--sip-user", "tester", "--sip-codec", codec];
                        Run::of(
                            command(&with_turns(TURNS), &url, &flags)
                                .env("VOXCHECK_SIP_PASSWORD", password),
                        )
                    };
                    expect_failure(&call("wrong"), "unauthorized", "the password was refused");
                    assert_eq!(call("test-password").expect_exit(0).json()["rtp"]["lost"], 0);
                    expect_keys_and_bye(&phone);
                });
            }
        });
    });
}

#[test]
fn a_sips_call_is_encrypted_both_ways_and_needs_a_trusted_certificate() {
    isolated(|| {
        let (_alone, files, sandbox) = (real_time(), peers_files("60"), with_turns(TURNS));
        let phone = baresip(&files, "22080", "<sip:bot@127.0.0.1>;regint=0;mediaenc=srtp-mand");
        let mut call = command(&sandbox, "sips:bot@127.0.0.1:22081", &[]);
        expect_failure(&Run::of(&mut call), "connect_failed", "certificate");
        Run::of(call.env("SSL_CERT_FILE", files.path("authority.pem"))).expect_exit(0);
        phone.await_log("SRTP is Enabled");
        expect_keys_and_bye(&phone);
    });
}
