//! Carries models to a machine with no network, as one tar file.
//!
//! The file holds an index, and then each model's folder as it is in the store, receipt included.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufReader, BufWriter, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checksum::sha256_of_file;
use super::staging::Staging;
use super::{Installed, Model, ModelError, Store, at, catalogue};

const INDEX: &str = "voxcheck-models.json";
const VERSION: u32 = 1;
const MOST_INDEX_BYTES: u64 = 1 << 16;
const MOST_FILES: usize = 10_000;
const BUFFER: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    models: BTreeSet<String>,
}

/// Writes the archive whole or not at all, and returns its SHA-256.
pub(crate) fn export(models: &[(&Model, Installed)], path: &Path) -> Result<String, ModelError> {
    let write = || {
        // The rename would put a file in the place of a device or a pipe.
        if fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is not a plain file; name one, such as models.tar"));
        }
        let folder = path.parent().unwrap_or(path);
        let readable = Permissions::from_mode(0o666);
        let file = tempfile::Builder::new().permissions(readable).tempfile_in(folder)?;
        write_archive(models, file.as_file())?;
        file.persist(path)?.sync_all()?;
        sha256_of_file(path)
    };
    write().map_err(at(path))
}

fn write_archive(models: &[(&Model, Installed)], file: &File) -> io::Result<()> {
    let mut archive = tar::Builder::new(BufWriter::with_capacity(BUFFER, file));
    let mut append = |path: &Path, size, content: &mut dyn Read| {
        let mut header = tar::Header::new_gnu();
        header.set_size(size);
        header.set_mode(0o644);
        archive.append_data(&mut header, path, content)
    };
    let names = models.iter().map(|(model, _)| model.name.clone()).collect();
    let index = serde_json::to_vec(&Index { version: VERSION, models: names })?;
    append(Path::new(INDEX), index.len() as u64, &mut &index[..])?;
    for (model, installed) in models {
        for path in installed.paths() {
            let mut content = File::open(installed.folder.join(path))?;
            append(&Path::new(&model.name).join(path), content.metadata()?.len(), &mut content)?;
        }
    }
    archive.into_inner()?.into_inner()?;
    Ok(())
}

/// Installs the archive's models, once every one of them has verified.
pub(crate) fn import(store: &Store, path: &Path) -> Result<Vec<&'static Model>, ModelError> {
    let refusal = |reason: io::Error| ModelError::Archive { path: path.into(), reason };
    let file = File::open(path).map_err(refusal)?;
    let staging = Staging::open(store)?;
    let models = unpack_and_verify(file, &staging.folder).map_err(|error| match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => at(store.folder())(error),
        _ => refusal(error),
    })?;
    staging.let_all_read().map_err(at(&staging.folder))?;
    for model in &models {
        let _claim = store.claim(model)?;
        store.publish(model, &staging.folder.join(&model.name))?;
    }
    Ok(models)
}

fn unpack_and_verify(file: File, folder: &Path) -> io::Result<Vec<&'static Model>> {
    let mut archive = tar::Archive::new(BufReader::with_capacity(BUFFER, file));
    let mut entries = archive.entries()?;
    let models = match entries.next() {
        Some(Ok(entry)) if entry.path()? == Path::new(INDEX) => read_index(entry)?,
        _ => return Err(io::Error::other("it was not written by `voxcheck models export`")),
    };

    let mut unpacked = BTreeSet::new();
    for entry in entries {
        if unpacked.len() == MOST_FILES {
            return Err(io::Error::other(format!("it holds over {MOST_FILES} files")));
        }
        unpacked.insert(unpack_file(entry?, folder)?);
    }

    let mut listed = BTreeSet::new();
    for model in &models {
        let opened = Installed::open(model, folder.join(&model.name));
        let unfit = |absence| io::Error::other(format!("its {} is {absence}", model.name));
        let installed = opened.map_err(unfit)?;
        let paths =
            BTreeSet::from_iter(installed.paths().map(|path| Path::new(&model.name).join(path)));
        // Checked first, so that a receipt cannot have files elsewhere read.
        if !paths.is_subset(&unpacked) || !installed.file.is_file() {
            return Err(io::Error::other(format!("its {} is incomplete", model.name)));
        }
        installed.verified().map_err(unfit)?;
        listed.extend(paths);
    }
    match unpacked.difference(&listed).next() {
        Some(stray) => Err(io::Error::other(format!("no receipt lists {stray:?}"))),
        None => Ok(models),
    }
}

fn read_index(entry: impl Read) -> io::Result<Vec<&'static Model>> {
    let index: Index = serde_json::from_reader(entry.take(MOST_INDEX_BYTES))?;
    let known = |name: &String| catalogue().find(name).filter(|model| model.name == *name);
    let models = index.models.iter().map(known).collect::<Option<Vec<_>>>();
    models.filter(|models| index.version == VERSION && !models.is_empty()).ok_or_else(|| {
        io::Error::other("its index is damaged, or is from another version of voxcheck")
    })
}

/// Takes only a plain file, and only to a place inside `folder`.
fn unpack_file(mut entry: tar::Entry<impl Read>, folder: &Path) -> io::Result<PathBuf> {
    let path = entry.path()?.into_owned();
    let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
    if !stays_inside || entry.header().entry_type() != tar::EntryType::Regular {
        return Err(io::Error::other(format!("{path:?} is not a plain file inside the store")));
    }
    let target = folder.join(&path);
    fs::create_dir_all(target.parent().unwrap_or(folder))?;
    let mut file = BufWriter::with_capacity(BUFFER, File::create_new(target)?);
    if io::copy(&mut entry, &mut file)? < entry.size() {
        return Err(io::Error::other(format!("it is cut short, in {path:?}; copy it again")));
    }
    file.into_inner()?.sync_all()?;
    Ok(path)
}
