//! Pipecat's WebSocket transport. Each message is one protobuf frame, of audio or of RTVI's JSON.

use std::io::Cursor;
use std::time::Duration;

use prost::Message;

use super::rtvi::{Client, LABEL};
use super::{Frame, Incoming, MicEncoder, Outgoing, Wire, check_message};
use crate::audio::{Pcm, SampleRate, from_le_bytes, to_le_bytes};
use crate::timeline::Report;

#[derive(Message)]
struct PipecatFrame {
    #[prost(oneof = "Content", tags = "2, 4, 5")]
    content: Option<Content>,
}

#[derive(prost::Oneof)]
enum Content {
    #[prost(message, tag = "2")]
    Audio(Audio),
    #[prost(message, tag = "4")]
    Message(Json),
    #[prost(message, tag = "5")]
    Interruption(()),
}

#[derive(Message)]
struct Audio {
    #[prost(bytes = "vec", tag = "3")]
    bytes: Vec<u8>,
    #[prost(uint32, tag = "4")]
    rate: u32,
    #[prost(uint32, tag = "5")]
    channels: u32,
}

#[derive(Message)]
struct Json {
    #[prost(string, tag = "1")]
    text: String,
}

#[derive(Default)]
pub(super) struct Protobuf {
    client: Client,
}

impl Wire for Protobuf {
    fn opening(&self) -> Vec<Frame> {
        vec![json_frame(Client::ready())]
    }

    fn on_connect(&self) -> Option<Report> {
        None
    }

    fn mic_encoder(&self, rate: SampleRate) -> MicEncoder {
        Box::new(move |samples| {
            let audio = Audio { bytes: to_le_bytes(samples), rate: rate.hertz(), channels: 1 };
            frame(Content::Audio(audio))
        })
    }

    fn encode(&mut self, outgoing: Outgoing<'_>) -> Vec<Frame> {
        self.client.encode(outgoing).into_iter().map(json_frame).collect()
    }

    fn decode_binary(&mut self, _: Duration, message: &[u8]) -> Result<Vec<Incoming>, String> {
        let frame = PipecatFrame::decode(message)
            .map_err(|error| format!("sent a message that is not a Pipecat frame ({error})"))?;
        Ok(vec![match frame.content {
            Some(Content::Audio(audio)) => Incoming::Audio(
                pcm(audio).map_err(|why| format!("sent audio that cannot be played ({why})"))?,
            ),
            Some(Content::Message(Json { text })) => {
                check_message(&text)?;
                match self.client.decode(&text) {
                    // A bot may send its own client any JSON at all.
                    Err(_) if !text.contains(LABEL) => Report::Other("message".into()).into(),
                    decoded => decoded?,
                }
            }
            Some(Content::Interruption(())) => Incoming::Clear,
            None => Report::Other("frame".into()).into(),
        }])
    }
}

/// Whether `message` is a frame that holds RTVI, which no other protocol's message is by chance.
pub(super) fn holds_rtvi(message: &[u8]) -> bool {
    let content = PipecatFrame::decode(message).ok().and_then(|frame| frame.content);
    matches!(content, Some(Content::Message(json)) if json.text.contains(LABEL))
}

fn frame(content: Content) -> Frame {
    Frame::Binary(PipecatFrame { content: Some(content) }.encode_to_vec())
}

fn json_frame(text: String) -> Frame {
    frame(Content::Message(Json { text }))
}

fn pcm(Audio { bytes, rate, channels }: Audio) -> Result<Pcm, String> {
    // With `add_wav_header`, each frame is a whole file.
    let samples = if bytes.starts_with(b"RIFF") && bytes.get(8..12) == Some(b"WAVE") {
        let wav = hound::WavReader::new(Cursor::new(bytes)).map_err(|error| error.to_string())?;
        wav.into_samples().collect::<Result<_, _>>().map_err(|error| error.to_string())?
    } else {
        from_le_bytes(&bytes).ok_or("it ends in half a 16-bit sample")?
    };
    Pcm::mixed_down(rate, channels, samples)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::write_wav;
    use crate::scenario::EventKind;

    fn decode(content: Content) -> Result<Incoming, String> {
        let Frame::Binary(bytes) = frame(content) else { panic!() };
        Ok(Protobuf::default().decode_binary(Duration::ZERO, &bytes)?.remove(0))
    }

    #[test]
    fn the_microphones_frame_has_pipecats_field_numbers() {
        let frame = Protobuf::default().mic_encoder(SampleRate::WIDEBAND)(&[0x0102]);
        assert_eq!(frame, Frame::Binary(vec![0x12, 9, 0x1a, 2, 2, 1, 0x20, 0x80, 0x7d, 0x28, 1]));
    }

    #[test]
    fn bare_stereo_and_wrapped_audio_play_alike() {
        let pcm = Pcm { rate: SampleRate::SUPER_WIDEBAND, samples: vec![100, -200] };
        let mut wav = Cursor::new(Vec::new());
        write_wav(&mut wav, &pcm).unwrap();
        let forms = [
            (to_le_bytes(&pcm.samples), 1),
            (to_le_bytes(&[50, 150, -200, -200]), 2),
            (wav.into_inner(), 1),
        ];
        for (bytes, channels) in forms {
            let decoded = decode(Content::Audio(Audio { bytes, rate: 24_000, channels }));
            assert_eq!(decoded, Ok(Incoming::Audio(pcm.clone())));
        }
        for (bytes, rate, channels) in [(vec![0], 8_000, 1), (vec![], 1, 1), (vec![0; 2], 8_000, 2)]
        {
            assert!(decode(Content::Audio(Audio { bytes, rate, channels })).is_err());
        }
    }

    #[test]
    fn a_message_is_rtvi_or_the_bots_own_and_an_interruption_clears() {
        let json = |text: &str| decode(Content::Message(Json { text: text.into() }));
        let report = Report::signal(EventKind::LlmStarted).into();
        assert_eq!(json(r#"{"label":"rtvi-ai","type":"bot-llm-started"}"#), Ok(report));
        assert_eq!(json(r#"{"score":3}"#), Ok(Report::Other("message".into()).into()));
        assert!(json(r#"{"label":"rtvi-ai""#).is_err());
        assert_eq!(decode(Content::Interruption(())), Ok(Incoming::Clear));
    }
}
