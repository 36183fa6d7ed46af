//! Tells a recording's format from its first bytes, or from its name if it has no header.

use std::path::Path;

use super::error::Problem;
use super::wav_header::Encoding;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Wav,
    Mp4,
    Matroska,
    Ogg,
    Flac,
    /// Bare mono samples at this many hertz, as Asterisk and FreeSWITCH store them.
    Headerless(Encoding, u32),
    /// MP3 or AAC frames, if it is audio at all.
    Unmarked,
}

/// How many of a file's first bytes [`Format::of`] looks at.
pub(super) const HEAD_BYTES: u64 = 64;

/// Formats that we cannot decode, by a mark and its offset. They are refused before the probe,
/// which would search their bytes for something like an MP3 frame.
const FOREIGN_MARKS: [(usize, &[u8], &str); 8] = [
    (0, b"FORM", "AIFF"),
    (0, b"caff", "Core Audio (CAF)"),
    (0, b".snd", "Sun AU"),
    (0, b"#!AMR", "AMR"),
    (0, b"#!iLBC", "iLBC"),
    (0, b"NIST_1A", "NIST SPHERE"),
    (0, b"\x30\x26\xb2\x75", "Windows Media"),
    (28, b"Speex   ", "Speex"),
];

const MARKS: [(usize, &[u8], Format); 6] = [
    (8, b"WAVE", Format::Wav),
    (4, b"ftyp", Format::Mp4),
    (0, b"\x1a\x45\xdf\xa3", Format::Matroska),
    (0, b"OggS", Format::Ogg),
    (0, b"fLaC", Format::Flac),
    (0, b"ID3", Format::Unmarked),
];

impl Format {
    pub(super) fn of(head: &[u8], path: &Path) -> Result<Self, Problem> {
        let has = |offset, mark| head.get(offset..).is_some_and(|it: &[u8]| it.starts_with(mark));
        if let Some((.., name)) = FOREIGN_MARKS.iter().find(|(at, mark, _)| has(*at, *mark)) {
            return Err(Problem::unsupported(name));
        }
        match MARKS.iter().find(|(at, mark, _)| has(*at, *mark)) {
            Some((.., format)) => Ok(*format),
            None => Self::named(&path.extension().unwrap_or_default().to_string_lossy()),
        }
    }

    pub(super) fn named(extension: &str) -> Result<Self, Problem> {
        let foreign = |format, demuxer| Problem::Unsupported { format, demuxer: Some(demuxer) };
        let (encoding, hertz) = match extension.to_ascii_lowercase().as_str() {
            "ulaw" | "mulaw" | "ul" | "ulw" | "mu" | "pcmu" => (Encoding::MU_LAW, 8_000),
            "alaw" | "al" | "alw" | "pcma" => (Encoding::A_LAW, 8_000),
            "g722" => (Encoding::G722, 16_000),
            "sln" | "slin" => (Encoding::INTEGER, 8_000),
            "sln12" => (Encoding::INTEGER, 12_000),
            "sln16" => (Encoding::INTEGER, 16_000),
            "sln24" => (Encoding::INTEGER, 24_000),
            "sln32" => (Encoding::INTEGER, 32_000),
            "sln44" => (Encoding::INTEGER, 44_100),
            "sln48" => (Encoding::INTEGER, 48_000),
            "sln96" => (Encoding::INTEGER, 96_000),
            "sln192" => (Encoding::INTEGER, 192_000),
            "gsm" => return Err(foreign("GSM", "gsm")),
            "g729" => return Err(foreign("G.729", "g729")),
            "g723" => return Err(foreign("G.723.1", "g723_1")),
            // Asterisk's `.pcm` is mu-law, and most other programs' is not.
            "raw" | "pcm" => return Err(Problem::Unlabelled),
            _ => return Ok(Self::Unmarked),
        };
        Ok(Self::Headerless(encoding, hertz))
    }

    /// The problem of a file in this format that its decoder gave up on.
    pub(super) fn undecodable(self, cause: impl ToString) -> Problem {
        let format = match self {
            Self::Wav => "WAV",
            Self::Mp4 => "MP4 or M4A",
            Self::Matroska => "WebM or Matroska",
            Self::Ogg => "Ogg",
            Self::Flac => "FLAC",
            Self::Headerless(..) => "headerless",
            Self::Unmarked => "MP3 or AAC",
        };
        Problem::Undecodable { format, cause: cause.to_string() }
    }
}
