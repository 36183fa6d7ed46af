//! Tells voxcheck's own output from a user's file, before either is replaced or removed.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

/// How much of a file's start is looked at.
const HEAD_BYTES: u64 = 16 << 10;

/// A kind of file that voxcheck writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    Results,
    Junit,
    Summary,
    Bench,
    Page,
    Timeline,
    /// What `judge` writes.
    Verdicts,
    /// What `say` writes.
    Speech,
    CallRecording,
    ModelArchive,
}

/// A file in the way of voxcheck's output.
#[derive(Debug, thiserror::Error)]
#[error("{path:?} is not {what}, so it will not be replaced; move it, or write somewhere else")]
pub(crate) struct ForeignFile {
    pub(super) path: Box<Path>,
    pub(super) what: &'static str,
}

impl FileKind {
    /// Refuses `path` if writing there would lose anything but a file of this kind.
    pub(crate) fn check_replaceable(self, path: &Path) -> Result<(), ForeignFile> {
        // A pipe or a device holds nothing to lose, nor does the file of zeros that a crash leaves.
        let is_ours = |head: Vec<u8>| {
            self.begins(&head) || (head.iter().all(|&byte| byte == 0) && is_all_zeros(path))
        };
        if !path.is_file() || head_of(path).is_ok_and(is_ours) {
            return Ok(());
        }
        Err(ForeignFile { path: path.into(), what: self.description() })
    }

    fn begins(self, head: &[u8]) -> bool {
        let text = String::from_utf8_lossy(head);
        let is_versioned = |key| text.starts_with(r#"{"version":"#) && text.contains(key);
        let is_wav =
            |channels| head.get(8..16) == Some(b"WAVEfmt ") && head.get(22) == Some(&channels);
        match self {
            Self::Results => text.starts_with(r#"{"schema":"#) && text.contains(r#""bot":"#),
            Self::Junit => text.contains(r#"<testsuites name="voxcheck""#),
            Self::Summary => is_versioned(r#""conclusion":"#),
            Self::Bench => is_versioned(r#""settings":"#),
            Self::Page => text.contains("voxcheck</title>"),
            Self::Timeline => is_versioned(r#""scenario":"#),
            // Pipecat's records too. A file of labelled cases has a list for its conversation.
            Self::Verdicts => {
                text.starts_with('{') && text.replace(' ', "").contains(r#""conversation":""#)
            }
            Self::Speech => is_wav(1),
            Self::CallRecording => is_wav(2),
            Self::ModelArchive => text.starts_with("voxcheck-models.json\0"),
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Results | Self::Junit | Self::Summary | Self::Bench | Self::Timeline => {
                "from an earlier run of voxcheck"
            }
            Self::Page => "a report of voxcheck's",
            Self::Verdicts => "a file of the judge's results",
            Self::Speech => "a mono WAV file",
            Self::CallRecording => "a call's recording",
            Self::ModelArchive => "an export of models",
        }
    }
}

fn is_all_zeros(path: &Path) -> bool {
    File::open(path)
        .is_ok_and(|file| BufReader::new(file).bytes().all(|byte| matches!(byte, Ok(0))))
}

fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}
