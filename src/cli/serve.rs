//! `voxcheck serve`.

use std::path::PathBuf;

use super::engine_flags::StoreFlags;
use super::{Exit, Refusal, descriptors};
use crate::daemon::{self, Config, Listen, ServeError};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The Unix socket, unless systemd passes one [default: /run/voxcheck/voxcheck.sock]
    #[arg(long, value_name = "PATH")]
    socket: Option<PathBuf>,
    /// Settings in TOML, which flags override [default: /etc/voxcheck/voxcheck.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where history is kept [default: systemd's, or voxcheck in the XDG state folder]
    #[arg(long, value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Also serves pages and metrics over TCP, read-only: a port on loopback, or ADDRESS:PORT
    #[arg(long, value_name = "[ADDRESS:]PORT")]
    listen: Option<Listen>,
    /// A file with the token that TCP asks for; any address but loopback needs one
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    #[command(flatten)]
    store: StoreFlags,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    let mut config = Config::load(args.config.as_deref())?;
    config.socket = args.socket.or(config.socket);
    config.state_dir = args.state_dir.or(config.state_dir);
    config.listen = args.listen.or(config.listen);
    config.token_file = args.token_file.or(config.token_file);
    config.engines.profile = args.store.profile.unwrap_or(config.engines.profile);
    config.engines.models_dir = args.store.options().models_dir.or(config.engines.models_dir);
    descriptors::allow_many();
    daemon::serve(&config)?;
    Ok(Exit::Passed)
}

impl From<ServeError> for Refusal {
    fn from(error: ServeError) -> Self {
        match error {
            ServeError::Setting(_) => Self::usage(error),
            ServeError::Failed(_) => Self::undecided(error),
        }
    }
}
