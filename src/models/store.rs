//! The folder of installed models: one subfolder each, with a receipt that lists its files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::checksum::{sha256_hex, sha256_of_file};
use super::{Model, ModelError, at};

const RECEIPT: &str = "receipt.json";
const RECEIPT_VERSION: u32 = 1;
pub(super) const WORK: &str = ".work";

#[derive(Debug, Serialize, Deserialize)]
struct Receipt {
    version: u32,
    recipe: String,
    files: Vec<StoredFile>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredFile {
    path: PathBuf,
    size: u64,
    sha256: String,
}

/// Why a model cannot be used. The text follows "NAME is".
#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("missing")]
    Missing,
    #[error("from another version of voxcheck, or for another processor")]
    OutOfDate,
    #[error("damaged ({0})")]
    Damaged(String),
}

/// A model whose files are all there, at their right sizes.
#[derive(Debug)]
pub(crate) struct Installed {
    pub(crate) folder: PathBuf,
    /// The file that the model's engine opens.
    pub(crate) file: PathBuf,
    receipt: Receipt,
}

impl Installed {
    pub(super) fn open(model: &Model, folder: PathBuf) -> Result<Self, Unusable> {
        let receipt = match fs::read(folder.join(RECEIPT)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Unusable::Missing),
            read => read.map_err(|error| damaged(RECEIPT, error))?,
        };
        let receipt: Receipt =
            serde_json::from_slice(&receipt).map_err(|error| damaged(RECEIPT, error))?;
        if receipt.version != RECEIPT_VERSION || receipt.recipe != model.recipe() {
            return Err(Unusable::OutOfDate);
        }
        for StoredFile { path, size, .. } in &receipt.files {
            let found = fs::metadata(folder.join(path)).map_err(|error| damaged(path, error))?;
            if found.len() != *size {
                return Err(damaged(path, format!("{} bytes, not {size}", found.len())));
            }
        }
        Ok(Self { file: folder.join(model.main_file()), folder, receipt })
    }

    /// Reads every byte, and compares with the receipt.
    pub(crate) fn verified(self) -> Result<Self, Unusable> {
        for StoredFile { path, sha256, .. } in &self.receipt.files {
            let found = sha256_of_file(&self.folder.join(path));
            if found.map_err(|error| damaged(path, error))? != *sha256 {
                return Err(damaged(path, "its SHA-256 has changed"));
            }
        }
        Ok(self)
    }

    /// Tells the model's content from any other, without reading it.
    pub(crate) fn fingerprint(&self) -> String {
        let digests: String = self.receipt.files.iter().map(|file| &*file.sha256).collect();
        sha256_hex(digests.as_bytes())
    }

    /// The model's files, the receipt among them, relative to its folder.
    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.receipt.files.iter().map(|file| &*file.path).chain([Path::new(RECEIPT)])
    }

    pub(crate) fn size(&self) -> u64 {
        self.receipt.files.iter().map(|file| file.size).sum()
    }
}

fn damaged(path: impl AsRef<Path>, reason: impl std::fmt::Display) -> Unusable {
    Unusable::Damaged(format!("{:?}: {reason}", path.as_ref()))
}

#[derive(Debug, Clone)]
pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn locate(&self, model: &Model) -> Result<Installed, Unusable> {
        Installed::open(model, self.folder.join(&model.name))
    }

    /// Where unfinished work lies. The folder is inside the store, so that publishing is a rename.
    pub(super) fn work_folder(&self) -> Result<PathBuf, ModelError> {
        let folder = self.folder.join(WORK);
        fs::create_dir_all(&folder).map_err(at(&folder))?;
        Ok(folder)
    }

    /// Waits until no other process is installing `model`. The claim ends when the file closes.
    pub(super) fn claim(&self, model: &Model) -> Result<File, ModelError> {
        let path = self.work_folder()?.join(format!("{}.lock", model.name));
        let file = File::create(&path).map_err(at(&path))?;
        file.lock().map_err(at(&path))?;
        Ok(file)
    }

    /// Puts the finished folder `ready` in the model's place. Any older copy is left at `ready`.
    pub(super) fn publish(&self, model: &Model, ready: &Path) -> Result<(), ModelError> {
        let place = self.folder.join(&model.name);
        if place.exists() {
            refuse_foreign_files(&place, ready).map_err(at(&place))?;
            if renameat_with(CWD, ready, CWD, &place, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
            // Network file systems cannot exchange.
            fs::remove_dir_all(&place).map_err(at(&place))?;
        }
        fs::rename(ready, &place).map_err(at(&place))
    }
}

/// Refuses to replace the folder `place` if it holds a file that neither its receipt lists nor
/// `ready` has a new copy of.
fn refuse_foreign_files(place: &Path, ready: &Path) -> io::Result<()> {
    let receipt = fs::read(place.join(RECEIPT)).ok();
    let receipt = receipt.and_then(|json| serde_json::from_slice::<Receipt>(&json).ok());
    let listed = receipt.map(|receipt| receipt.files).unwrap_or_default();
    for entry in WalkDir::new(place) {
        let entry = entry?;
        let path = entry.path().strip_prefix(place).map_err(io::Error::other)?;
        let is_ours = ready.join(path).exists() || listed.iter().any(|file| file.path == path);
        if !is_ours && !entry.file_type().is_dir() {
            let why = format!("it holds {path:?}, which is not voxcheck's; move that away");
            return Err(io::Error::other(why));
        }
    }
    Ok(())
}

/// Flushes the files in `folder` to disk, and lists them in a receipt there.
pub(super) fn write_receipt(model: &Model, folder: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() {
            File::open(entry.path())?.sync_all()?;
            files.push(StoredFile {
                path: entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_owned(),
                size: entry.metadata()?.len(),
                sha256: sha256_of_file(entry.path())?,
            });
        }
    }
    let receipt = Receipt { version: RECEIPT_VERSION, recipe: model.recipe(), files };
    fs::write(folder.join(RECEIPT), serde_json::to_vec_pretty(&receipt)?)
}
