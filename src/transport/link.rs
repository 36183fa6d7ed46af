//! The real-time path: one thread that serves every call's sockets and microphone.
//!
//! It stamps what crosses them and does nothing else. It never waits for decoding, inference or
//! the disk, so pings are answered and frames leave on time while those work.

use std::io;
use std::mem;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use super::address::{Address, Target};
use super::alarm::Alarm;
use super::dial_error::DialError;
use super::framed::{Framed, Framing};
use super::mic::{FRAME, Mic};
use super::seam::{Arrivals, Crossing, Departure, Departures, Transport};
use super::sip::SipCall;
use super::webrtc::WebRtcCall;
use super::websocket::WebSocket;
use super::{listener, runner, tcp};
use crate::audio::Pcm;
use crate::engines::priority;
use crate::scenario::WireKind;
use crate::timeline::Closing;
use crate::wire::{Frame, MicEncoder, Numbering, realtime};

/// How long a hang-up waits for what the bot had already sent.
const LONGEST_ROUND_TRIP: Duration = Duration::from_millis(100);

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let runtime =
        Builder::new_multi_thread().worker_threads(1).thread_name("calls").enable_all().build()?;
    runtime.spawn(async { priority::wake_promptly() });
    Ok(runtime)
});

/// How to reach a bot.
pub(crate) struct Dialling {
    pub(crate) wire: WireKind,
    pub(crate) address: Address,
    pub(crate) patience: Duration,
    /// Is told where the bot is waited for, on a wire whose bot connects to its caller.
    pub(crate) on_listening: Box<dyn FnOnce(SocketAddr) + Send>,
}

/// A call's hold on its transport. Dropping it hangs up.
pub(crate) struct Link {
    arrivals: Arc<Arrivals>,
    outbox: mpsc::UnboundedSender<Departure>,
    served: JoinHandle<Option<Closing>>,
    farewell: Duration,
}

/// The caller's side of a link that has yet to be dialled.
struct Caller {
    opening: Vec<Frame>,
    numbering: Numbering,
    mic: Option<(Mic, MicEncoder)>,
    alarm: Alarm,
}

impl Link {
    pub(crate) async fn open(
        dialling: Dialling,
        opening: Vec<Frame>,
        numbering: Numbering,
        mic: Option<(Mic, MicEncoder)>,
    ) -> Result<Self, DialError> {
        let runtime = RUNTIME.as_ref().map_err(DialError::ours)?;
        let open = async move {
            let mut alarm = Alarm::new().map_err(DialError::ours)?;
            if mic.is_some() {
                alarm.at(next_free_phase()).await;
            }
            Caller { opening, numbering, mic, alarm }.dial(dialling).await
        };
        // A set ends its task when it is dropped, so a cancelled call stops dialling.
        let mut dialling = JoinSet::new();
        dialling.spawn_on(open, runtime.handle());
        dialling.join_next().await.expect("the set has a task").map_err(DialError::ours)?
    }

    /// When the call's clock began.
    pub(crate) fn opened(&self) -> Instant {
        self.arrivals.opened
    }

    /// The time, and all that has crossed up to it.
    pub(crate) fn take(&self) -> (Duration, Vec<(Duration, Crossing)>) {
        let (mut state, now) = self.arrivals.lock();
        state.unread_bytes = 0;
        (now, mem::take(&mut state.crossings))
    }

    /// Waits until a message has arrived or the call's clock reads `until`.
    pub(crate) async fn wait(&self, until: Duration) {
        let left = until.saturating_sub(self.arrivals.opened.elapsed());
        let _ = timeout(left, self.arrivals.arrived.notified()).await;
    }

    /// Sends `frames`, and tells when.
    pub(crate) fn send(&self, frames: Vec<Frame>) -> Duration {
        let (_state, now) = self.arrivals.lock();
        // A socket that is gone has said so among the crossings.
        frames.into_iter().for_each(|frame| drop(self.outbox.send(Departure::Frame(frame))));
        now
    }

    /// Puts `speech` before the microphone. Tells when, and when it begins to be captured.
    pub(crate) fn say(&self, speech: Arc<Pcm>) -> (Duration, Duration) {
        let (mut state, now) = self.arrivals.lock();
        (now, state.mic.as_mut().map_or(now, |mic| mic.say(now, speech)))
    }

    /// Waits until all that the bot had sent by now has arrived. Else a fatal error that follows
    /// the last checked event would race the hang-up.
    pub(crate) async fn round_trip(&self) {
        if self.outbox.send(Departure::Ping).is_ok() {
            let _ = timeout(LONGEST_ROUND_TRIP, self.arrivals.ponged.notified()).await;
        }
    }

    /// Sends what is still queued and then `closing`, and hangs up. Returns how the call had
    /// broken, if only the hang-up showed that.
    pub(crate) async fn close(self, closing: Vec<Frame>) -> Option<Closing> {
        {
            // Under the lock, so that no frame of the microphone's follows them.
            let _state = self.arrivals.lock();
            closing.into_iter().for_each(|frame| drop(self.outbox.send(Departure::Frame(frame))));
            drop(self.outbox);
        }
        let abort = self.served.abort_handle();
        let served = timeout(self.farewell, self.served).await;
        abort.abort();
        served.ok()?.ok()?
    }
}

impl Caller {
    async fn dial(self, dialling: Dialling) -> Result<Link, DialError> {
        let Dialling { wire, address, patience, on_listening } = dialling;
        let Address { target, headers, parameters, phone } = &address;
        let url = match target {
            Target::Url(url) => url,
            Target::Sip(uri) => {
                return Ok(self.over(SipCall::dial(uri, headers.as_text(), phone, patience).await?));
            }
        };
        Ok(match wire {
            WireKind::AudioSocket => {
                self.over(Framed(tcp::open(url, patience).await?, Framing::AUDIOSOCKET))
            }
            WireKind::LiveKit => {
                let stream = listener::accept(url, patience, on_listening).await?;
                self.over(Framed(tcp::Stream::Plain(stream), Framing::LIVEKIT))
            }
            WireKind::WebRtc => {
                self.over(WebRtcCall::dial(url, headers, parameters, patience).await?)
            }
            WireKind::Protobuf => self.over(runner::open_socket(url, headers, patience).await?),
            WireKind::Realtime => self
                .over(WebSocket::dial_until_free(url, headers, patience, realtime::is_full).await?),
            _ => self.over(WebSocket::dial(url, headers, patience).await?),
        })
    }

    /// Starts the call's clock.
    fn over<T: Transport>(self, transport: T) -> Link {
        let Self { opening, numbering, mic, alarm } = self;
        let (mic, encoder) = mic.unzip();
        let arrivals = Arc::new(Arrivals::starting_now(mic));
        let (outbox, unsent) = mpsc::unbounded_channel();
        opening.into_iter().for_each(|frame| drop(outbox.send(Departure::Frame(frame))));
        let departures =
            Departures { arrivals: arrivals.clone(), unsent, alarm, encoder, numbering };
        let served = tokio::spawn(async move {
            let arrivals = departures.arrivals.clone();
            let fault = tokio::select! {
                fault = transport.serve(&arrivals, departures) => fault,
                never = arrivals.beat() => match never {},
            };
            arrivals.close(Closing::HungUp);
            fault
        });
        Link { arrivals, outbox, served, farewell: T::FAREWELL }
    }
}

/// A moment within two frames from now, far in phase from those of the latest calls. Microphones
/// that tick together wait for each other, and calls that begin at even steps would.
fn next_free_phase() -> Instant {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    static CALLS: AtomicU32 = AtomicU32::new(0);
    // With its bits reversed, a count goes through the halves, then the quarters, and so on.
    let count = CALLS.fetch_add(1, Ordering::Relaxed);
    let phase = f64::from(count.reverse_bits()) / f64::from(u32::MAX);
    let frames = (FIRST.elapsed().div_duration_f64(FRAME) - phase).ceil();
    *FIRST + FRAME.mul_f64((frames + phase).max(0.0))
}
