//! The sockets that the daemon listens on: its own, or systemd's.

use std::fs::{self, Permissions};
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use listenfd::ListenFd;

use super::access::Access;
use super::config::{Config, DEFAULT_SOCKET, Listen};
use super::error::{ServeError, failed, setting};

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
        refuse_idle_settings(config, unix.as_ref(), tcp.as_ref())?;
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
        let path = config.socket.as_deref().unwrap_or(Path::new(DEFAULT_SOCKET));
        let unix = bind_unix(path).map_err(|error| {
            setting(format!("cannot listen on {path:?}: {error}; name another with --socket"))
        })?;
        Ok(Self { unix, tcp, file: Some(SocketFile(path.into())) })
    }

    pub(super) fn shown(&self) -> String {
        let unix = self.unix.local_addr().ok();
        let unix = unix.as_ref().and_then(|it| it.as_pathname()).map(|it| it.display().to_string());
        let tcp = self.tcp.as_ref().and_then(|(tcp, _)| tcp.local_addr().ok());
        Vec::from_iter(unix.into_iter().chain(tcp.map(|it| format!("http://{it}")))).join(" and ")
    }
}

/// Refuses a setting that would have no effect, given the sockets that systemd passed.
fn refuse_idle_settings(
    config: &Config,
    unix: Option<&UnixListener>,
    tcp: Option<&TcpListener>,
) -> Result<(), ServeError> {
    if let (Some(named), Some(unix)) = (&config.socket, unix) {
        let address = unix.local_addr().map_err(failed)?;
        let passed = address.as_pathname().unwrap_or(Path::new(""));
        if named.canonicalize().ok() != passed.canonicalize().ok() {
            return Err(setting(format!(
                "systemd passes the socket {passed:?}, so {named:?} would not be used; remove \
                 --socket or `socket`, or change the socket unit"
            )));
        }
    }
    if let (Some(Listen(named)), Some(tcp)) = (config.listen, tcp) {
        let passed = tcp.local_addr().map_err(failed)?;
        if named != passed {
            return Err(setting(format!(
                "systemd passes the address {passed}, so {named} would not be used; remove \
                 --listen or `listen`, or change the socket unit"
            )));
        }
    }
    if config.token_file.is_some() && config.listen.is_none() && tcp.is_none() {
        return Err(setting(
            "a token guards only TCP, and there is no TCP port; add --listen, or remove \
             --token-file or `token_file`",
        ));
    }
    Ok(())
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
