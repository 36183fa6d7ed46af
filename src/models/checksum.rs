//! Digests of files, in hexadecimal.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use md5::Md5;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{ModelError, at};

/// What a download must hash to.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Checksum {
    Sha256(String),
    /// Used only where the publisher's index gives nothing stronger.
    Md5(String),
}

impl Checksum {
    pub(super) fn hex(&self) -> &str {
        let (Self::Sha256(hex) | Self::Md5(hex)) = self;
        hex
    }

    /// Deletes a file that does not match, so that the next try starts afresh.
    pub(super) fn check_or_delete(&self, path: &Path) -> Result<(), ModelError> {
        let found = match self {
            Self::Sha256(_) => sha256_of_file(path),
            Self::Md5(_) => digest_of_file::<Md5>(path),
        }
        .map_err(at(path))?;
        if found == self.hex() {
            return Ok(());
        }
        fs::remove_file(path).map_err(at(path))?;
        let file = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Err(ModelError::Checksum { file, expected: self.hex().into(), found })
    }
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub(crate) fn sha256_of_file(path: &Path) -> io::Result<String> {
    digest_of_file::<Sha256>(path)
}

fn digest_of_file<D: Digest>(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut digest = D::new();
    let mut buffer = vec![0; 1 << 18];
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hex(&digest.finalize())),
            count => digest.update(&buffer[..count]),
        }
    }
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_digests_match_their_published_vectors_and_a_mismatch_is_deleted() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        fs::write(&path, "abc").unwrap();
        let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        Checksum::Sha256(sha256.into()).check_or_delete(&path).unwrap();
        Checksum::Md5("900150983cd24fb0d6963f7d28e17f72".into()).check_or_delete(&path).unwrap();
        assert!(Checksum::Md5("0".into()).check_or_delete(&path).is_err());
        assert!(!path.exists());
    }
}
