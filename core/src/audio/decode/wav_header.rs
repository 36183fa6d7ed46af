//! Restates a WAV header in the one form that symphonia accepts.
//!
//! Real files are also big-endian (RIFX) or 64-bit (RF64), misstate their length, or size the
//! format chunk in their own way. The samples are still symphonia's to decode.

use std::io::{self, BufReader, Read, Seek};

const UNKNOWN_LENGTH: u32 = u32::MAX;
const MOST_CHUNKS: usize = 1_000;
const MOST_FORMAT_BYTES: u64 = 1_024;
/// The widths in bytes of the numbers in a format chunk.
const FORMAT_FIELDS: [usize; 12] = [2, 2, 4, 4, 2, 2, 2, 2, 4, 4, 2, 2];

/// The number by which a WAV header names the encoding of its samples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Encoding(u16);

impl Encoding {
    pub const INTEGER: Self = Self(1);
    const FLOAT: Self = Self(3);
    pub const A_LAW: Self = Self(6);
    pub const MU_LAW: Self = Self(7);
    pub const G722: Self = Self(0x28f);

    /// The name of a telephone codec that symphonia lacks.
    pub fn foreign_name(self) -> Option<&'static str> {
        Some(match self.0 {
            0x22 => "TrueSpeech",
            0x31 => "GSM (WAV49)",
            0x42 => "G.723.1",
            0x45 | 0x64 => "G.726",
            0x83 => "G.729",
            _ if self == Self::G722 => "G.722",
            _ => return None,
        })
    }
}

/// A WAV file under a plain little-endian header.
pub(super) struct PlainWav<R> {
    pub bytes: io::Chain<io::Cursor<Vec<u8>>, io::Take<BufReader<R>>>,
    pub encoding: Encoding,
    pub channels: u16,
    /// For a big-endian file, the width of the samples whose bytes are still to be reversed.
    pub reversed_width: Option<usize>,
}

/// Reads `file`, which begins with `RIFF`, `RIFX` or `RF64` and then `WAVE`, up to its samples.
pub(super) fn restate<R: Read + Seek>(file: R) -> io::Result<PlainWav<R>> {
    let mut file = BufReader::new(file);
    let is_big_endian = next(&mut file)? == *b"RIFX";
    let number = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let file_length = u64::from(number(next(&mut file)?));
    next(&mut file)?;

    let mut format = Vec::new();
    let mut long_length = None;
    for _ in 0..MOST_CHUNKS {
        let (name, length) = (next(&mut file)?, number(next(&mut file)?));
        if name == *b"data" {
            // A recorder that never came back to its header leaves zeros there.
            let is_unfinished = length == 0 && file_length <= file.stream_position()?;
            let is_stated = length != UNKNOWN_LENGTH && !is_unfinished;
            let length = is_stated.then_some(length.into()).or(long_length).unwrap_or(u64::MAX);
            return plain(format, is_big_endian, file.take(length));
        }
        let mut body = Vec::new();
        file.by_ref().take(MOST_FORMAT_BYTES.min(length.into())).read_to_end(&mut body)?;
        file.seek_relative(i64::from(length) + i64::from(length % 2) - body.len() as i64)?;
        match &name {
            b"fmt " => format = body,
            b"ds64" => {
                long_length =
                    body.get(8..).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes)
            }
            _ => {}
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}

/// Puts a header before `samples`, which are mono and have none.
pub(super) fn supply<R: Read>(
    samples: R,
    encoding: Encoding,
    hertz: u32,
) -> io::Result<PlainWav<R>> {
    let width: u16 = if encoding == Encoding::INTEGER { 2 } else { 1 };
    let format: [&[u8]; 6] = [
        &encoding.0.to_le_bytes(),
        &1_u16.to_le_bytes(),
        &hertz.to_le_bytes(),
        &(hertz * u32::from(width)).to_le_bytes(),
        &width.to_le_bytes(),
        &(8 * width).to_le_bytes(),
    ];
    plain(format.concat(), false, BufReader::new(samples).take(u64::MAX))
}

fn plain<R: Read>(
    mut format: Vec<u8>,
    is_big_endian: bool,
    samples: io::Take<BufReader<R>>,
) -> io::Result<PlainWav<R>> {
    if format.len() < 16 {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut rest = if is_big_endian { format.as_mut_slice() } else { &mut [] };
    for width in FORMAT_FIELDS {
        rest.split_off_mut(..width).into_iter().for_each(<[u8]>::reverse);
    }
    let field = |offset: usize| u16::from_le_bytes([format[offset], format[offset + 1]]);
    let (encoding, channels, bits) = (Encoding(field(0)), field(2), usize::from(field(14)));
    // These encodings need no extension; 18 bytes say that it is empty.
    if [Encoding::INTEGER, Encoding::FLOAT, Encoding::A_LAW, Encoding::MU_LAW].contains(&encoding) {
        format.truncate(16);
        format.resize(18, 0);
    }
    format.resize(format.len().next_multiple_of(2), 0);
    let (unknown, format_length) =
        (UNKNOWN_LENGTH.to_le_bytes(), (format.len() as u32).to_le_bytes());
    let header: [&[u8]; 7] =
        [b"RIFF", &unknown, b"WAVEfmt ", &format_length, &format, b"data", &unknown];
    Ok(PlainWav {
        bytes: io::Cursor::new(header.concat()).chain(samples),
        encoding,
        channels,
        reversed_width: is_big_endian.then_some(bits.div_ceil(8).max(1)),
    })
}

fn next(file: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut bytes = [0; 4];
    file.read_exact(&mut bytes).map(|()| bytes)
}
