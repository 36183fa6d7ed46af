//! A spawned bot's output, in a file of bounded size that keeps the start and the end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::SetOnce;

use crate::redact::Redactor;

const MOST_BYTES: u64 = 16 << 20;
const LONGEST_LINE: u64 = 64 << 10;
const TAIL_LINES: usize = 20;
const TAIL_BYTES: u64 = 8 << 10;
/// How long the output is waited for. It never ends while any process still has the pipe open.
const CATCH_UP: Duration = Duration::from_millis(500);

pub(crate) struct BotLog {
    pub(crate) path: PathBuf,
    ended: Arc<SetOnce<()>>,
}

impl BotLog {
    /// A log at `path`, and the pipe that fills it.
    pub(crate) fn create(
        path: PathBuf,
        redactor: Option<Redactor>,
    ) -> io::Result<(Self, PipeWriter)> {
        let file =
            File::options().read(true).write(true).create(true).truncate(true).open(&path)?;
        let (mut reader, writer) = io::pipe()?;
        let log = Self { path, ended: Arc::default() };
        let ended = log.ended.clone();
        std::thread::Builder::new().name("bot log".into()).spawn(move || {
            // A full disk must not stall the bot or break its pipe.
            let mut file = BoundedFile::new(file, MOST_BYTES);
            let copied = match &redactor {
                Some(redactor) => copy_masked(&mut reader, &mut file, redactor),
                None => io::copy(&mut reader, &mut file).map(drop),
            };
            if copied.is_err() {
                let _ = io::copy(&mut reader, &mut io::sink());
            }
            let _ = ended.set(());
        })?;
        Ok((log, writer))
    }

    /// Gives what the bot has printed time to reach the file.
    pub(crate) async fn catch_up(&self) {
        let _ = tokio::time::timeout(CATCH_UP, self.ended.wait()).await;
    }

    /// The last lines so far.
    pub(crate) async fn tail(&self) -> io::Result<Vec<String>> {
        self.catch_up().await;
        let file = File::open(&self.path)?;
        let mut bytes = vec![0; TAIL_BYTES as usize];
        let count = file.read_at(&mut bytes, file.metadata()?.len().saturating_sub(TAIL_BYTES))?;
        let text = String::from_utf8_lossy(&bytes[..count]);
        let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).collect();
        Ok(lines[lines.len().saturating_sub(TAIL_LINES)..]
            .iter()
            .map(|&line| line.into())
            .collect())
    }
}

fn copy_masked(from: impl Read, to: &mut impl Write, redactor: &Redactor) -> io::Result<()> {
    let (mut from, mut line) = (BufReader::new(from), Vec::new());
    while from.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line)? > 0 {
        to.write_all(redactor.text(&String::from_utf8_lossy(&line)).as_bytes())?;
        line.clear();
    }
    Ok(())
}

/// A file that, each time it is full, keeps only its first quarter and its last.
struct BoundedFile {
    file: File,
    most_bytes: u64,
    length: u64,
    /// Every byte that was written, kept or not.
    total: u64,
}

impl BoundedFile {
    fn new(file: File, most_bytes: u64) -> Self {
        Self { file, most_bytes, length: 0, total: 0 }
    }

    fn drop_middle(&mut self) -> io::Result<()> {
        let quarter = self.most_bytes / 4;
        let mut end = vec![0; quarter as usize];
        self.file.read_exact_at(&mut end, self.length - quarter)?;
        let note = format!("\n[voxcheck left out {} bytes here]\n", self.total - 2 * quarter);
        let rest = [note.as_bytes(), &end].concat();
        self.file.write_all_at(&rest, quarter)?;
        self.length = quarter + rest.len() as u64;
        self.file.set_len(self.length)
    }
}

impl Write for BoundedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.length == self.most_bytes {
            self.drop_middle()?;
        }
        let room = (self.most_bytes - self.length) as usize;
        let count = self.file.write_at(&bytes[..bytes.len().min(room)], self.length)?;
        self.length += count as u64;
        self.total += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn numbered_lines(count: usize) -> String {
        (0..count).map(|number| format!("{number}\n")).collect()
    }

    #[test]
    fn a_log_is_whole_up_to_its_limit_and_then_loses_only_its_middle() {
        let kept = |text: &str| {
            let file = tempfile::NamedTempFile::new().unwrap();
            BoundedFile::new(file.reopen().unwrap(), 1000).write_all(text.as_bytes()).unwrap();
            std::fs::read_to_string(file).unwrap()
        };
        let printed = numbered_lines(9000);
        assert_eq!(kept(&printed[..1000]), printed[..1000]);

        let log = kept(&printed);
        let (start, rest) = log.split_once("\n[voxcheck left out ").unwrap();
        let (lost, end) = rest.split_once(" bytes here]\n").unwrap();
        assert!(log.len() <= 1000 && start.len() == 250 && end.len() >= 250, "{log}");
        assert!(printed.starts_with(start) && printed.ends_with(end), "{log}");
        assert_eq!(start.len() + lost.parse::<usize>().unwrap() + end.len(), printed.len());
    }

    #[tokio::test]
    async fn the_tail_of_a_long_log_is_its_last_lines() {
        let folder = tempfile::tempdir().unwrap();
        let (log, mut output) = BotLog::create(folder.path().join("bot.log"), None).unwrap();
        output.write_all(numbered_lines(9000).as_bytes()).unwrap();
        drop(output);
        log.ended.wait().await;
        let expected: Vec<_> = (8980..9000).map(|number| number.to_string()).collect();
        assert_eq!(log.tail().await.unwrap(), expected);
    }
}
