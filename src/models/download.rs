//! Downloads from Hugging Face, or a mirror of it, going on from where an earlier try stopped.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use indicatif::ProgressBar;
use ureq::Agent;
use ureq::http::StatusCode;
use ureq::tls::{RootCerts, TlsConfig};

use super::catalogue::RemoteFile;
use super::{ModelError, at};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A mirror may fetch a whole file before it sends the first byte.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
const FRUITLESS_TRIES: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(500);

pub(crate) struct Hub {
    endpoint: String,
    agent: Agent,
}

impl Hub {
    /// The hub at `HF_ENDPOINT`, else Hugging Face itself.
    pub(crate) fn from_environment() -> Self {
        let endpoint = env::var("HF_ENDPOINT").ok().filter(|endpoint| !endpoint.is_empty());
        Self::new(endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT))
    }

    #[expect(
        deprecated,
        reason = "ring lacks only post-quantum key exchange, and needs no further C library"
    )]
    fn new(endpoint: &str) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .build();
        let agent = Agent::config_builder()
            .tls_config(tls)
            .user_agent(concat!("voxcheck/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(READ_TIMEOUT))
            .build()
            .new_agent();
        Self { endpoint: endpoint.trim_end_matches('/').into(), agent }
    }

    /// Leaves the whole, verified file in `folder`.
    pub(super) fn download(
        &self,
        (repository, revision): (&str, &str),
        remote: &RemoteFile,
        folder: &Path,
        bar: &ProgressBar,
    ) -> Result<(), ModelError> {
        let url = format!("{}/{repository}/resolve/{revision}/{}", self.endpoint, remote.path);
        let path = folder.join(remote.name());
        let file = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        let length = || file.metadata().map(|metadata| metadata.len()).map_err(at(&path));
        let bar_start = bar.position();
        let (mut furthest, mut fruitless) = (length()?, 0);

        while length()? < remote.size {
            let failure = self.append(&url, remote.size, &file, bar, bar_start).err();
            if length()? > furthest {
                (furthest, fruitless) = (length()?, 0);
                continue;
            }
            fruitless += 1;
            if fruitless == FRUITLESS_TRIES {
                let cause = failure.map_or("it ended early".into(), |error| error.to_string());
                return Err(ModelError::Download {
                    file: format!("{repository}/{}", remote.path),
                    reason: format!(
                        "{cause}. Run the command again to resume; HF_ENDPOINT selects a mirror"
                    ),
                });
            }
            thread::sleep(RETRY_PAUSE * fruitless);
        }
        bar.set_position(bar_start + remote.size);
        remote.checksum.check_or_delete(&path)
    }

    /// One request for the rest of the file.
    fn append(
        &self,
        url: &str,
        size: u64,
        file: &File,
        bar: &ProgressBar,
        bar_start: u64,
    ) -> Result<(), Box<dyn Error>> {
        let mut have = file.metadata()?.len();
        let mut request = self.agent.get(url);
        if have > 0 {
            request = request.header("Range", format!("bytes={have}-"));
        }
        let response = request.call()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            have = 0;
            file.set_len(0)?;
        }
        bar.set_position(bar_start + have);
        let mut body = bar.wrap_read(response.into_body().into_reader().take(size - have));
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        io::copy(&mut body, &mut writer)?;
        Ok(writer.flush()?)
    }
}
