//! What is not SIP, SDP or RTP is a protocol error, and the call is still hung up.

use std::io::{Read, Write};

use super::far_end::{FarEnd, answering, ringing};
use super::{HEARS_TONE, call_mock};
use crate::support::{expect_failure, isolated, mock};

/// Five seconds of audio at once.
fn burst(far: &mut FarEnd) {
    for number in 0..10 {
        far.send_media(&far.rtp, &[&[0x80, 0, 0, number][..], &[0; 4_008]].concat());
    }
}

type Act = fn(&mut FarEnd);

#[test]
fn a_bad_message_or_packet_is_named() {
    isolated(|| {
        let cases: [(Act, &str); 7] = [
            (|far| far.send("Hello?"), "not SIP"),
            (|far| far.send(&"a".repeat(40_000)), "over 32 KiB"),
            (|far| drop(far.request("INVITE", "", "v=0\r\nm=")), "SDP that cannot be read"),
            (|far| far.send_media(&far.rtp, b"Hello, is this RTP?"), "not RTP"),
            (|far| far.send_media(&far.rtp, &[0x80; 9_000]), "over 4096 bytes"),
            (|far| far.send_media(&far.rtp, &[&[0x80, 8][..], &[0; 170]].concat()), "not offered"),
            (burst, "ahead of time"),
        ];
        for (act, words) in cases {
            let (url, far) = answering(move |mut far| {
                act(&mut far);
                far.stay();
            });
            expect_failure(
                &call_mock(HEARS_TONE, &url, &["--sip-codec", "pcmu"]),
                "protocol_error",
                words,
            );
            far.join().unwrap();
        }
    });
}

#[test]
fn an_answer_that_leads_to_no_audio_is_named() {
    isolated(|| {
        for (from, to, words) in
            [("RTP/AVP 0", "RTP/AVP 18", "codecs"), ("c=IN IP4 127", "c=IN IP4 x", "no IP")]
        {
            let (url, far) = ringing(move |far| {
                far.respond(&far.invite, "200 OK", &far.sdp("").replace(from, to));
                far.stay();
            });
            expect_failure(&call_mock(HEARS_TONE, &url, &[]), "protocol_error", words);
            far.join().unwrap();
        }
    });
}

#[test]
fn a_connection_is_not_read_past_the_limit() {
    isolated(|| {
        let promise = "SIP/2.0 200 OK\r\nContent-Length: 99999999999\r\n\r\n";
        for (answer, words) in [
            ("a".repeat(40_000), "over 32 KiB"),
            (promise.into(), "over 32 KiB"),
            ("HTTP/1.1 400 Bad Request\r\n\r\n".into(), "not SIP"),
        ] {
            let (port, _) = mock::listen(move |mut stream| {
                stream.write_all(answer.as_bytes())?;
                stream.read_to_end(&mut Vec::new())
            });
            let url = format!("sip:bot@127.0.0.1:{port};transport=tcp");
            expect_failure(&call_mock(HEARS_TONE, &url, &[]), "protocol_error", words);
        }
    });
}
