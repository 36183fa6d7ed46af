//! The files that one call leaves in its folder, measured and read.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use tokio::task::block_in_place;

use super::api::CALL_FILES;

/// How much of a file is read and sent at a time.
const PART_BYTES: u64 = 192 << 10;
/// What a call's folder, and its plan's, are taken to need on disk.
const FOLDER_BYTES: u64 = 2 * 4096;

/// The names of those that `folder` has.
pub(super) fn names(folder: &Path) -> impl Iterator<Item = &'static str> {
    CALL_FILES.into_iter().filter(|name| folder.join(name).is_file())
}

pub(super) fn open_all(folder: &Path) -> io::Result<Vec<(&'static str, File)>> {
    names(folder).map(|name| Ok((name, File::open(folder.join(name))?))).collect()
}

pub(super) fn size_on_disk(folder: &Path) -> i64 {
    let found = names(folder).filter_map(|name| folder.join(name).metadata().ok());
    (found.map(|it| it.len().max(it.blocks() * 512)).sum::<u64>() + FOLDER_BYTES) as i64
}

/// The next bytes of `file`, or `None` at its end.
pub(super) fn next_part(file: &File) -> io::Result<Option<Vec<u8>>> {
    let mut part = Vec::new();
    let length = block_in_place(|| file.take(PART_BYTES).read_to_end(&mut part))?;
    Ok((length > 0).then_some(part))
}
