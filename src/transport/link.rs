//! The real-time path: one thread that serves every call's socket and microphone.
//!
//! It stamps what crosses the socket and does nothing else. It never waits for decoding,
//! inference or the disk, so pings are answered and frames leave on time while those work.

use std::io;
use std::mem;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Notify, mpsc};
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use tokio_tungstenite::tungstenite::protocol::frame::coding::CloseCode;
use tokio_tungstenite::tungstenite::{Error, Message, Utf8Bytes};

use super::dial::{DialError, Socket, dial};
use super::limits::{BLOCKED_WRITE, MESSAGE_BYTES, check_arrivals};
use super::mic::{FRAME, Mic};
use crate::audio::Pcm;
use crate::engines::priority;
use crate::timeline::Closing;
use crate::transport::Address;
use crate::wire::{MicEncoder, Numbering};

/// How long a hang-up waits for the bot to close its side.
const FAREWELL: Duration = Duration::from_millis(500);
/// How long a hang-up waits for what the bot had already sent.
const LONGEST_ROUND_TRIP: Duration = Duration::from_millis(100);
/// How often the socket's thread shows that it runs, and the gap that counts as a pause of ours.
const HEARTBEAT: Duration = Duration::from_millis(100);
const SHORTEST_PAUSE: Duration = Duration::from_millis(300);

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let runtime =
        Builder::new_multi_thread().worker_threads(1).thread_name("calls").enable_all().build()?;
    runtime.spawn(async { priority::wake_promptly() });
    Ok(runtime)
});

/// Something that crossed the socket.
pub(crate) enum Crossing {
    Message(Utf8Bytes),
    MicFrame {
        late: Duration,
        captured: Duration,
        pcm: Pcm,
    },
    /// Nothing was read for this long, since this process stood still.
    Paused(Duration),
    Closed(Closing),
}

/// A call's hold on its socket. Dropping it hangs up.
pub(crate) struct Link {
    shared: Arc<Shared>,
    outbox: mpsc::UnboundedSender<Outbound>,
    served: JoinHandle<()>,
}

enum Outbound {
    Text(String),
    Ping,
}

struct Shared {
    opened: Instant,
    state: Mutex<State>,
    arrived: Notify,
    ponged: Notify,
}

struct State {
    crossings: Vec<(Duration, Crossing)>,
    unread_bytes: usize,
    mic: Option<Mic>,
    /// When the socket's thread last ran; `None` once the socket is no longer read.
    heartbeat: Option<Duration>,
}

impl Shared {
    /// The clock is read under the lock, so no stamp is ever earlier than a time already handed out.
    /// Whichever thread first runs after a pause notes it, so that nothing is decided without it.
    fn lock(&self) -> (MutexGuard<'_, State>, Duration) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let now = self.opened.elapsed();
        if let Some(gap) =
            state.heartbeat.map(|beat| now - beat).filter(|&gap| gap >= SHORTEST_PAUSE)
        {
            state.crossings.push((now, Crossing::Paused(gap)));
            state.heartbeat = Some(now);
        }
        (state, now)
    }

    async fn beat(&self) -> Closing {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let (mut state, now) = self.lock();
            state.heartbeat = Some(now);
        }
    }
}

impl Link {
    pub(crate) async fn open(
        address: Address,
        patience: Duration,
        opening: Vec<String>,
        numbering: Numbering,
        mic: Option<(Mic, MicEncoder)>,
    ) -> io::Result<Result<Self, DialError>> {
        let runtime = RUNTIME.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
        let open = async move {
            let mut alarm = Alarm::new()?;
            if mic.is_some() {
                alarm.at(next_free_phase()).await;
            }
            let socket = match dial(&address, patience).await {
                Ok(socket) => socket,
                Err(error) => return Ok(Err(error)),
            };
            let (mic, encoder) = mic.unzip();
            let state = State {
                crossings: Vec::new(),
                unread_bytes: 0,
                mic,
                heartbeat: Some(Duration::ZERO),
            };
            let shared = Arc::new(Shared {
                opened: Instant::now(),
                state: Mutex::new(state),
                arrived: Notify::new(),
                ponged: Notify::new(),
            });
            let (outbox, unsent) = mpsc::unbounded_channel();
            opening.into_iter().for_each(|message| drop(outbox.send(Outbound::Text(message))));
            let writer = Writer { shared: shared.clone(), unsent, alarm, encoder, numbering };
            Ok(Ok(Self { shared, outbox, served: tokio::spawn(serve(socket, writer)) }))
        };
        // A set ends its task when it is dropped, so a cancelled call stops dialling.
        let mut dialling = JoinSet::new();
        dialling.spawn_on(open, runtime.handle());
        dialling.join_next().await.expect("the set has a task").map_err(io::Error::other)?
    }

    /// The time, and all that has crossed up to it.
    pub(crate) fn take(&self) -> (Duration, Vec<(Duration, Crossing)>) {
        let (mut state, now) = self.shared.lock();
        state.unread_bytes = 0;
        (now, mem::take(&mut state.crossings))
    }

    /// Waits until a message has arrived or the call's clock reads `until`.
    pub(crate) async fn wait(&self, until: Duration) {
        let left = until.saturating_sub(self.shared.opened.elapsed());
        let _ = timeout(left, self.shared.arrived.notified()).await;
    }

    /// Sends `message`, and tells when.
    pub(crate) fn send(&self, message: String) -> Duration {
        let (_state, now) = self.shared.lock();
        // A socket that is gone has said so among the crossings.
        let _ = self.outbox.send(Outbound::Text(message));
        now
    }

    /// Puts `speech` before the microphone. Tells when, and when it begins to be captured.
    pub(crate) fn say(&self, speech: Arc<Pcm>) -> (Duration, Duration) {
        let (mut state, now) = self.shared.lock();
        (now, state.mic.as_mut().map_or(now, |mic| mic.say(now, speech)))
    }

    /// Waits until all that the bot had sent by now has arrived. Else a fatal error that follows
    /// the last checked event would race the hang-up.
    pub(crate) async fn round_trip(&self) {
        if self.outbox.send(Outbound::Ping).is_ok() {
            let _ = timeout(LONGEST_ROUND_TRIP, self.shared.ponged.notified()).await;
        }
    }

    /// Sends what is still queued and then `closing`, and closes the socket.
    pub(crate) async fn close(self, closing: Vec<String>) {
        {
            // Under the lock, so that no frame of the microphone's follows them.
            let _state = self.shared.lock();
            closing.into_iter().for_each(|message| drop(self.outbox.send(Outbound::Text(message))));
            drop(self.outbox);
        }
        let abort = self.served.abort_handle();
        let _ = timeout(FAREWELL, self.served).await;
        abort.abort();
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

async fn serve(socket: Socket, writer: Writer) {
    let shared = writer.shared.clone();
    let (sink, stream) = socket.split();
    let closing = tokio::select! {
        closing = read(stream, &shared) => closing,
        closing = writer.write(sink) => closing,
        closing = shared.beat() => closing,
    };
    let (mut state, now) = shared.lock();
    state.crossings.push((now, Crossing::Closed(closing)));
    state.heartbeat = None;
    drop(state);
    shared.ponged.notify_one();
    shared.arrived.notify_one();
}

async fn read(mut stream: SplitStream<Socket>, shared: &Shared) -> Closing {
    let mut count = 0;
    loop {
        let next = stream.next().await;
        count += 1;
        let (unread, now) = (shared.lock().0.unread_bytes, shared.opened.elapsed());
        if let Err(fault) = check_arrivals(count, unread, now) {
            return Closing::Misbehaved(fault);
        }
        match next {
            Some(Ok(Message::Text(text))) => {
                let (mut state, now) = shared.lock();
                state.unread_bytes += text.len() + size_of::<Crossing>();
                state.crossings.push((now, Crossing::Message(text)));
                drop(state);
                shared.arrived.notify_one();
            }
            Some(Ok(Message::Binary(_))) => {
                return Closing::Misbehaved(
                    "sent a binary message, which its protocol does not have".into(),
                );
            }
            Some(Ok(Message::Close(frame))) => {
                // Reading on sends the answer that the bot waits for.
                tokio::spawn(timeout(FAREWELL, async move { stream.next().await }));
                return closed_with(frame);
            }
            Some(Ok(Message::Pong(_))) => shared.ponged.notify_one(),
            Some(Ok(_)) => {}
            Some(Err(Error::Capacity(_))) => {
                return Closing::Misbehaved(format!(
                    "sent a message of over {} MiB",
                    MESSAGE_BYTES >> 20
                ));
            }
            Some(Err(Error::Utf8(_))) => {
                return Closing::Misbehaved("sent text that is not UTF-8".into());
            }
            Some(Err(Error::Protocol(fault)))
                if fault != ProtocolError::ResetWithoutClosingHandshake =>
            {
                return Closing::Misbehaved(format!("broke the WebSocket protocol ({fault})"));
            }
            Some(Err(_)) | None => return Closing::Crashed("no close frame, code 1006".into()),
        }
        // A bot that floods must not hold up the microphones.
        tokio::task::yield_now().await;
    }
}

fn closed_with(frame: Option<CloseFrame>) -> Closing {
    match frame {
        None | Some(CloseFrame { code: CloseCode::Normal | CloseCode::Away, .. }) => {
            Closing::HungUp
        }
        Some(CloseFrame { code, reason }) => {
            Closing::Crashed(format!("close code {code} {reason}").trim_end().into())
        }
    }
}

struct Writer {
    shared: Arc<Shared>,
    unsent: mpsc::UnboundedReceiver<Outbound>,
    alarm: Alarm,
    encoder: Option<MicEncoder>,
    numbering: Numbering,
}

impl Writer {
    async fn write(mut self, mut sink: SplitSink<Socket, Message>) -> Closing {
        loop {
            let due = self.shared.lock().0.mic.as_ref().map(Mic::due);
            let frame_is_due = self.alarm.at(self.shared.opened + due.unwrap_or_default());
            let message = tokio::select! {
                biased;
                message = self.unsent.recv() => message,
                () = frame_is_due, if due.is_some() => self.mic_frame().map(Outbound::Text),
            };
            let last = message.is_none();
            let farewell = CloseFrame { code: CloseCode::Normal, reason: Utf8Bytes::default() };
            let message = match message {
                Some(Outbound::Text(text)) => Message::text((self.numbering)(text)),
                Some(Outbound::Ping) => Message::Ping(Default::default()),
                None => Message::Close(Some(farewell)),
            };
            match timeout(BLOCKED_WRITE, sink.send(message)).await {
                Err(_) => {
                    return Closing::Misbehaved(format!(
                        "read nothing for {} s",
                        BLOCKED_WRITE.as_secs()
                    ));
                }
                Ok(Ok(())) if !last => {}
                // The reader has the last word: a hang-up may still be on its way to it.
                Ok(_) => {
                    tokio::time::sleep(BLOCKED_WRITE).await;
                    return Closing::Crashed("the socket takes no more".into());
                }
            }
        }
    }

    fn mic_frame(&mut self) -> Option<String> {
        let (mut state, now) = self.shared.lock();
        let mic = state.mic.as_mut()?;
        let late = now.saturating_sub(mic.due());
        let (captured, pcm) = mic.take_frame();
        let message = self.encoder.as_mut()?(&pcm.samples);
        state.crossings.push((now, Crossing::MicFrame { late, captured, pcm }));
        Some(message)
    }
}

/// A kernel timer. tokio's own rounds up to the next millisecond, which would be in every figure.
/// It is read like a pipe.
struct Alarm(pipe::Receiver);

impl Alarm {
    fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = timerfd_create(TimerfdClockId::Monotonic, flags)?;
        pipe::Receiver::from_owned_fd_unchecked(timer).map(Self)
    }

    async fn at(&mut self, time: Instant) {
        while let Some(left) =
            time.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        {
            if self.ring_after(left).await.is_err() {
                tokio::time::sleep(left).await;
            }
        }
    }

    async fn ring_after(&mut self, delay: Duration) -> io::Result<u64> {
        let once = Itimerspec {
            it_interval: Timespec::default(),
            it_value: delay.try_into().map_err(io::Error::other)?,
        };
        timerfd_settime(&self.0, TimerfdTimerFlags::empty(), &once)?;
        self.0.read_u64().await
    }
}
