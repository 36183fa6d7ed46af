//! The daemon's life: start, load the models, serve, drain. systemd is told of each step.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustix::fs::Mode;
use sd_notify::NotifyState;
use tokio::net::{TcpListener, UnixListener};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::config::Config;
use super::error::{ServeError, failed};
use super::history::History;
use super::log::log;
use super::queue::Queue;
use super::sockets::Sockets;
use super::state::Daemon;
use super::{connections, health, routes};
use crate::engines::{EngineError, Engines};
use crate::judge;
use crate::scenario::JudgeSettings;

const SOCKET_CONNECTIONS: u32 = 20_000;
const LONGEST_LOAD: Duration = Duration::from_secs(15 * 60);
/// How long cancelled calls have to hang up and be saved, and then clients to read the last answers.
const LAST_CALLS: Duration = Duration::from_secs(5);
const LAST_ANSWERS: Duration = Duration::from_secs(1);
const TEND_EVERY: Duration = Duration::from_mins(1);

/// Serves until SIGTERM or Ctrl-C, and the plans under way have ended.
pub(crate) fn serve(config: &Config) -> Result<(), ServeError> {
    let engines = Engines::new(config.engine_options()?);
    let (sockets, state_dir) = (Sockets::open(config)?, config.state_dir()?);
    // All that is written from here on holds what callers and bots said.
    rustix::process::umask(Mode::RWXG | Mode::RWXO);
    let history = History::open(&state_dir, config.retention()).map_err(|error| {
        ServeError::Failed(format!("cannot use the history in {state_dir:?}: {error}"))
    })?;
    if config.engines.preload {
        let patience = NotifyState::ExtendTimeoutUsec(LONGEST_LOAD.as_micros() as u32);
        notify(&[NotifyState::Status("Loading the models"), patience]);
        preload(&engines);
    }
    let daemon = Arc::new(Daemon {
        engines,
        history,
        keeps_calls: config.history.keep_calls,
        history_errors: 0.into(),
        corruption: Default::default(),
        queue: Queue::new(config.queue.max_calls.get().into(), config.queue.max_waiting.into()),
        live: Default::default(),
        started_at: jiff::Timestamp::now(),
        draining: Default::default(),
        stopping: Default::default(),
    });
    let drain = Duration::from_secs(config.queue.drain_seconds.into());
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    runtime.worker_threads(2).thread_name("daemon").thread_keep_alive(Duration::from_secs(1));
    let runtime = runtime.enable_all().build().map_err(failed)?;
    let served = runtime.block_on(run(daemon, sockets, drain));
    // An engine may still be at work for a cancelled call.
    runtime.shutdown_background();
    served.map_err(failed)
}

/// A model that is missing stops only the plans that need it, and may be imported at any time.
fn preload(engines: &Engines) {
    let judge = || match engines.judge_model(&Default::default())?.engine.can_judge {
        true => judge::local(engines, &JudgeSettings::default(), &[])?.engine.prepare(),
        false => Ok(()),
    };
    let loaded: [Result<(), EngineError>; 4] = [
        engines.speech(&Default::default()).and_then(|voice| voice.engine.prepare()),
        engines.silero().and_then(|silero| silero.prepare()),
        engines.transcriber(&Default::default()).and_then(|whisper| whisper.engine.prepare()),
        judge(),
    ];
    loaded.into_iter().filter_map(Result::err).for_each(|error| log(&format!("warning: {error}")));
}

async fn run(daemon: Arc<Daemon>, sockets: Sockets, drain: Duration) -> io::Result<()> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let mut signalled = async || {
        tokio::select! {
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
    };
    let ready = format!("listening on {}", sockets.shown());
    let Sockets { unix, tcp, file: _file } = sockets;
    let clients = Arc::new(Semaphore::new(SOCKET_CONNECTIONS as usize));
    unix.set_nonblocking(true)?;
    let (unix, router) = (UnixListener::from_std(unix)?, routes::for_socket(daemon.clone()));
    tokio::spawn(connections::accept_clients(unix, router, clients.clone()));
    if let Some((tcp, access)) = tcp {
        tcp.set_nonblocking(true)?;
        let (tcp, router) = (TcpListener::from_std(tcp)?, routes::for_tcp(daemon.clone(), access));
        tokio::spawn(connections::accept_readers(tcp, router));
    }
    tokio::spawn(feed_watchdog());
    tokio::spawn(tend_history(daemon.clone()));
    log(&ready);
    notify(&[NotifyState::Ready, NotifyState::Status(&ready)]);

    signalled().await;
    daemon.draining.cancel();
    log("stopping, once the plans under way have ended");
    let last_moment = drain + 2 * LAST_CALLS;
    let patience = NotifyState::ExtendTimeoutUsec(last_moment.as_micros().try_into().unwrap_or(!0));
    notify(&[NotifyState::Stopping, NotifyState::Status("Draining"), patience]);
    tokio::select! {
        _ = timeout(drain, daemon.queue.emptied()) => {}
        () = signalled() => {}
    }
    daemon.stopping.cancel();
    // What is left after this, the next start puts in order.
    let _ = timeout(LAST_CALLS, daemon.queue.emptied()).await;
    let _ = timeout(LAST_ANSWERS, clients.acquire_many(SOCKET_CONNECTIONS)).await;
    let _ = daemon.with_history(History::flush).await;
    Ok(())
}

/// This task shares the calls' threads, so it falls silent if they hang.
async fn feed_watchdog() {
    let Some(period) = sd_notify::watchdog_enabled() else { return };
    while !health::is_stuck() {
        notify(&[NotifyState::Watchdog]);
        sleep(period / 3).await;
    }
    log("error: an engine is stuck; the watchdog will restart the service");
}

/// Prunes the history, and retries what a full disk turned away. Failures are logged.
async fn tend_history(daemon: Arc<Daemon>) {
    loop {
        let _ = daemon.with_history(|history| history.prune(jiff::Timestamp::now())).await;
        let _ = daemon.with_history(History::check_writable).await;
        sleep(TEND_EVERY).await;
    }
}

fn notify(states: &[NotifyState]) {
    if let Err(error) = sd_notify::notify(states) {
        log(&format!("warning: cannot notify systemd: {error}"));
    }
}
