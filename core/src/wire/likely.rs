//! Which wire a bot most likely speaks, when it has not taken a call on the one that was named.

use serde_json::Value;
use url::Url;

use super::rtvi::LABEL;
use super::{Frame, protobuf};
use crate::scenario::WireKind::{self, *};

/// The wire that `url` is the usual address of, unless it is usual for `named` too.
pub fn likely_at(url: &Url, named: WireKind) -> Option<WireKind> {
    let has = |part| url.path().split('/').any(|it| it == part);
    let ends_with = |end| url.path().trim_end_matches('/').ends_with(end);
    let usual: &[WireKind] = match url.scheme() {
        "tcp" => &[AudioSocket, LiveKit],
        "http" | "https" if ends_with("/offer") => &[WebRtc],
        "http" | "https" if ends_with("/start") => &[WebRtc, Protobuf],
        "http" | "https" => &[Twilio, WebRtc, Protobuf],
        _ if has("ws-client") => &[Protobuf],
        _ if has("realtime") => &[Realtime],
        _ if url.path() == "/ws" => &[Eval, Twilio, Telnyx, Plivo, Exotel, Vonage],
        _ => &[],
    };
    usual.first().copied().filter(|_| !usual.contains(&named))
}

/// The wire that `frame` belongs to, if it is plainly not one of `named`.
pub fn speaker_of(frame: &Frame, named: WireKind) -> Option<WireKind> {
    let speakers: &[WireKind] = match frame {
        Frame::Binary(bytes) if protobuf::holds_rtvi(bytes) => &[Protobuf],
        Frame::Text(text) => match serde_json::from_str::<Value>(text).ok()? {
            json if json["type"] == "session.created" => &[Realtime],
            // A phone bot may let an RTVI message slip, which its carrier passes over.
            json if json["label"] == LABEL && matches!(named, Protobuf | Realtime) => &[Eval],
            json if json["streamSid"].is_string()
                && matches!(named, Eval | Protobuf | Realtime) =>
            {
                &[Twilio]
            }
            _ => &[],
        },
        _ => &[],
    };
    speakers.first().copied().filter(|_| !speakers.contains(&named))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Parameters, WireOptions, open};

    #[test]
    fn each_wires_usual_address_is_its_own_and_names_it_to_the_others() {
        let url = |wire: WireKind| wire.capabilities().local_url.replace("{port}", "1").parse();
        for &wire in WireKind::ALL {
            assert_eq!(likely_at(&url(wire).unwrap(), wire), None, "{wire}");
        }
        for wire in [Protobuf, WebRtc, Realtime] {
            assert_eq!(likely_at(&url(wire).unwrap(), Eval), Some(wire));
            assert_eq!(likely_at(&url(Eval).unwrap(), wire), Some(Eval));
        }
    }

    #[test]
    fn a_first_message_names_its_wire() {
        let protobuf = open(Protobuf, WireOptions::default(), &Parameters::new()).unwrap();
        for (frame, wire) in [
            (protobuf.opening().remove(0), Protobuf),
            (Frame::Text(r#"{"type": "session.created"}"#.into()), Realtime),
            (Frame::Text(r#"{"event": "clear", "streamSid": "MZ"}"#.into()), Twilio),
        ] {
            assert_eq!((speaker_of(&frame, Eval), speaker_of(&frame, wire)), (Some(wire), None));
        }
    }
}
