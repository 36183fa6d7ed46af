//! The built-in bot: a small RTVI voice bot on loopback, to try voxcheck and to check its clock.
//!
//! The bot writes its own messages and shares no code with `wire/`, so each checks the other.

mod call;
mod engines;
mod messages;
mod playback;
mod rules;
mod turns;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use tokio::net::TcpListener;
use tokio::sync::oneshot;

use crate::audio::Pcm;
use crate::engines::{EngineError, Engines};
use call::Mode;
use engines::{BotEngines, blocking};

/// The scenario that `voxcheck demo` runs against the bot.
pub(crate) const SCENARIO: &str = include_str!("../../scenarios/demo.yaml");

/// How long to wait when `accept` fails, as it does when descriptors run out.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// The sound that the timing-only bot answers with.
pub(crate) fn okay() -> Pcm {
    Pcm { rate: playback::rate(), samples: playback::okay().to_vec() }
}

pub(crate) struct DemoOptions {
    /// 0 for any free port.
    pub(crate) port: u16,
    pub(crate) engines: Engines,
    /// Load no model, and answer each utterance with "Okay" exactly this long after its end.
    pub(crate) timing_only: Option<Duration>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DemoError {
    #[error("the demo bot could not listen on port {port}: {source}")]
    Listen { port: u16, source: io::Error },
    #[error(transparent)]
    Engine(#[from] EngineError),
}

/// A running bot. Dropping it ends its calls.
pub(crate) struct Bot {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Bot {
    /// Loads the models, and only then listens.
    pub(crate) async fn start(options: DemoOptions) -> Result<Self, DemoError> {
        let DemoOptions { port, engines, timing_only } = options;
        let mode = match timing_only {
            Some(delay) => Mode::Timing(delay),
            None => Mode::Talking(Arc::new(blocking(move || BotEngines::load(&engines)).await?)),
        };
        Self::listen(port, mode).await.map_err(|source| DemoError::Listen { port, source })
    }

    /// Starts the bot on its own thread, so that it takes no time from a caller in this process.
    async fn listen(port: u16, mode: Mode) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?.into_std()?;
        let address = listener.local_addr()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (stop, stopped) = oneshot::channel();
        thread::Builder::new().name("demo-bot".into()).spawn(move || {
            runtime.block_on(async {
                tokio::spawn(accept_calls(TcpListener::from_std(listener)?, mode));
                let _ = stopped.await;
                io::Result::Ok(())
            })
        })?;
        Ok(Self { address, _stop: stop })
    }

    pub(crate) fn url(&self) -> String {
        format!("ws://{}/ws", self.address)
    }
}

async fn accept_calls(listener: TcpListener, mode: Mode) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(call::answer(stream, mode.clone()))),
            Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }
}
