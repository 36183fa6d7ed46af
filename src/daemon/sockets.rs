//! The sockets that the daemon listens on, its own or systemd's, and the connections that they bring.

use std::fs::{self, Permissions};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use listenfd::ListenFd;
use tokio::sync::Semaphore;

use super::ServeError;
use super::access::Access;
use super::config::{Config, setting};

const HEADER_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct Sockets {
    pub(super) unix: UnixListener,
    pub(super) tcp: Option<(TcpListener, Access)>,
    pub(super) file: Option<SocketFile>,
}

/// A socket's file that this process made, and removes.
pub(super) struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

impl Sockets {
    /// Call this before any thread starts: it changes the environment.
    pub(super) fn open(config: &Config) -> Result<Self, ServeError> {
        let (mut unix, mut tcp, mut passed) = (None, None, ListenFd::from_env());
        for index in 0..passed.len() {
            if let (None, Ok(Some(listener))) = (&unix, passed.take_unix_listener(index)) {
                unix = Some(listener);
            } else if let (None, Ok(Some(listener))) = (&tcp, passed.take_tcp_listener(index)) {
                tcp = Some(listener);
            } else {
                return Err(setting(
                    "systemd may pass one Unix and one TCP stream socket, no more",
                ));
            }
        }
        let access = |address| Access::new(address, config.token_file().as_deref());
        let tcp = match (tcp, config.listen) {
            (Some(tcp), _) => Some(access(tcp.local_addr().map_err(failed)?).map(|it| (tcp, it))?),
            (None, Some(listen)) => {
                let access = access(listen.0)?;
                Some((bind_tcp(listen.0)?, access))
            }
            (None, None) => None,
        };
        if let Some(unix) = unix {
            return Ok(Self { unix, tcp, file: None });
        }
        let path = &config.socket;
        let unix = bind_unix(path).map_err(|error| {
            setting(format!("cannot listen on {path:?}: {error}; name another with --socket"))
        })?;
        Ok(Self { unix, tcp, file: Some(SocketFile(path.clone())) })
    }

    pub(super) fn shown(&self) -> String {
        let unix = self.unix.local_addr().ok();
        let unix = unix.as_ref().and_then(|it| it.as_pathname()).map(|it| it.display().to_string());
        let tcp = self.tcp.as_ref().and_then(|(tcp, _)| tcp.local_addr().ok());
        Vec::from_iter(unix.into_iter().chain(tcp.map(|it| format!("http://{it}")))).join(" and ")
    }
}

pub(super) fn failed(error: io::Error) -> ServeError {
    ServeError::Failed(format!("the daemon cannot start: {error}"))
}

fn bind_tcp(address: SocketAddr) -> Result<TcpListener, ServeError> {
    TcpListener::bind(address)
        .map_err(|error| setting(format!("cannot listen on {address}: {error}")))
}

/// Replaces the socket of a daemon that was killed, and nothing else.
fn bind_unix(path: &Path) -> io::Result<UnixListener> {
    if let Ok(found) = fs::symlink_metadata(path) {
        if !found.file_type().is_socket() {
            return Err(io::Error::other("it exists, and is not a socket"));
        }
        match UnixStream::connect(path) {
            Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                fs::remove_file(path)?
            }
            Err(error) => return Err(error),
            Ok(_) => return Err(io::Error::other("another process is listening there")),
        }
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let listener = UnixListener::bind(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o660))?;
    Ok(listener)
}

/// Serves as many connections at once as `room` has permits, each for at most `longest`.
pub(super) async fn accept(
    mut listener: impl Listener,
    router: Router,
    room: Arc<Semaphore>,
    longest: Duration,
) {
    loop {
        let (stream, _) = listener.accept().await;
        let Ok(place) = room.clone().acquire_owned().await else { return };
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            // A broken connection is its client's affair.
            let _ = tokio::time::timeout(longest, connection).await;
            drop(place);
        });
    }
}
