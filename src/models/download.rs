//! Reads a remote file from any point, and goes on from where a broken request stopped.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{env, thread};

use indicatif::ProgressBar;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{HeaderMap, Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::catalogue::RemoteFile;
use super::{ModelError, at};
use crate::activity;

const DEFAULT_HUB: &str = "https://huggingface.co";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// A mirror may fetch a whole file before it sends the first byte.
const READ_TIMEOUT: Duration = Duration::from_secs(300);
/// The tries in a row that may bring no byte: where the line fails, and where a server is busy.
const TRIES_ON_A_BAD_LINE: u32 = 3;
const TRIES_WHILE_BUSY: u32 = 7;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// The hub counts requests over five minutes.
const LONGEST_PAUSE: Duration = Duration::from_secs(310);

#[expect(
    deprecated,
    reason = "ring lacks only post-quantum key exchange, and needs no further C library"
)]
static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .user_agent(concat!("voxcheck/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(READ_TIMEOUT))
        .http_status_as_error(false)
        // The hub sends large files on to another host, which must not get the token.
        .redirect_auth_headers(RedirectAuthHeaders::SameHost)
        .build()
        .new_agent()
});

/// The value of an environment variable, unless that is blank.
pub(super) fn setting(variable: &str) -> Option<String> {
    env::var(variable).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Something to fetch. Its URL may hold a secret, so messages have only its `name`.
pub(super) struct Remote {
    pub(super) name: String,
    pub(super) url: String,
    pub(super) authorization: Option<String>,
    /// The variable that selects a mirror.
    pub(super) mirror: &'static str,
}

impl Remote {
    /// A file of the hub at `HF_ENDPOINT`, else of Hugging Face itself.
    pub(super) fn on_hub((repository, revision): (&str, &str), file: &RemoteFile) -> Self {
        let hub = setting("HF_ENDPOINT").unwrap_or(DEFAULT_HUB.into());
        Self {
            name: format!("{repository}/{}", file.path),
            url: format!(
                "{}/{repository}/resolve/{revision}/{}",
                hub.trim_end_matches('/'),
                file.path
            ),
            authorization: setting("HF_TOKEN").map(|token| format!("Bearer {token}")),
            mirror: "HF_ENDPOINT",
        }
    }

    /// Leaves the whole, verified file in `folder`.
    pub(super) fn download(
        &self,
        file: &RemoteFile,
        folder: &Path,
        bar: &ProgressBar,
    ) -> Result<(), ModelError> {
        let path = folder.join(file.name());
        let local = File::options().create(true).append(true).open(&path).map_err(at(&path))?;
        let have = local.metadata().map_err(at(&path))?.len().min(file.size);
        bar.inc(have);
        let mut writer = BufWriter::with_capacity(1 << 20, local);
        io::copy(&mut bar.wrap_read(self.bytes(have, file.size)), &mut writer)
            .and_then(|_| writer.flush())
            .map_err(at(&path))?;
        file.checksum.check_or_delete(&path)
    }

    /// The bytes `from` one offset `until` the end. A failure of the download is an I/O error
    /// that holds a [`ModelError`].
    pub(super) fn bytes(&self, from: u64, until: u64) -> impl Read {
        RemoteBytes { remote: self, position: from, until, body: None }
    }

    /// The first good answer to a request for the bytes `from` an offset on.
    pub(super) fn request(&self, from: u64) -> Result<Response<Body>, ModelError> {
        let (mut on_a_bad_line, mut while_busy) = (0, 0);
        loop {
            let mut request = AGENT.get(&self.url);
            if from > 0 {
                request = request.header("Range", format!("bytes={from}-"));
            }
            if let Some(authorization) = &self.authorization {
                request = request.header("Authorization", authorization);
            }
            let response = match request.call() {
                Ok(response) if response.status().is_success() => return Ok(response),
                Ok(response) => response,
                Err(error) => {
                    self.pause_or_give_up(&mut on_a_bad_line, &error)?;
                    continue;
                }
            };
            let status = response.status();
            while_busy += 1;
            let is_busy = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
            if !is_busy || while_busy == TRIES_WHILE_BUSY {
                return Err(self.refusal(status));
            }
            let pause = asked_pause(response.headers()).unwrap_or(FIRST_PAUSE * (1 << while_busy));
            let (name, pause) = (&self.name, pause.min(LONGEST_PAUSE));
            activity::note(&format!(
                "{name}: the server says {status}; waiting {} s",
                pause.as_secs()
            ));
            thread::sleep(pause);
        }
    }

    fn pause_or_give_up(&self, tries: &mut u32, cause: &dyn ToString) -> Result<(), ModelError> {
        *tries += 1;
        if *tries == TRIES_ON_A_BAD_LINE {
            return Err(self.failure(&cause.to_string()));
        }
        thread::sleep(FIRST_PAUSE * *tries);
        Ok(())
    }

    fn refusal(&self, status: StatusCode) -> ModelError {
        let has_token = self.authorization.as_ref().is_some_and(|it| it.starts_with("Bearer"));
        let is_denied = matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        let hint = if has_token && is_denied { "; check HF_TOKEN" } else { "" };
        self.failure(&format!("the server says {status}{hint}"))
    }

    pub(super) fn failure(&self, cause: &str) -> ModelError {
        let (cause, mirror) = (cause.replace(&self.url, "the address"), self.mirror);
        let reason = format!("{cause}. Run the command again to resume; {mirror} selects a mirror");
        ModelError::Download { file: self.name.clone(), reason }
    }
}

/// The seconds in `Retry-After: 9`, or in the hub's `RateLimit: "resolvers";r=0;t=9`.
fn asked_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok();
    let seconds = |text: &str| text.trim().parse().ok();
    let reset =
        || text("ratelimit")?.split(';').find_map(|it| seconds(it.trim().strip_prefix("t=")?));
    text("retry-after").and_then(seconds).or_else(reset).map(Duration::from_secs)
}

struct RemoteBytes<'a> {
    remote: &'a Remote,
    position: u64,
    until: u64,
    body: Option<ureq::BodyReader<'static>>,
}

impl RemoteBytes<'_> {
    /// Reads from the open request, or a new one. The outer error is final, and the inner is not.
    fn try_to_read(&mut self, buffer: &mut [u8]) -> Result<io::Result<usize>, ModelError> {
        if let Some(body) = &mut self.body {
            return Ok(body.read(buffer));
        }
        let response = self.remote.request(self.position)?;
        let is_resumed = response.status() == StatusCode::PARTIAL_CONTENT;
        let body = self.body.insert(response.into_body().into_reader());
        let mut known = body.take(if is_resumed { 0 } else { self.position });
        Ok(io::copy(&mut known, &mut io::sink()).and_then(|_| body.read(buffer)))
    }
}

impl Read for RemoteBytes<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.until - self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let mut tries = 0;
        loop {
            let cause = match self.try_to_read(&mut buffer[..wanted]).map_err(io::Error::other)? {
                Ok(0) => "it ended early".into(),
                Ok(count) => {
                    self.position += count as u64;
                    return Ok(count);
                }
                Err(error) => error.to_string(),
            };
            self.body = None;
            self.remote.pause_or_give_up(&mut tries, &cause).map_err(io::Error::other)?;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_is_read_from_either_header() {
        let pause = |name: &'static str, value: &str| {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            asked_pause(&headers).map(|pause| pause.as_secs())
        };
        assert_eq!(pause("retry-after", "9"), Some(9));
        assert_eq!(pause("ratelimit", r#""resolvers";r=0;t=55"#), Some(55));
        assert_eq!(pause("retry-after", "Fri, 31 Dec 1999 23:59:59 GMT"), None);
    }
}
