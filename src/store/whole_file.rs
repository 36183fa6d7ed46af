//! Replaces a file all at once, so that a full disk or a reader never leaves or finds a part.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    write_with(path, |file| file.write_all(contents.as_ref()))
}

pub(crate) fn write_with<T>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<T>,
) -> io::Result<T> {
    let mode = Permissions::from_mode(0o666); // less the umask, as for any other file
    let dir = path.parent().unwrap_or(Path::new(""));
    let mut draft = tempfile::Builder::new().permissions(mode).tempfile_in(dir)?;
    let filled = fill(draft.as_file_mut())?;
    draft.persist(path)?;
    Ok(filled)
}
