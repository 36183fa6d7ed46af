//! Results that are slow to make, kept on disk and shared between processes.
//!
//! An entry is one file, written whole and then renamed. Nothing here can fail a run: an entry
//! that cannot be read, or is damaged, is a miss, and one that cannot be written is dropped.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::models::{Store, sha256_hex};

const FORMAT: &str = "v1";
const CAPACITY: u64 = 512 << 20;
/// Even the smallest file takes this much of the disk.
const BLOCK: u64 = 4096;

#[derive(Debug, Clone)]
pub(crate) struct DiskCache {
    folder: PathBuf,
    capacity: u64,
    /// Whether other users may read it, as a service does what root has installed.
    is_public: bool,
    /// What may still be written before the folder is measured again.
    allowance: Arc<AtomicU64>,
}

impl DiskCache {
    pub(super) fn new(root: &Path, room: &str) -> Self {
        let folder = root.join(format!("{room}-{FORMAT}"));
        Self { folder, capacity: CAPACITY, is_public: false, allowance: Arc::default() }
    }

    /// What was made from the models as they were installed.
    pub(crate) fn in_store(store: &Store) -> Self {
        Self { is_public: true, ..Self::new(store.folder(), ".warm") }
    }

    pub(crate) fn is_writable(&self) -> bool {
        self.new_file().is_ok()
    }

    fn new_file(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.folder)?;
        let file = NamedTempFile::new_in(&self.folder)?;
        if self.is_public {
            fs::set_permissions(&self.folder, Permissions::from_mode(0o755))?;
            fs::set_permissions(&file, Permissions::from_mode(0o644))?;
        }
        Ok(file)
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Vec<u8>> {
        let name = sha256_hex(key);
        let mut file = File::open(self.folder.join(&name)).ok()?;
        let (mut stored_seal, mut value) = ([0; 32], Vec::new());
        file.read_exact(&mut stored_seal).ok()?;
        file.read_to_end(&mut value).ok()?;
        // The time of last use orders eviction. A read-only cache still serves.
        let _ = file.set_modified(SystemTime::now());
        (stored_seal == seal(&name, &value)).then_some(value)
    }

    pub(crate) fn put(&self, key: &[u8], value: &[u8]) {
        let _ = self.write(&sha256_hex(key), value);
    }

    fn write(&self, name: &str, value: &[u8]) -> io::Result<()> {
        let mut file = self.new_file()?;
        file.write_all(&seal(name, value))?;
        file.write_all(value)?;
        let size = file.persist(self.folder.join(name))?.metadata()?.len().next_multiple_of(BLOCK);
        let spend = |left: u64| left.checked_sub(size);
        if self.allowance.fetch_update(Ordering::Relaxed, Ordering::Relaxed, spend).is_err() {
            self.evict()?;
        }
        Ok(())
    }

    /// Deletes the entries longest unused, until the next allowance fits.
    fn evict(&self) -> io::Result<()> {
        let allowance = self.capacity / 8;
        let mut entries = Vec::from_iter(fs::read_dir(&self.folder)?.filter_map(|entry| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
        }));
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.capacity - allowance {
                // Another process may have got there first.
                let _ = fs::remove_file(path);
            }
        }
        self.allowance.store(allowance, Ordering::Relaxed);
        Ok(())
    }
}

/// Ties a value to its key.
fn seal(name: &str, value: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(name).chain_update(value).finalize().into()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn path_of(cache: &DiskCache, key: &[u8]) -> PathBuf {
        cache.folder.join(sha256_hex(key))
    }

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let root = tempfile::tempdir().unwrap();
        let cache = DiskCache::new(root.path(), "test");
        cache.put(b"key", b"value");
        assert_eq!(cache.get(b"key").unwrap(), b"value");
        let whole = fs::read(path_of(&cache, b"key")).unwrap();

        fs::write(path_of(&cache, b"other"), &whole).unwrap();
        assert_eq!(cache.get(b"other"), None);
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            for damaged in [&flipped[..], &whole[..index]] {
                fs::write(path_of(&cache, b"key"), damaged).unwrap();
                assert_eq!(cache.get(b"key"), None);
            }
        }
    }

    #[test]
    fn it_stays_within_its_capacity_and_keeps_what_is_used() {
        let root = tempfile::tempdir().unwrap();
        let cache = DiskCache { capacity: 16 * BLOCK, ..DiskCache::new(root.path(), "test") };
        cache.put(b"used", b"value");
        for key in 0..100_u8 {
            cache.put(&[key], b"value");
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key.into());
            File::open(path_of(&cache, &[key])).unwrap().set_modified(long_ago).unwrap();
            assert!(cache.get(b"used").is_some());
            assert!(fs::read_dir(&cache.folder).unwrap().count() <= 16);
        }
        assert_eq!((cache.get(&[0]), cache.get(&[99]).is_some()), (None, true));
    }

    #[test]
    fn readers_beside_writers_see_only_whole_values() {
        let root = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for byte in 0..4_u8 {
                let cache = DiskCache::new(root.path(), "test");
                scope.spawn(move || {
                    for _ in 0..20 {
                        cache.put(b"key", &[byte; 50_000]);
                        let value = cache.get(b"key").unwrap();
                        assert_eq!(value, [value[0]; 50_000]);
                    }
                });
            }
        });
    }

    #[test]
    fn a_folder_that_cannot_be_written_only_misses() {
        let file = NamedTempFile::new().unwrap();
        let cache = DiskCache::new(file.path(), "test");
        cache.put(b"key", b"value");
        assert_eq!(cache.get(b"key"), None);
    }
}
