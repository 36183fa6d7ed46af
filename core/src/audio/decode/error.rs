//! Why a recording could not be read, and the command that would make it readable.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Why a recording could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}{}", path.display(), problem.conversion(path).unwrap_or_default())]
pub struct AudioError {
    pub(super) path: PathBuf,
    pub(super) problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("this is not WAV, FLAC, Ogg, MP3, M4A or WebM audio; if it is audio, convert it")]
    Unrecognised,
    /// `demuxer` is ffmpeg's name for a format that has no header to know it by.
    #[error("this is {format} audio, which voxcheck cannot decode; convert it")]
    Unsupported { format: &'static str, demuxer: Option<&'static str> },
    #[error("this file does not say its rate or encoding; put in the right ones, and convert it")]
    Unlabelled,
    #[error("this {format} file cannot be decoded ({cause}); convert it")]
    Undecodable { format: &'static str, cause: String },
    #[error("this WAV file's header is cut short or damaged; save the recording again")]
    DamagedWav,
    #[error("{0}; resample it")]
    Rate(String),
    #[error("the file holds no samples")]
    Empty,
    #[error("the recording is longer than {} minutes; cut it shorter", .0.as_secs() / 60)]
    TooLong(Duration),
    #[error("there is no channel {wanted}: the file has {present}, counted from 0")]
    NoSuchChannel { wanted: usize, present: usize },
}

impl Problem {
    pub(super) const fn unsupported(format: &'static str) -> Self {
        Self::Unsupported { format, demuxer: None }
    }

    /// The end of the message, where a command can put the problem right.
    fn conversion(&self, path: &Path) -> Option<String> {
        let (input, output) = match self {
            Self::Unsupported { demuxer: Some(demuxer), .. } => (format!("-f {demuxer} "), ""),
            Self::Unsupported { .. } | Self::Unrecognised | Self::Undecodable { .. } => {
                (String::new(), "")
            }
            Self::Unlabelled => ("-f s16le -ar 8000 ".into(), ""),
            Self::Rate(_) => (String::new(), "-ar 16000 "),
            _ => return None,
        };
        Some(format!(" with: ffmpeg {input}-i {} {output}converted.wav", shell_word(path)))
    }
}

/// `path` as one word of a shell's, or a placeholder if it could not be copied from a terminal.
fn shell_word(path: &Path) -> String {
    // Without `./`, ffmpeg takes `12:30.gsm` for a URL.
    let path = Path::new(".").join(path);
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.and_then(|text| shlex::try_quote(text).ok()).map_or("FILE".into(), Into::into)
}
