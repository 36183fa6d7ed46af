//! Reads a recording as users have it: WAV, FLAC, Ogg Vorbis or MP3, whatever its name says.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::Duration;

use symphonia::core::codecs::audio::AudioDecoderOptions;
use symphonia::core::errors::Error as Symphonia;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatOptions, FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};
use symphonia::core::meta::MetadataOptions;

use super::{Pcm, SampleRate, wav_header};

const LONGEST: Duration = Duration::from_secs(60 * 60);
/// As many as that at 48 kHz. Silence packs so well that a small file may hold gigabytes.
const MOST_SAMPLES: usize = 60 * 60 * 48_000;
const CONVERT: &str = "convert it with `ffmpeg -i FILE -ac 1 converted.wav`";

/// Formats that we cannot decode, by a mark and its offset. They are refused before the probe,
/// which would search their bytes for something like an MP3 frame.
const FOREIGN_FORMATS: [(usize, &[u8], &str); 8] = [
    (0, b"FORM", "AIFF"),
    (0, b"caff", "Core Audio (CAF)"),
    (0, b".snd", "Sun AU"),
    (0, b"#!AMR", "AMR"),
    (0, b"\x1a\x45\xdf\xa3", "WebM or Matroska"),
    (0, b"\x30\x26\xb2\x75", "Windows Media"),
    (4, b"ftyp", "MP4 or M4A"),
    (28, b"OpusHead", "Ogg Opus"),
];

/// Why a recording could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct AudioError {
    path: PathBuf,
    problem: Problem,
}

#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("this is not WAV, FLAC, Ogg Vorbis or MP3 audio; if it is audio, {CONVERT}")]
    Unrecognised,
    #[error("this is {0} audio, which voxcheck cannot decode; {CONVERT}")]
    Unsupported(&'static str),
    #[error("this {format} file cannot be decoded ({cause}); {CONVERT}")]
    Undecodable { format: &'static str, cause: Symphonia },
    #[error("this WAV file's header is cut short or damaged; save the recording again")]
    DamagedWav,
    #[error("{0}; resample it with `ffmpeg -i FILE -ar 16000 converted.wav`")]
    Rate(String),
    #[error("the file holds no samples")]
    Empty,
    #[error("the recording is longer than {} minutes; cut it shorter", .0.as_secs() / 60)]
    TooLong(Duration),
    #[error("there is no channel {wanted}: the file has {present}, counted from 0")]
    NoSuchChannel { wanted: usize, present: usize },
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
    let (mut reader, reversed_width) = open(path)?;
    let format = reader.format_info().short_name;
    let undecodable = |cause| Problem::Undecodable { format, cause };
    let track = reader.default_track(TrackType::Audio).ok_or(Problem::Empty)?;
    let track_id = track.id;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio());
    let codec = codec.ok_or(Problem::Unrecognised)?;
    let rate = SampleRate::try_from(codec.sample_rate.unwrap_or(0)).map_err(Problem::Rate)?;
    let mut decoder = symphonia::default::get_codecs()
        .make_audio_decoder(codec, &AudioDecoderOptions::default())
        .map_err(undecodable)?;

    let mut samples = Vec::new();
    let mut interleaved = Vec::<f32>::new();
    loop {
        let mut packet = match reader.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            // A stream of unknown length ends this way.
            Err(Symphonia::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => break,
            Err(cause) => return Err(undecodable(cause)),
        };
        if let Some(width) = reversed_width {
            packet.data.chunks_mut(width).for_each(<[u8]>::reverse);
        }
        let block = decoder.decode(&packet).map_err(undecodable)?;
        block.copy_to_vec_interleaved(&mut interleaved);
        append_mono(&interleaved, block.num_planes(), channel, &mut samples)?;
        let longest = LONGEST.min(rate.duration_of(MOST_SAMPLES));
        if rate.duration_of(samples.len()) > longest {
            return Err(Problem::TooLong(longest));
        }
    }
    if samples.is_empty() { Err(Problem::Empty) } else { Ok(Pcm { rate, samples }) }
}

/// The reader, and the width of the samples if their bytes come in reverse order.
fn open(path: &Path) -> Result<(Box<dyn FormatReader>, Option<usize>), Problem> {
    let mut file = File::open(path)?;
    let mut head = Vec::new();
    file.by_ref().take(64).read_to_end(&mut head)?;
    file.rewind()?;
    let has = |offset, mark| head.get(offset..).is_some_and(|rest: &[u8]| rest.starts_with(mark));
    if let Some((.., name)) = FOREIGN_FORMATS.iter().find(|(offset, mark, _)| has(*offset, *mark)) {
        return Err(Problem::Unsupported(name));
    }
    let is_wav = has(8, b"WAVE");
    let (source, reversed_width): (Box<dyn MediaSource>, _) = if is_wav {
        let wav = wav_header::restate(file).map_err(|_| Problem::DamagedWav)?;
        (Box::new(ReadOnlySource::new(wav.bytes)), wav.reversed_width)
    } else {
        (Box::new(file), None)
    };
    let stream = MediaSourceStream::new(source, Default::default());
    let (format, metadata) = (FormatOptions::default(), MetadataOptions::default());
    match symphonia::default::get_probe().probe(&Hint::new(), stream, format, metadata) {
        Ok(reader) => Ok((reader, reversed_width)),
        Err(cause) if is_wav => Err(Problem::Undecodable { format: "WAV", cause }),
        Err(_) => Err(Problem::Unrecognised),
    }
}

fn append_mono(
    interleaved: &[f32],
    present: usize,
    channel: Option<usize>,
    samples: &mut Vec<i16>,
) -> Result<(), Problem> {
    let mixed = match channel {
        Some(wanted) if wanted >= present => {
            return Err(Problem::NoSuchChannel { wanted, present });
        }
        Some(wanted) => wanted..wanted + 1,
        None => 0..present,
    };
    let gain = 32_768.0 / mixed.len() as f32;
    let frames = interleaved.chunks_exact(present.max(1));
    samples
        .extend(frames.map(|all| (all[mixed.clone()].iter().sum::<f32>() * gain).round() as i16));
    Ok(())
}
