use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::audio::Pcm;
use crate::scenario::EventKind;
use crate::timeline::Report;
use crate::wire::carriers::tests::as_sent;

const ACCOUNT: &str = "AC00000000000000000000000000000000";

fn wire() -> Twilio {
    Twilio::new(CallIdentity::default(), Parameters::from([("tenant".into(), "a\"}b".into())]))
}

fn from_bot(wire: &mut Twilio, message: &str) -> Result<Incoming, String> {
    Ok(wire.decode(Duration::ZERO, &message.replace("SID", &wire.stream))?.remove(0))
}

#[test]
fn a_call_has_the_messages_that_twilio_documents() {
    let mut wire = wire();
    let mut mic = wire.mic_encoder(SampleRate::NARROWBAND);
    let frames = vec![mic(&[0; 160]), mic(&[0, i16::MAX, i16::MIN])];
    let sent = [wire.opening(), frames, wire.encode(Outgoing::Keys("1#")), wire.closing()].concat();
    let sent = as_sent(&wire, sent);

    let (stream, call) = (&wire.stream, &webhook::call_sid(&wire.call));
    let numbered = |number: &str, event: &str, body: Value| json!({"event": event, "sequenceNumber": number, "streamSid": stream, event: body});
    let media = |chunk, timestamp, payload| json!({"track": "inbound", "chunk": chunk, "timestamp": timestamp, "payload": payload});
    let start = json!({
        "accountSid": ACCOUNT, "streamSid": stream, "callSid": call, "tracks": ["inbound"],
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
        "customParameters": {"tenant": "a\"}b"},
    });
    let expected = [
        json!({"event": "connected", "protocol": "Call", "version": "1.0.0"}),
        numbered("1", "start", start),
        numbered("2", "media", media("1", "0", BASE64_STANDARD.encode([0xff; 160]))),
        numbered("3", "media", media("2", "20", BASE64_STANDARD.encode([0xff, 0x80, 0x00]))),
        numbered("4", "dtmf", json!({"track": "inbound_track", "digit": "1"})),
        numbered("5", "dtmf", json!({"track": "inbound_track", "digit": "#"})),
        numbered("6", "stop", json!({"accountSid": ACCOUNT, "callSid": call})),
    ];
    assert_eq!(sent, expected);
    assert_eq!((&stream[..2], stream.len(), &call[..2], call.len()), ("MZ", 34, "CA", 34));
    assert_ne!(*stream, self::wire().stream);
}

#[test]
fn media_is_audio_and_clear_an_interruption() {
    let media = r#"{"event":"media","streamSid":"SID","media":{"payload":"\/4AA","track":"x"}}"#;
    let pcm = Pcm { rate: SampleRate::NARROWBAND, samples: vec![0, 32_124, -32_124] };
    assert_eq!(from_bot(&mut wire(), media), Ok(Incoming::Audio(pcm)));
    assert_eq!(
        from_bot(&mut wire(), r#"{"event":"clear","streamSid":"SID"}"#),
        Ok(Incoming::Report(Report::signal(EventKind::BotInterrupted)))
    );
}

#[test]
fn a_malformed_message_is_named_and_not_quoted() {
    let media = |body: &str| format!(r#"{{"event":"media","streamSid":"SID","media":{body}}}"#);
    let wav = BASE64_STANDARD.encode(b"RIFF\0\0\0\0WAVEfmt ");
    for (message, fault) in [
        ("s3cret".into(), "not JSON"),
        (r#""s3cret""#.into(), "no plain JSON object"),
        (r#"{"event":"clear"}"#.into(), "`clear` message without the `streamSid`"),
        (r#"{"event":"clear","streamSid":"s3cret"}"#.into(), "another `streamSid`"),
        (r#"{"event":"mark","streamSid":"SID","mark":"s3cret"}"#.into(), "`mark.name`"),
        (media(r#""s3cret""#), "`media.payload`"),
        (media(r#"{"payload":[1]}"#), "`media.payload`"),
        (media(r#"{"payload":"b's3cret'"}"#), "not base64"),
        (media(&format!(r#"{{"payload":"{wav}"}}"#)), "WAV header"),
    ] {
        let refusal = from_bot(&mut wire(), &message).unwrap_err();
        assert!(refusal.contains(fault) && !refusal.contains("s3cret"), "{refusal}");
    }
}

#[test]
fn a_message_of_another_kind_is_noted_and_ends_nothing() {
    for (message, note) in
        [(r#"{"event":"playAudio"}"#, "`playAudio`"), (r#"{"label":"rtvi-ai"}"#, "no `event`")]
    {
        let noted = from_bot(&mut wire(), message);
        assert!(
            matches!(&noted, Ok(Incoming::Report(Report::Error { text, fatal: false })) if text.contains(note)),
            "{noted:?}"
        );
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_mark_comes_back_under_its_own_name(name in any::<String>()) {
        let mut wire = wire();
        let mark = json!({"event": "mark", "streamSid": wire.stream, "mark": {"name": name}});
        let decoded = wire.decode(Duration::ZERO, &mark.to_string()).unwrap();
        let [Incoming::Mark { echo }] = &decoded[..] else { panic!() };
        prop_assert_eq!(serde_json::from_str::<Value>(echo).unwrap(), mark);
    }
}

#[test]
fn twiml_is_read_up_to_the_verb_that_places_the_call() {
    use twiml::Instruction::*;
    let read = |verbs: &str| {
        twiml::read(
            format!("\u{feff}<Response>\r\n{verbs}</Response>").as_bytes(),
            &mut Default::default(),
        )
    };
    let stream = r#"<Say>Hello</Say><Start><Stream url="wss://other"/></Start>
        <Connect><Stream url="wss://h/ws"><Parameter name="a" value="b&amp;c"/></Stream></Connect><Dial/>"#;
    let parameters = Parameters::from([("a".into(), "b&c".into())]);
    assert_eq!(read(stream), Ok(Stream { url: "wss://h/ws".into(), parameters }));
    let redirect = Redirect { url: "/next".into(), is_get: true };
    assert_eq!(read(r#"<Redirect method="GET"> /next </Redirect>"#), Ok(redirect));
    assert_eq!(read(r#"<Reject reason="busy"/>"#), Ok(Reject { is_busy: true }));
    for verbs in ["", "<Hangup/>", "<Dial>1</Dial>", "<Connect><Room/></Connect>"] {
        assert!(matches!(read(&format!("{verbs}<Pause/>")), Ok(NoStream(_))), "{verbs}");
    }
}

#[test]
fn bad_twiml_is_named_and_not_quoted() {
    let deep = "<a>".repeat(20_000);
    for (xml, words) in [
        ("s3cret", "well-formed"),
        (r#"<Response><Connect><Stream url="?a=1&s3cret;"/></Connect></Response>"#, "well-formed"),
        (r#"<!DOCTYPE a [<!ENTITY b "s3cret">]><Response>&b;</Response>"#, "well-formed"),
        ("<s3cret/>", "<Response>"),
        ("<Response><Connect><Stream/></Connect></Response>", "no `url`"),
        (&deep, "nodes"),
    ] {
        let fault = twiml::read(xml.as_bytes(), &mut Default::default()).unwrap_err();
        assert!(fault.contains(words) && !fault.contains("s3cret"), "{fault}");
    }
}
