//! A file for the node exporter's textfile collector. Counters go on from what the file holds.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::checks::{CheckResult, Metrics};
use crate::report::WriteError;
use crate::text;

const MOST_BYTES: u64 = 64 << 20;

pub(crate) struct MetricsFile(PathBuf);

impl MetricsFile {
    /// Finds now what would keep the file from being written later.
    pub(crate) fn new(path: &Path) -> Result<Self, WriteError> {
        let file = Self(path.to_owned());
        file.read().and_then(|_| file.draft()).map_err(WriteError::at(path))?;
        Ok(file)
    }

    /// Replaces the file whole, so that a scrape never sees half of it.
    pub(crate) fn add(&self, result: &CheckResult) -> Result<(), WriteError> {
        let add = || {
            // Several checks may share the file. A file system without locks loses only that.
            let folder = File::open(self.folder())?;
            let _ = folder.lock();
            let mut metrics = self.read()?;
            metrics.add(result);
            let mut draft = self.draft()?;
            draft.write_all(metrics.render().as_bytes())?;
            draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
            draft.as_file().sync_all()?;
            draft.persist(&self.0)?;
            Ok(())
        };
        add().map_err(WriteError::at(&self.0))
    }

    fn folder(&self) -> &Path {
        self.0.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.folder()).map_err(|error| error.kind().into())
    }

    fn read(&self) -> io::Result<Metrics> {
        let mut metrics = Metrics::default();
        match self.0.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(metrics),
            Ok(found) if !found.is_file() => return Err(io::Error::other("it is not a file")),
            _ => {}
        }
        metrics.read(&text::read_file(&self.0, MOST_BYTES)?).map_err(|line| {
            io::Error::other(format!("its line {line} is not voxcheck's; name another file"))
        })?;
        Ok(metrics)
    }
}
