//! Reads a recording as users have it. Only a file with no header is known by its name.

mod edit_list;
mod error;
mod format;
mod g722;
mod mono;
mod padding;
mod wav_header;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::codecs::registry::CodecRegistry;
use symphonia::core::errors::Error as Symphonia;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::meta::MetadataOptions;

pub use error::AudioError;
use error::Problem;
use format::Format;
use mono::Mono;
use padding::Span;

use super::{Pcm, SampleRate};

/// What Opus is decoded at, whichever rate it was made from.
const OPUS_HERTZ: u32 = 48_000;

/// The recording at its own rate, its channels mixed to one.
pub fn read(path: &Path) -> Result<Pcm, AudioError> {
    decode(path, None).map_err(|problem| AudioError { path: path.to_owned(), problem })
}

/// One channel of the recording; 0 is the left.
pub fn read_channel(path: &Path, channel: usize) -> Result<Pcm, AudioError> {
    decode(path, Some(channel)).map_err(|problem| AudioError { path: path.to_owned(), problem })
}

fn decode(path: &Path, channel: Option<usize>) -> Result<Pcm, Problem> {
    let (mut file, mut head) = (File::open(path)?, Vec::new());
    file.by_ref().take(format::HEAD_BYTES).read_to_end(&mut head)?;
    file.rewind()?;
    let format = Format::of(&head, path)?;
    let mut recording = Recording { path, format, channel, reversed_width: None };
    let wav = match format {
        Format::Wav => wav_header::restate(file).map_err(|_| Problem::DamagedWav)?,
        Format::Headerless(encoding, hertz) => wav_header::supply(file, encoding, hertz)?,
        _ => return recording.decode(Box::new(file)).and_then(unless_empty),
    };
    recording.reversed_width = wav.reversed_width;
    let pcm = match (wav.encoding, wav.channels) {
        (wav_header::Encoding::G722, 1) => g722::decode(wav.bytes.into_inner().1, channel)?,
        (encoding, _) => match encoding.foreign_name() {
            Some(name) => return Err(Problem::unsupported(name)),
            None => recording.decode(Box::new(ReadOnlySource::new(wav.bytes)))?,
        },
    };
    unless_empty(pcm)
}

fn unless_empty(pcm: Pcm) -> Result<Pcm, Problem> {
    if pcm.samples.is_empty() { Err(Problem::Empty) } else { Ok(pcm) }
}

/// A file for symphonia to decode.
struct Recording<'a> {
    path: &'a Path,
    format: Format,
    channel: Option<usize>,
    /// The width of the samples, if their bytes come in reverse order.
    reversed_width: Option<usize>,
}

impl Recording<'_> {
    fn decode(&self, source: Box<dyn MediaSource>) -> Result<Pcm, Problem> {
        let undecodable = |cause| self.format.undecodable(cause);
        let mut reader = self.reader(source)?;
        let no_audio = || self.format.undecodable("it has no audio in a codec that voxcheck knows");
        let track = reader.default_track(TrackType::Audio).ok_or_else(no_audio)?.clone();
        let codec = track.codec_params.as_ref().and_then(|it| it.audio()).ok_or_else(no_audio)?;
        let (mut decoder, rate) = self.decoder(codec)?;

        let (mut mono, mut interleaved) = (Mono::new(rate, self.channel), Vec::<f32>::new());
        let mut first_time = None;
        loop {
            let mut packet = match reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == track.id => packet,
                Ok(Some(_)) => continue,
                Ok(None) => break,
                // A stream of unknown length ends this way.
                Err(Symphonia::IoError(it)) if it.kind() == io::ErrorKind::UnexpectedEof => break,
                Err(cause) => return Err(undecodable(cause)),
            };
            if let Some(width) = self.reversed_width {
                packet.data.chunks_mut(width).for_each(<[u8]>::reverse);
            }
            first_time.get_or_insert(packet.pts);
            let block = decoder.decode(&packet).map_err(undecodable)?;
            block.copy_to_vec_interleaved(&mut interleaved);
            mono.append(&interleaved, block.num_planes())?;
        }
        let span = match (self.format, codec.codec, first_time) {
            (Format::Mp4, ..) => Span::of_mp4(self.path, reader.as_mut(), &track, rate)?,
            (_, CODEC_ID_OPUS, _) => Span::of_opus(codec),
            (Format::Matroska, CODEC_ID_AAC, Some(time)) => {
                Span::from_time_zero(time, &track, rate)
            }
            _ => Span::default(),
        };
        span.keep(&mut mono.pcm.samples);
        Ok(mono.pcm)
    }

    fn reader(&self, source: Box<dyn MediaSource>) -> Result<Box<dyn FormatReader>, Problem> {
        let stream = MediaSourceStream::new(source, Default::default());
        let (options, metadata) = (FormatOptions::default(), MetadataOptions::default());
        let probed = symphonia::default::get_probe().probe(&Hint::new(), stream, options, metadata);
        probed.map_err(|cause| match self.format {
            Format::Unmarked => Problem::Unrecognised,
            format => format.undecodable(cause),
        })
    }

    fn decoder(
        &self,
        codec: &AudioCodecParameters,
    ) -> Result<(Box<dyn AudioDecoder>, SampleRate), Problem> {
        let rate_of = |codec: &AudioCodecParameters| {
            SampleRate::try_from(codec.sample_rate.unwrap_or(0)).map_err(Problem::Rate)
        };
        let mut codec = codec.clone();
        if codec.codec == CODEC_ID_OPUS {
            // Given the header, the decoder would take the delay off the first packet alone.
            (codec.sample_rate, codec.extra_data) = (Some(OPUS_HERTZ), None);
        }
        rate_of(&codec)?;
        let mut codecs = CodecRegistry::new();
        symphonia::default::register_enabled_codecs(&mut codecs);
        #[cfg(feature = "opus")]
        codecs.register_audio_decoder::<symphonia_adapter_libopus::OpusDecoder>();
        let decoder = codecs.make_audio_decoder(&codec, &AudioDecoderOptions::default());
        let decoder = decoder.map_err(|cause| self.format.undecodable(cause))?;
        // AAC's own header may give another rate than its container does.
        let rate = rate_of(decoder.codec_params())?;
        Ok((decoder, rate))
    }
}
