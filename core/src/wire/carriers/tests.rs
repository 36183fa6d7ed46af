use std::time::Duration;

use serde_json::{Value, json};

use super::message::clear;
use crate::audio::{Pcm, SampleRate};
use crate::scenario::WireKind::{self, Exotel, Plivo, Telnyx, Vonage};
use crate::wire::{Frame, Incoming, Outgoing, Parameters, Wire, WireOptions, open};

/// `frames` as the bot reads them.
pub(super) fn as_sent(wire: &dyn Wire, frames: Vec<Frame>) -> Vec<Value> {
    let mut numbering = wire.numbering();
    let read = |frame| match frame {
        Frame::Text(text) => serde_json::from_str(&numbering(text)).unwrap(),
        other => panic!("{other:?}"),
    };
    frames.into_iter().map(read).collect()
}

fn wire(kind: WireKind) -> Box<dyn Wire> {
    open(kind, WireOptions::default(), &Parameters::from([("a".into(), "b\"".into())])).unwrap()
}

fn decode(kind: WireKind, message: Value) -> Result<Incoming, String> {
    Ok(wire(kind).decode(Default::default(), &message.to_string())?.remove(0))
}

fn audio(hertz: u32, samples: &[i16]) -> Incoming {
    Incoming::Audio(Pcm { rate: SampleRate::new(hertz).unwrap(), samples: samples.to_vec() })
}

#[test]
fn parameters_and_keys_stand_where_each_carrier_puts_them() {
    for (kind, parameter, value, key) in [
        (Telnyx, "/start/custom_parameters/a", "b\"", "/dtmf/digit"),
        (Exotel, "/start/custom_parameters/a", "b\"", "/dtmf/digit"),
        (Plivo, "/extra_headers", "a=b\"", "/dtmf/digit"),
        (Vonage, "/a", "b\"", "/digit"),
    ] {
        let mut wire = wire(kind);
        let frames = [wire.opening(), wire.encode(Outgoing::Keys("#"))].concat();
        let [.., start, press] = &as_sent(&*wire, frames)[..] else { panic!("{kind}") };
        assert_eq!(start.pointer(parameter), Some(&json!(value)), "{start}");
        assert_eq!(press.pointer(key), Some(&json!("#")), "{press}");
    }
}

#[test]
fn each_carrier_plays_its_own_encoding() {
    let media = json!({"event": "media", "media": {"payload": "/4A="}});
    assert_eq!(decode(Telnyx, media.clone()), Ok(audio(8_000, &[0, 32_124])));
    assert_eq!(decode(Exotel, media), Ok(audio(8_000, &[-32_513])));
    let play = |kind: &str, rate: Value| {
        let media = json!({"contentType": kind, "sampleRate": rate, "payload": "/4A="});
        decode(Plivo, json!({"event": "playAudio", "media": media}))
    };
    assert_eq!(play("audio/x-mulaw", json!("8000")), Ok(audio(8_000, &[0, 32_124])));
    assert_eq!(play("audio/x-l16", json!(16_000)), Ok(audio(16_000, &[-32_513])));
    assert!(play("audio/x-mulaw", json!(16_000)).unwrap_err().contains("`sampleRate`"));
    let binary = |bytes: &[u8]| wire(Vonage).decode_binary(Duration::ZERO, bytes);
    assert_eq!(binary(&[0xff, 0x80]), Ok(vec![audio(16_000, &[-32_513])]));
    assert!(binary(&[0]).unwrap_err().contains("half"));
}

#[test]
fn each_carrier_has_a_clear_and_echoes_a_mark() {
    let mark = json!({"event": "mark", "mark": {"name": "here"}});
    for (kind, clearing, mark) in [
        (Telnyx, json!({"event": "clear"}), mark.clone()),
        (Exotel, json!({"event": "clear"}), mark),
        (Plivo, json!({"event": "clearAudio"}), json!({"event": "checkpoint", "name": "here"})),
        (Vonage, json!({"action": "clear"}), json!({"action": "notify", "payload": ["here"]})),
    ] {
        assert_eq!(decode(kind, clearing), Ok(clear()));
        assert!(matches!(decode(kind, mark), Ok(Incoming::Mark { echo }) if echo.contains("here")));
    }
    let stray = decode(Exotel, json!({"event": "clear", "stream_sid": "other"}));
    assert!(stray.unwrap_err().contains("another `stream_sid`"));
}
