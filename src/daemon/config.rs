//! The daemon's settings. `systemd/voxcheck.toml` explains each.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::{NonZeroU8, NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;
use std::{env, io};

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use serde::{Deserialize, Deserializer, de};

use super::error::{ServeError, setting};
use super::history::Retention;
use crate::engines::{EngineOptions, GpuDevice};
use crate::models::Profile;
use crate::scenario::identity;
use crate::text::{self, printable};

const DEFAULT_FILE: &str = "/etc/voxcheck/voxcheck.toml";
pub(crate) const DEFAULT_SOCKET: &str = "/run/voxcheck/voxcheck.sock";
const MOST_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) socket: Option<PathBuf>,
    pub(crate) state_dir: Option<PathBuf>,
    #[serde(deserialize_with = "parsed")]
    pub(crate) listen: Option<Listen>,
    pub(crate) token_file: Option<PathBuf>,
    pub(crate) engines: EngineConfig,
    pub(super) queue: QueueConfig,
    pub(super) history: HistoryConfig,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct EngineConfig {
    pub(crate) profile: Profile,
    pub(crate) models_dir: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    own_models: Vec<PathBuf>,
    pub(super) preload: bool,
    threads: Option<NonZeroU8>,
    #[serde(deserialize_with = "parsed")]
    gpu_device: Option<GpuDevice>,
    gpu_layers: Option<u32>,
    gpu_reserve_gb: u32,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct QueueConfig {
    pub(super) max_calls: NonZeroU16,
    pub(super) max_waiting: u16,
    pub(super) drain_seconds: u16,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct HistoryConfig {
    max_days: NonZeroU16,
    max_megabytes: NonZeroU32,
    pub(super) keep_calls: bool,
}

impl Default for EngineConfig {
    fn default() -> Self {
        Self {
            profile: Profile::default(),
            models_dir: None,
            cache_dir: None,
            own_models: Vec::new(),
            preload: true,
            threads: None,
            gpu_device: None,
            gpu_layers: None,
            gpu_reserve_gb: EngineOptions::default().gpu_reserve_gb,
        }
    }
}

impl Default for QueueConfig {
    fn default() -> Self {
        let max_calls = const { NonZeroU16::new(8).unwrap() };
        Self { max_calls, max_waiting: 32, drain_seconds: 60 }
    }
}

impl Default for HistoryConfig {
    fn default() -> Self {
        let max_days = const { NonZeroU16::new(30).unwrap() };
        Self { max_days, max_megabytes: const { NonZeroU32::new(2000).unwrap() }, keep_calls: true }
    }
}

impl Config {
    /// The file that is `named`, or else the system's if there is one.
    pub(crate) fn load(named: Option<&Path>) -> Result<Self, ServeError> {
        let path = named.unwrap_or(Path::new(DEFAULT_FILE));
        let text = match text::read_file(path, MOST_BYTES) {
            Err(error) if named.is_none() && error.kind() == io::ErrorKind::NotFound => "".into(),
            read => read.map_err(|error| setting(format!("cannot read {path:?}: {error}")))?,
        };
        let mut config: Self = toml::from_str(&text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            let line = before.matches('\n').count() + 1;
            setting(printable(&format!("{}:{line}: {}", path.display(), error.message())))
        })?;
        let Self { socket, state_dir, token_file, engines, .. } = &mut config;
        let optional =
            [socket, state_dir, token_file, &mut engines.models_dir, &mut engines.cache_dir];
        for named in optional.into_iter().flatten().chain(&mut engines.own_models) {
            *named = path.with_file_name("").join(&named);
        }
        Ok(config)
    }

    pub(super) fn state_dir(&self) -> Result<PathBuf, ServeError> {
        let of_user = || Some(Xdg::new().ok()?.state_dir()?.join("voxcheck"));
        let found = self.state_dir.clone().or(of_systemd("STATE_DIRECTORY")).or_else(of_user);
        found.ok_or_else(|| setting("there is no home folder for the history; pass --state-dir"))
    }

    /// The named file, or else the service's credential `token`.
    pub(super) fn token_file(&self) -> Option<PathBuf> {
        let credential = of_systemd("CREDENTIALS_DIRECTORY").map(|dir| dir.join("token"));
        self.token_file.clone().or(credential.filter(|file| file.exists()))
    }

    pub(super) fn retention(&self) -> Retention {
        let HistoryConfig { max_days, max_megabytes, .. } = self.history;
        Retention {
            age: Duration::from_hours(24 * u64::from(max_days.get())),
            bytes: i64::from(max_megabytes.get()) * 1_000_000,
        }
    }

    pub(super) fn engine_options(&self) -> Result<EngineOptions, ServeError> {
        let engines = &self.engines;
        // As a scenario's path to a model is resolved, so that the two compare as text.
        let resolved = engines.own_models.iter().map(|file| {
            let unusable = |error| setting(format!("`own_models` has {file:?}: {error}"));
            file.metadata().map(|_| identity(file)).map_err(unusable)
        });
        let in_state = |name| Some(of_systemd("STATE_DIRECTORY")?.join(name));
        let cache_dir = engines.cache_dir.clone().or(of_systemd("CACHE_DIRECTORY"));
        Ok(EngineOptions {
            profile: engines.profile,
            models_dir: engines.models_dir.clone().or(in_state("models")),
            cache_dir: cache_dir.or(in_state("cache")),
            threads: engines.threads.map(Into::into),
            gpu_device: engines.gpu_device,
            gpu_layers: engines.gpu_layers,
            gpu_reserve_gb: engines.gpu_reserve_gb,
            own_models: Some(resolved.collect::<Result<_, _>>()?),
            ..EngineOptions::default()
        })
    }
}

/// The first of the folders that systemd names in `variable`.
fn of_systemd(variable: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os(variable)?).find(|dir| dir.is_absolute())
}

/// A value that is written as its flag's is, in quotes or as a number.
fn parsed<'de, D, T>(from: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = &'static str>,
{
    let text = match toml::Value::deserialize(from)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(de::Error::custom)
}

/// Where TCP listens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Listen(pub(super) SocketAddr);

impl FromStr for Listen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let port = text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>();
        let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
        address.map(Self).map_err(|_| "write a port, or an IP address and a port: 0.0.0.0:9465")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SHIPPED: &str = include_str!("../../systemd/voxcheck.toml");

    fn load(text: &str) -> Result<Config, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Config::load(Some(file.path())).map_err(|error| error.to_string())
    }

    #[test]
    fn the_shipped_file_changes_nothing_and_shows_the_true_defaults() {
        assert_eq!(load(SHIPPED).unwrap(), Config::default());
        let shown =
            load(&SHIPPED.replace("\n#", "\n").replace("\n ", "\n# ").replace("\n\n", "\n"));
        let (shown, default) = (shown.unwrap(), Config::default());
        assert!(shown.listen.is_some() && shown.engines.gpu_device.is_some());
        assert_eq!((shown.socket, shown.queue), (Some(DEFAULT_SOCKET.into()), default.queue));
        assert_eq!(shown.history, default.history);
    }

    #[test]
    fn a_file_loads_as_windows_saves_it_and_its_paths_start_at_its_folder() {
        let config = load("\u{feff}listen = 9465\r\nstate_dir = \"state\"\r\n").unwrap();
        assert_eq!(config.listen, Some(Listen(([127, 0, 0, 1], 9465).into())));
        assert_eq!(config.state_dir, Some(env::temp_dir().join("state")));
    }

    #[test]
    fn a_mistake_is_named_with_its_line() {
        for (text, words) in [
            ("\n[queue]\nmax_call = 2\n", ":3: unknown field `max_call`"),
            ("[queue]\nmax_calls = 0\n", ":2: invalid value"),
            ("listen = \"everywhere\"", ":1: write a port"),
        ] {
            let refusal = load(text).unwrap_err();
            assert!(refusal.contains(words), "{refusal}");
        }
    }
}
