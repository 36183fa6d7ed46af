//! What a phone caller meets, each beside its good twin.

use std::thread::{self, sleep};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::far_end::{FarEnd, answering, line, ringing, socket};
use super::{HEARS_TONE, call_mock, command};
use crate::support::{Peer, Run, expect_failure, isolated, real_time};
use crate::twilio::with_turns;

fn greets(mut far: FarEnd) -> String {
    far.play(20);
    far.stay();
    far.invite
}

#[test]
fn busy_declined_and_unanswered_each_fail_in_their_own_words() {
    isolated(|| {
        for (status, kind, words) in [
            ("486 Busy Here", "busy", "line was busy (SIP 486 Busy Here)"),
            ("603 Decline", "declined", "was declined"),
            ("480 No User Responding", "unanswered", "went unanswered"),
            ("404 Not Found", "connect_failed", "no such number"),
            ("401 Unauthorized", "unauthorized", "--sip-user"),
        ] {
            let (url, far) = ringing(move |far| {
                far.respond(&far.invite, status, "");
                far.wait_for("ACK");
            });
            expect_failure(&call_mock(HEARS_TONE, &url, &[]), kind, words);
            far.join().unwrap();
        }
        let (url, far) = ringing(|far| {
            far.respond(&far.invite, "180 Ringing", "");
            far.stop_ringing();
        });
        let unanswered = call_mock(HEARS_TONE, &url, &["--bot-ready-timeout", "0.3"]);
        expect_failure(&unanswered, "unanswered", "rang for 300 ms");
        far.join().unwrap();
        let nobody = call_mock(HEARS_TONE, &url, &["--connect-timeout", "0.3"]);
        expect_failure(&nobody, "connect_failed", "nothing is listening");
    });
}

#[test]
fn the_ring_and_the_loss_are_measured_and_replayed_and_no_secret_is_kept() {
    isolated(|| {
        let _alone = real_time();
        let (url, far) = ringing(|mut far| {
            far.respond(&far.invite, "180 Ringing", "");
            sleep(Duration::from_millis(400));
            far.respond(&far.invite, "200 OK", &far.sdp(""));
            far.play_from(&far.rtp.try_clone().unwrap(), 50, |place| place % 10 == 5);
            far.stay();
            far.invite
        });
        let sandbox = with_turns(HEARS_TONE);
        let flags = "--any-sound --debug --out out --caller-number +4930123 --sip-user ann \
                     --header X-Token:s3cret";
        let mut call = command(&sandbox, &url, &Vec::from_iter(flags.split(' ')));
        let result = Run::of(call.env("VOXCHECK_SIP_PASSWORD", "s3cret")).expect_exit(0).json();
        let invite = far.join().unwrap();
        assert!(line(&invite, "From: ").starts_with("<sip:+4930123@127.0.0.1>"), "{invite}");
        assert_eq!(line(&invite, "X-Token: "), "s3cret");
        let figure = |name: &str| result[name].as_f64().unwrap();
        assert!(figure("ring_ms") >= 400.0 && figure("greeting_ms") < 400.0, "{result}");
        assert!(result["rtp"]["lost"] == 5 && result["rtp"]["loss"] == 0.1, "{result}");

        let replayed = sandbox.voxcheck(["replay", "out", "--json"]).expect_exit(0).json();
        assert!(["ring_ms", "rtp"].iter().all(|key| replayed[key] == result[key]), "{replayed}");
        assert!(sandbox.read("out/report.html").contains("5 of 50 packets lost"));
        for file in walkdir::WalkDir::new(sandbox.dir()) {
            let bytes = std::fs::read(file.unwrap().path()).unwrap_or_default();
            assert!(!String::from_utf8_lossy(&bytes).contains("s3cret"));
        }
    });
}

#[test]
fn audio_that_goes_one_way_or_comes_from_a_stranger_fails() {
    isolated(|| {
        let _alone = real_time();
        let quiet = "[expect: [{event: bot_started_speaking, absent: true, within_ms: 500}]]";
        let pressing = "[{dtmf: '1', expect: [{event: bot_stopped_speaking, within_ms: 3000}]}]";
        thread::scope(|scope| {
            scope.spawn(|| call_mock(HEARS_TONE, &answering(greets).0, &[]).expect_exit(0).json());
            scope.spawn(|| {
                let (url, _) = answering(|mut far| {
                    far.play_from(&socket(), 20, |_| false);
                    far.stay();
                });
                expect_failure(&call_mock(quiet, &url, &[]), "one_way_audio", "no RTP audio");
            });
            scope.spawn(|| {
                let (url, _) = ringing(|far| {
                    far.respond(&far.invite, "200 OK", &far.sdp("a=sendonly\r\n"));
                    sleep(Duration::from_millis(500));
                    greets(far)
                });
                expect_failure(&call_mock(pressing, &url, &[]), "one_way_audio", "took no audio");
            });
            scope.spawn(|| {
                let (url, _) = ringing(|far| {
                    far.respond(&far.invite, "200 OK", &far.sdp("a=recvonly\r\n"));
                    greets(far)
                });
                expect_failure(&call_mock(HEARS_TONE, &url, &[]), "one_way_audio", "no RTP audio");
            });
            // A bot with several addresses, which names one and sends from another.
            scope.spawn(|| {
                let (url, _) = ringing(|far| {
                    far.respond(&far.invite, "200 OK", &far.sdp("").replace(".0.1", ".0.9"));
                    greets(far)
                });
                call_mock(HEARS_TONE, &url, &[]).expect_exit(0);
            });
            let (url, _) = answering(|mut far| {
                far.rtp = socket();
                far.stay();
            });
            expect_failure(&call_mock(HEARS_TONE, &url, &[]), "one_way_audio", "takes nothing");
        });
    });
}

#[test]
fn a_bot_that_dies_without_a_bye_fails_whichever_check_is_open() {
    isolated(|| {
        let _alone = real_time();
        let dying = |keeps_port: bool| {
            answering(move |mut far| {
                far.play(10);
                keeps_port.then_some(far)
            })
        };
        let watching = "[expect: [{event: bot_ended, absent: true, within_ms: 1500}]]";
        thread::scope(|scope| {
            scope.spawn(|| {
                let (url, _far) = dying(true);
                expect_failure(&call_mock(watching, &url, &[]), "bot_ended", "caller's BYE");
            });
            let leaving = "[expect: [{event: bot_ended, within_ms: 9000}]]";
            expect_failure(&call_mock(leaving, &dying(false).0, &[]), "bot_ended", "with no BYE");
            let (url, _) = answering(|mut far| far.request("BYE", "", ""));
            call_mock(leaving, &url, &[]).expect_exit(0);
        });
    });
}

#[test]
fn a_new_offer_moves_the_audio_both_ways() {
    isolated(|| {
        let _alone = real_time();
        let (url, far) = answering(|mut far| {
            far.rtp = socket();
            let answer = far.request("INVITE", "", &far.sdp(""));
            let heard = far.rtp.recv(&mut [0; 999]).unwrap();
            greets(far);
            (answer, heard)
        });
        call_mock(HEARS_TONE, &url, &[]).expect_exit(0);
        let (answer, heard) = far.join().unwrap();
        assert!(line(&answer, "m=audio ").ends_with("RTP/AVP 0 101") && heard == 172, "{answer}");
    });
}

#[test]
fn a_transfer_can_be_expected_or_forbidden_and_is_not_dialled() {
    isolated(|| {
        let target = socket();
        let address = target.local_addr().unwrap();
        let call = |check: &str| {
            let (url, far) = answering(move |mut far| {
                let accepted =
                    far.request("REFER", &format!("Refer-To: <sip:sales@{address}>\r\n"), "");
                far.respond(&far.wait_for("NOTIFY"), "200 OK", "");
                far.stay();
                accepted
            });
            let run = call_mock(&format!("[expect: [{{event: transfer, {check}}}]]"), &url, &[]);
            assert!(far.join().unwrap().starts_with("SIP/2.0 202"));
            run
        };
        call("text_contains: sales").expect_exit(0);
        expect_failure(&call("text_contains: billing"), "text_mismatch", "sip:sales@");
        expect_failure(&call("absent: true"), "unexpected_event", "sip:sales@");
        target.set_nonblocking(true).unwrap();
        assert!(target.recv(&mut [0; 9]).is_err());
    });
}

#[test]
fn ctrl_c_cancels_a_call_that_rings_and_hangs_up_one_that_was_answered() {
    isolated(|| {
        for is_answered in [false, true] {
            let (pid, caller) = std::sync::mpsc::channel();
            let (url, far) = ringing(move |far| {
                let status = if is_answered { "200 OK" } else { "183 Session Progress" };
                far.respond(&far.invite, status, &far.sdp(""));
                far.rtp.recv(&mut [0; 999]).unwrap();
                kill_process(caller.recv().unwrap(), Signal::INT).unwrap();
                if is_answered { far.stay() } else { far.stop_ringing() }
            });
            let sandbox = with_turns("[expect: [event: bot_ended]]");
            let mut run = Peer::start(&mut command(&sandbox, &url, &["--any-sound"]));
            pid.send(Pid::from_child(&run.child)).unwrap();
            far.join().unwrap();
            assert_eq!(run.child.wait().unwrap().code(), Some(3));
        }
    });
}

#[test]
fn behind_nat_the_bot_is_told_the_outer_address_and_one_inner_address_is_bound() {
    isolated(|| {
        let (url, far) = ringing(|far| {
            let bound = std::fs::read_to_string("/proc/net/udp").unwrap();
            far.respond(&far.invite, "486 Busy Here", "");
            (far.invite, bound)
        });
        let flags = "--sip-bind 127.0.0.2 --sip-ports 4096-4097 --sip-advertise 127.0.0.3:6000";
        call_mock(HEARS_TONE, &url, &Vec::from_iter(flags.split(' '))).expect_exit(1);
        let (invite, bound) = far.join().unwrap();
        for told in
            ["UDP 127.0.0.3:6000;", "@127.0.0.3:6000;", "c=IN IP4 127.0.0.3", "m=audio 6001 "]
        {
            assert!(invite.contains(told), "{told}: {invite}");
        }
        let local =
            Vec::from_iter(bound.lines().skip(1).filter_map(|row| row.split_whitespace().nth(1)));
        assert!(local.contains(&"0200007F:1000") && local.contains(&"0200007F:1001"), "{bound}");
        assert!(!local.iter().any(|address| address.starts_with("00000000")), "{bound}");
    });
}
