//! Where an archive is unpacked, inside the store and out of its users' sight.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::store::WORK;
use super::{ModelError, Store, at};

/// A folder to unpack in. Dropped, it leaves nothing behind, not even a store that was made for
/// it and has stayed empty.
pub(super) struct Staging {
    pub(super) folder: PathBuf,
    /// The folders above this one that were not there, innermost first.
    made: Vec<PathBuf>,
    _one_import_at_a_time: File,
}

impl Staging {
    pub(super) fn open(store: &Store) -> Result<Self, ModelError> {
        let work = store.folder().join(WORK);
        let is_new = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let made = work.ancestors().take_while(is_new).map(Path::to_owned).collect();
        let lock = File::open(store.work_folder()?).map_err(at(&work))?;
        // A file system that cannot lock a folder loses only this guard.
        let _ = lock.lock();
        let folder = work.join("import");
        // An import that was killed has left gigabytes here.
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(at(&folder))?;
        }
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        Ok(Self { folder, made, _one_import_at_a_time: lock })
    }

    /// Makes the files readable by all, whatever the umask: root imports what a service's user
    /// then reads.
    pub(super) fn let_all_read(&self) -> io::Result<()> {
        let allow = |path: &Path| {
            let mode = if path.is_dir() { 0o755 } else { 0o644 };
            fs::set_permissions(path, Permissions::from_mode(mode))
        };
        self.made.iter().try_for_each(|folder| allow(folder))?;
        WalkDir::new(&self.folder).into_iter().try_for_each(|entry| allow(entry?.path()))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        // Stops at the first that holds anything.
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}
