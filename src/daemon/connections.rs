//! Accepts connections and serves HTTP on them, within a limit on their number.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, UnixListener};
use tokio::sync::{Notify, Semaphore};
use tokio::time::timeout;

use super::lock::lock;

const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// Readers over TCP must not use up the descriptors that calls need.
const MOST_READERS: usize = 256;
const LONGEST_READ: Duration = Duration::from_secs(300);
/// When there is no room, how long a reader may hold a connection with no request being answered.
const IDLE_GRACE: Duration = Duration::from_millis(250);

/// Serves as many clients at once as `room` has permits. A plan lasts as long as its connection,
/// so none is ever closed from this side.
pub(super) async fn accept_clients(
    mut listener: UnixListener,
    router: Router,
    room: Arc<Semaphore>,
) {
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let Ok(place) = room.clone().acquire_owned().await else { return };
        let connection = serve(stream, router.clone(), Activity::new());
        tokio::spawn(async move {
            connection.await;
            drop(place);
        });
    }
}

/// Serves readers. When there is no room for one more, the idle connections are closed, so that
/// they cannot keep a scrape waiting.
pub(super) async fn accept_readers(mut listener: TcpListener, router: Router) {
    let (room, crowded) = (Arc::new(Semaphore::new(MOST_READERS)), Arc::new(Notify::new()));
    loop {
        let (stream, _) = Listener::accept(&mut listener).await;
        let place = loop {
            match timeout(IDLE_GRACE / 4, room.clone().acquire_owned()).await {
                Ok(place) => break place,
                Err(_) => crowded.notify_waiters(),
            }
        };
        let (activity, crowded) = (Activity::new(), crowded.clone());
        let connection = timeout(LONGEST_READ, serve(stream, router.clone(), activity.clone()));
        tokio::spawn(async move {
            let in_the_way = async {
                crowded.notified().await;
                while activity.idle_for() < IDLE_GRACE {
                    crowded.notified().await;
                }
            };
            tokio::select! {
                biased;
                _ = connection => {}
                () = in_the_way => {}
            }
            drop(place);
        });
    }
}

/// Since when a connection has had no request being answered; `None` while it has one.
#[derive(Clone)]
struct Activity(Arc<Mutex<Option<Instant>>>);

impl Activity {
    fn new() -> Self {
        Self(Arc::new(Mutex::new(Some(Instant::now()))))
    }

    fn idle_for(&self) -> Duration {
        lock(&self.0).map_or(Duration::ZERO, |since| since.elapsed())
    }
}

async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router, activity: Activity) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |request| {
        let (activity, answer) = (activity.clone(), router.call(request));
        async move {
            *lock(&activity.0) = None;
            let answer = answer.await;
            *lock(&activity.0) = Some(Instant::now());
            answer
        }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
    // A broken connection is its client's affair.
    let _ = http.serve_connection(TokioIo::new(stream), service).await;
}
