use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rtp_types::{RtpPacket, RtpPacketBuilder};

use super::sdp::{Format, OwnMedia};
use super::*;
use crate::listen::{Ear, Heard};
use crate::tests::fake_call::ms;
use crate::timeline::PacketStats;
use crate::timeline::Sound;

const LOUD: u8 = 0x90;
const SILENT: u8 = 0xff;

/// A packet of 20 ms: when it arrives, its number, its timestamp in ms, and its one sample.
type Arrival = (u64, u16, u32, u8);

/// `count` packets that come on time, from `from` ms on, numbered from `first`.
fn paced(from: u64, first: u16, count: u16, code: u8) -> Vec<Arrival> {
    let packet = |place: u16| {
        let at = from + 20 * u64::from(place);
        (at, first.wrapping_add(place), at as u32, code)
    };
    (0..count).map(packet).collect()
}

/// What the ear made of a stream.
#[derive(Debug, Default, PartialEq)]
struct Hearing {
    onsets_ms: Vec<u128>,
    audible_ms: usize,
    stalled_ms: u128,
}

fn hear(mut arrivals: Vec<Arrival>) -> (Hearing, PacketStats) {
    arrivals.sort_by_key(|arrival| arrival.0);
    let (mut wire, mut ear) = (Sip::default(), Ear::new(None));
    let mut hearing = Hearing::default();
    for now in 0..arrivals.last().unwrap().0 + 3_000 {
        let mut incoming = if now % 20 == 0 { wire.overdue(ms(now)) } else { Vec::new() };
        for &(_, number, time, code) in arrivals.iter().filter(|arrival| arrival.0 == now) {
            let payload = [code; 160];
            let packet = RtpPacketBuilder::<&[u8], &[u8]>::new()
                .payload_type(0)
                .sequence_number(number)
                .timestamp(time.wrapping_mul(8).wrapping_sub(4_000))
                .payload(&payload[..]);
            incoming.extend(wire.decode_binary(ms(now), &packet.write_vec().unwrap()).unwrap());
        }
        for item in incoming {
            match item {
                Incoming::Silence(length) => ear.allow_silence(length),
                Incoming::Audio(pcm) => {
                    hearing.audible_ms += pcm.samples.iter().filter(|&&it| it != 0).count() / 8;
                    ear.audio(ms(now), pcm);
                }
                other => panic!("{other:?}"),
            }
        }
        for heard in ear.listen(ms(now)) {
            match heard {
                Heard::Sound(at, Sound::Began { .. }) => hearing.onsets_ms.push(at.as_millis()),
                Heard::Sound(_, Sound::Ended { stalled }) => {
                    hearing.stalled_ms += stalled.as_millis()
                }
                _ => {}
            }
        }
    }
    let Some(Report::Packets(stats)) = wire.summary() else { panic!("no summary") };
    (hearing, stats)
}

#[test]
fn a_silence_that_is_not_sent_is_no_stall_and_late_audio_is_one() {
    let resumed = paced(800, 20, 20, LOUD);
    let (hearing, stats) = hear([paced(100, 0, 20, LOUD), resumed.clone()].concat());
    assert_eq!(hearing, Hearing { onsets_ms: vec![100], audible_ms: 800, stalled_ms: 0 });
    assert_eq!((stats.packets, stats.lost, stats.jitter_ms), (40, 0, 0.0));

    let late = resumed.into_iter().map(|(at, number, time, code)| (at, number, time - 300, code));
    let (hearing, stats) = hear(paced(100, 0, 20, LOUD).into_iter().chain(late).collect());
    assert_eq!(hearing.stalled_ms, 300);
    assert_eq!(stats.max_jitter_ms, 18.75);
}

#[test]
fn loss_is_counted_across_the_wrap_and_a_copy_is_played_once() {
    let mut arrivals = paced(0, 65_500, 100, LOUD);
    arrivals.drain(34..39);
    arrivals.extend_from_within(10..20);
    let (hearing, stats) = hear(arrivals);
    assert_eq!((hearing.audible_ms, hearing.stalled_ms), (1_900, 0));
    assert_eq!((stats.packets, stats.lost, stats.loss), (95, 5, 0.05));
}

#[test]
fn a_line_that_swaps_packets_loses_only_the_first() {
    let mut arrivals = paced(0, 0, 100, LOUD);
    arrivals.iter_mut().skip(5).step_by(10).for_each(|late| late.0 += 25);
    let (hearing, stats) = hear(arrivals);
    assert_eq!((hearing.audible_ms, stats.lost), (1_980, 0));
}

#[test]
fn a_hiccup_is_not_in_the_next_reply() {
    let mut arrivals = [paced(0, 0, 100, SILENT), paced(2_000, 100, 20, LOUD)].concat();
    arrivals[10..20].iter_mut().for_each(|held| held.0 = 400);
    assert_eq!(hear(arrivals).0.onsets_ms, [2_000]);
}

#[test]
fn a_burst_is_played_by_its_timestamps() {
    let reply = [paced(0, 0, 15, SILENT), paced(300, 15, 20, LOUD)].concat();
    let burst = reply.into_iter().map(|(_, number, time, code)| (1_000, number, time, code));
    assert_eq!(hear(burst.collect()).0.onsets_ms, [1_300]);
}

#[test]
fn a_sender_that_counts_anew_is_heard_at_once() {
    for (number, time) in [(0, 0), (10, 900_000), (40_000, 5)] {
        let again = paced(0, number, 20, LOUD).into_iter();
        let again = again.map(|(at, number, own, code)| (at + 3_000, number, own + time, code));
        let (hearing, stats) = hear(paced(0, 0, 20, LOUD).into_iter().chain(again).collect());
        assert_eq!(hearing, Hearing { onsets_ms: vec![0, 3_000], audible_ms: 800, stalled_ms: 0 });
        assert_eq!(stats.lost, 0);
    }
}

fn sent(format: Format, keys: &str, frame: &Pcm, [lead, frames]: [usize; 2]) -> Vec<Vec<u8>> {
    let mut sender = RtpSender::default();
    // G.722's two ends take a moment to adapt to each other, as they do before any call's first turn.
    let lead = Vec::from_iter((0..lead).flat_map(|_| sender.packets(Some(format), frame)));
    sender.press(keys);
    lead.into_iter().chain((0..frames).flat_map(|_| sender.packets(Some(format), frame))).collect()
}

#[test]
fn a_key_is_one_event_as_rfc_4733_has_it() {
    let format = Format { codec: SipCodec::Pcma, key_type: Some(96) };
    let packets = sent(format, "##", &Pcm::silence(SampleRate::NARROWBAND, ms(20)), [0, 10]);
    let packets = Vec::from_iter(packets.iter().map(|it| RtpPacket::parse(it).unwrap()));
    let start = packets[0].timestamp();
    let seen = packets.iter().map(|it| {
        (it.payload_type(), it.marker_bit(), it.timestamp().wrapping_sub(start), &it.payload()[..4])
    });
    let (end, quiet) = ((96, false, 0, &[11, 0x8a, 3, 32][..]), &[0xd5; 4][..]);
    let expected = [
        (96, true, 0, &[11, 10, 0, 160][..]),
        (96, false, 0, &[11, 10, 1, 64]),
        (96, false, 0, &[11, 10, 1, 224]),
        (96, false, 0, &[11, 10, 2, 128]),
        end,
        end,
        end,
        (8, false, 800, quiet),
        (8, false, 960, quiet),
        (8, false, 1_120, quiet),
        (8, false, 1_280, quiet),
        (96, true, 1_440, &[11, 10, 0, 160]),
    ];
    assert_eq!(Vec::from_iter(seen), expected);
}

#[test]
fn with_no_events_a_key_is_its_two_tones_in_every_codec() {
    let wide = (SipCodec::G722, SampleRate::WIDEBAND);
    let narrow = SipCodec::ALL.iter().map(|&codec| (codec, SampleRate::NARROWBAND));
    for (codec, rate) in narrow.chain([wide]) {
        let (mut wire, mut heard) = (Sip::default(), Pcm::silence(rate, ms(0)));
        for packet in
            sent(Format { codec, key_type: None }, "6", &Pcm::silence(rate, ms(20)), [10, 5])
        {
            let Some(Incoming::Audio(pcm)) = wire.decode_binary(ms(0), &packet).unwrap().pop()
            else {
                panic!("no audio")
            };
            heard.rate = pcm.rate;
            heard.samples.extend(pcm.samples);
        }
        heard.samples.drain(..heard.rate.samples_in(ms(200)));
        assert_eq!(heard.duration(), ms(100));
        let level = |hertz: f64| {
            let step = std::f64::consts::TAU * hertz / f64::from(heard.rate.hertz());
            let part = |wave: fn(f64) -> f64| -> f64 {
                (0..)
                    .zip(&heard.samples)
                    .map(|(n, &it)| f64::from(it) * wave(step * f64::from(n)))
                    .sum()
            };
            2.0 * part(f64::sin).hypot(part(f64::cos)) / heard.samples.len() as f64
        };
        assert!(
            level(770.0).min(level(1_477.0)) > 6_000.0 && level(1_336.0) < 500.0,
            "{codec} from {rate:?}: {}",
            level(770.0)
        );
    }
}

fn own(is_secure: bool) -> OwnMedia {
    OwnMedia::new("192.0.2.1:4000".parse().unwrap(), SipCodec::ALL, is_secure)
}

fn description(streams: &str) -> Vec<u8> {
    format!("v=0\no=- 1 1 IN IP4 192.0.2.9\ns=-\nc=IN IP4 192.0.2.9\nt=0 0\n{streams}\n").into()
}

#[test]
fn an_offer_is_answered_stream_for_stream() {
    let mut own = own(false);
    assert_eq!(own.offer(), own.offer());
    let hold = "m=video 6 RTP/AVP 31\nm=audio 5004 RTP/AVP 18 8 0 96\nc=IN IP4 192.0.2.7\n\
                a=rtpmap:96 TELEPHONE-EVENT/8000\na=sendonly";
    let far = own.read(&description(hold)).unwrap();
    assert_eq!((far.address, far.hears), ("192.0.2.7:5004".parse().ok(), false));
    assert_eq!(far.format, Format { codec: SipCodec::Pcma, key_type: Some(96) });
    let answer = own.answer(&far);
    for line in [" 2 IN IP4", "m=video 0 RTP/AVP 31\r\nm=audio 4000 RTP/AVP 8 96\r\n", "a=recvonly"]
    {
        assert!(answer.contains(line), "{answer}");
    }
}

#[test]
fn a_secure_call_has_keys_or_no_audio() {
    let (mut caller, callee) = (own(true), own(true));
    assert_eq!(callee.read(caller.offer().as_bytes()).unwrap().key, caller.key.map(|key| (1, key)));
    for (is_secure, streams, words) in [
        (true, "m=audio 6 RTP/AVP 0", "unencrypted"),
        (
            true,
            "m=audio 6 RTP/SAVP 0\na=crypto:1 AES_CM_128_HMAC_SHA1_80 inline:c2hvcnQ=",
            "no key",
        ),
        (false, "m=audio 6 RTP/SAVP 0", "sips:"),
        (false, "m=audio 0 RTP/AVP 0", "no audio"),
        (false, "m=audio 6 RTP/AVP 18", "codecs"),
        (false, "m=audio six RTP/AVP 0", "cannot be read"),
    ] {
        let fault = own(is_secure).read(&description(streams)).unwrap_err().to_string();
        assert!(fault.contains(words), "{streams}: {fault}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn jitter_and_loss_are_told_apart(delays in prop::collection::vec(prop::option::weighted(0.9, 0..50_u64), 40)) {
        let sent = paced(100, 1, 40, LOUD).into_iter().zip(&delays);
        let came = sent.filter_map(|((at, number, time, code), delay)| Some((at + (*delay)?, number, time, code)));
        let (hearing, stats) = hear(came.chain([(0, 0, 80, LOUD), (1_000, 41, 900, LOUD), (1_001, 42, 920, LOUD)]).collect());
        prop_assert_eq!(stats.lost as usize, delays.iter().filter(|delay| delay.is_none()).count());
        prop_assert_eq!(stats.packets + stats.lost, 43);
        prop_assert!(hearing.audible_ms as u64 <= 20 * stats.packets);
    }
}
