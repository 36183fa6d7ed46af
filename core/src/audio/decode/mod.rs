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
use std::path::{Path, PathBuf};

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

/// Whether a file's name is that of a recording, for a search of a folder.
pub fn is_named_as_audio(path: &Path) -> bool {
    let usual = ["wav", "flac", "ogg", "oga", "opus", "mp3", "m4a", "mp4", "aac", "webm", "mka"];
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    usual.contains(&extension.as_str())
        || !matches!(Format::named(&extension), Ok(Format::Unmarked))
}

/// The recording at its own rate, its channels mixed to one.
pub fn read(path: &Path) -> Result<Pcm, AudioError> {
    decode(path, None).map_err(|problem| AudioError { path: path.to_owned(), problem })
}

/// One channel of the recording; 0 is the left.
pub fn read_channel(path: &Path, channel: usize) -> Result<Pcm, AudioError> {
    decode(path, Some(channel)).map_err(|problem| AudioError { path: path.to_owned(), problem })
}

fn decode(path: &Path, channel: Option<usize>) -> Result<Pcm, Problem> {
    let mut stream = Stream::of(path)?;
    let mut mono = Mono::new(stream.rate, channel);
    while let Some((interleaved, channels)) = stream.next_block()? {
        mono.append(&interleaved, channels)?;
    }
    if mono.pcm.samples.is_empty() { Err(Problem::Empty) } else { Ok(mono.pcm) }
}

/// Samples from -1 to 1, and how many channels take turns in them.
type Block = (Vec<f32>, usize);

/// A recording of any length, read block by block.
pub struct Stream {
    path: PathBuf,
    pub rate: SampleRate,
    blocks: Box<dyn FnMut() -> Result<Option<Block>, Problem> + Send>,
    span: Span,
}

impl Stream {
    pub fn open(path: &Path) -> Result<Self, AudioError> {
        Self::of(path).map_err(|problem| AudioError { path: path.to_owned(), problem })
    }

    /// The next samples of each channel; `None` at the end.
    pub fn next_channels(&mut self) -> Result<Option<Vec<Vec<i16>>>, AudioError> {
        let block = self.next_block();
        let block = block.map_err(|problem| AudioError { path: self.path.clone(), problem })?;
        Ok(block.map(|(interleaved, count)| {
            let whole = |sample: &f32| (sample * 32_768.0).round() as i16;
            let channel = |it| interleaved.iter().skip(it).step_by(count).map(whole).collect();
            (0..count).map(channel).collect()
        }))
    }

    fn next_block(&mut self) -> Result<Option<Block>, Problem> {
        Ok((self.blocks)()?.map(|(mut interleaved, channels)| {
            self.span.keep(&mut interleaved, channels.max(1));
            (interleaved, channels.max(1))
        }))
    }

    fn of(path: &Path) -> Result<Self, Problem> {
        let (mut file, mut head) = (File::open(path)?, Vec::new());
        file.by_ref().take(format::HEAD_BYTES).read_to_end(&mut head)?;
        file.rewind()?;
        let format = Format::of(&head, path)?;
        let mut recording = Recording { path, format, reversed_width: None };
        let wav = match format {
            Format::Wav => wav_header::restate(file).map_err(|_| Problem::DamagedWav)?,
            Format::Headerless(encoding, hertz) => wav_header::supply(file, encoding, hertz)?,
            _ => return recording.stream(Box::new(file)),
        };
        recording.reversed_width = wav.reversed_width;
        match (wav.encoding, wav.channels) {
            (wav_header::Encoding::G722, 1) => Ok(Self {
                path: path.into(),
                rate: SampleRate::WIDEBAND,
                blocks: Box::new(g722::blocks(wav.bytes.into_inner().1)),
                span: Span::after(g722::DELAY),
            }),
            (encoding, _) => match encoding.foreign_name() {
                Some(name) => Err(Problem::unsupported(name)),
                None => recording.stream(Box::new(ReadOnlySource::new(wav.bytes))),
            },
        }
    }
}

/// A file for symphonia to decode.
struct Recording<'a> {
    path: &'a Path,
    format: Format,
    /// The width of the samples, if their bytes come in reverse order.
    reversed_width: Option<usize>,
}

impl Recording<'_> {
    fn stream(&self, source: Box<dyn MediaSource>) -> Result<Stream, Problem> {
        let Self { path, format, reversed_width } = *self;
        let mut reader = self.reader(source)?;
        let no_audio = || format.undecodable("it has no audio in a codec that voxcheck knows");
        let track = reader.default_track(TrackType::Audio).ok_or_else(no_audio)?.clone();
        let codec = track.codec_params.as_ref().and_then(|it| it.audio()).ok_or_else(no_audio)?;
        let (mut decoder, rate) = self.decoder(codec)?;

        let id = track.id;
        let next_packet = move |reader: &mut dyn FormatReader| loop {
            return match reader.next_packet() {
                Ok(Some(packet)) if packet.track_id != id => continue,
                // A stream of unknown length ends this way.
                Err(Symphonia::IoError(it)) if it.kind() == io::ErrorKind::UnexpectedEof => {
                    Ok(None)
                }
                next => next.map_err(|cause| format.undecodable(cause)),
            };
        };
        let mut first = next_packet(reader.as_mut())?;
        let span = match (format, codec.codec, &first) {
            (Format::Mp4, ..) => Span::of_mp4(path, reader.as_mut(), &track, rate)?,
            (_, CODEC_ID_OPUS, _) => Span::of_opus(codec),
            (Format::Matroska, CODEC_ID_AAC, Some(first)) => {
                Span::from_time_zero(first.pts, &track, rate)
            }
            _ => Span::default(),
        };
        let blocks = Box::new(move || {
            let packet =
                first.take().map_or_else(|| next_packet(reader.as_mut()), |it| Ok(Some(it)));
            let Some(mut packet) = packet? else { return Ok(None) };
            if let Some(width) = reversed_width {
                packet.data.chunks_mut(width).for_each(<[u8]>::reverse);
            }
            let (block, mut interleaved) = (decoder.decode(&packet), Vec::new());
            let block = block.map_err(|cause| format.undecodable(cause))?;
            block.copy_to_vec_interleaved(&mut interleaved);
            Ok(Some((interleaved, block.num_planes())))
        });
        Ok(Stream { path: path.into(), rate, blocks, span })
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
