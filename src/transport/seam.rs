//! Where a transport meets its call. Every transport has the same clock, stamps and microphone.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::{Notify, mpsc};

use super::alarm::Alarm;
use super::limits::check_arrivals;
use super::mic::Mic;
use crate::audio::Pcm;
use crate::timeline::{Closing, Report};
use crate::wire::{Frame, MicEncoder, Numbering};

/// How often the sockets' thread shows that it runs, and the gap that counts as a pause of ours.
const HEARTBEAT: Duration = Duration::from_millis(100);
const SHORTEST_PAUSE: Duration = Duration::from_millis(300);

/// A call that has been dialled.
pub(super) trait Transport: Send + 'static {
    /// How long a hang-up waits for the bot's side of it.
    const FAREWELL: Duration = Duration::from_millis(500);

    /// Carries the call until either side ends it. Returns how it had broken, if only the
    /// caller's hang-up showed that.
    fn serve(
        self,
        arrivals: &Arrivals,
        departures: Departures,
    ) -> impl Future<Output = Option<Closing>> + Send;
}

/// Something that crossed the socket.
pub(crate) enum Crossing {
    Frame(Frame),
    /// What a transport with signalling of its own has learned from that.
    Report(Report),
    MicFrame {
        late: Duration,
        captured: Duration,
        pcm: Pcm,
    },
    /// Nothing was read for this long, since this process stood still.
    Paused(Duration),
    Closed(Closing),
}

/// What a transport is to send.
pub(super) enum Departure {
    Frame(Frame),
    /// To be answered with [`Arrivals::pong`], once all that the bot had sent has arrived.
    Ping,
    HangUp,
}

/// The call's clock, and what has crossed by it.
pub(super) struct Arrivals {
    pub(super) opened: Instant,
    state: Mutex<State>,
    pub(super) arrived: Notify,
    pub(super) ponged: Notify,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) crossings: Vec<(Duration, Crossing)>,
    pub(super) unread_bytes: usize,
    pub(super) mic: Option<Mic>,
    messages: usize,
    /// When the sockets' thread last ran; `None` once the bot's side has closed.
    heartbeat: Option<Duration>,
}

impl Arrivals {
    pub(super) fn starting_now(mic: Option<Mic>) -> Self {
        Self {
            opened: Instant::now(),
            state: Mutex::new(State { mic, heartbeat: Some(Duration::ZERO), ..State::default() }),
            arrived: Notify::new(),
            ponged: Notify::new(),
        }
    }

    /// The clock is read under the lock, so no stamp is ever earlier than a time already handed out.
    /// Whichever thread first runs after a pause notes it, so that nothing is decided without it.
    pub(super) fn lock(&self) -> (MutexGuard<'_, State>, Duration) {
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

    pub(super) async fn beat(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            let (mut state, now) = self.lock();
            state.heartbeat = state.heartbeat.and(Some(now));
        }
    }

    /// Counts a message of any kind against the bot's limits.
    pub(super) fn count(&self) -> Result<(), Closing> {
        let (mut state, now) = self.lock();
        state.messages += 1;
        check_arrivals(state.messages, state.unread_bytes, now).map_err(Closing::Misbehaved)
    }

    pub(super) fn frame(&self, frame: Frame) {
        let length = match &frame {
            Frame::Text(text) | Frame::Keys(text) => text.len(),
            Frame::Binary(bytes) => bytes.len(),
            Frame::Sound(pcm) => size_of_val(pcm.samples.as_slice()),
        };
        self.stamp(Crossing::Frame(frame), length);
    }

    pub(super) fn report(&self, report: Report) {
        self.stamp(Crossing::Report(report), 0);
    }

    pub(super) fn pong(&self) {
        self.ponged.notify_one();
    }

    /// Only the first closing counts.
    pub(super) fn close(&self, closing: Closing) {
        if self.lock().0.heartbeat.take().is_some() {
            self.stamp(Crossing::Closed(closing), 0);
            self.pong();
        }
    }

    fn stamp(&self, crossing: Crossing, length: usize) {
        let (mut state, now) = self.lock();
        state.unread_bytes += length + size_of::<Crossing>();
        state.crossings.push((now, crossing));
        drop(state);
        self.arrived.notify_one();
    }
}

/// The caller's messages and its microphone's frames, each when it is due.
pub(super) struct Departures {
    pub(super) arrivals: Arc<Arrivals>,
    pub(super) unsent: mpsc::UnboundedReceiver<Departure>,
    pub(super) alarm: Alarm,
    pub(super) encoder: Option<MicEncoder>,
    pub(super) numbering: Numbering,
}

impl Departures {
    /// Safe to cancel.
    pub(super) async fn next(&mut self) -> Departure {
        let due = self.arrivals.lock().0.mic.as_ref().map(Mic::due);
        let frame_is_due = self.alarm.at(self.arrivals.opened + due.unwrap_or_default());
        let departure = tokio::select! {
            biased;
            departure = self.unsent.recv() => departure,
            () = frame_is_due, if due.is_some() => self.mic_frame().map(Departure::Frame),
        };
        match departure.unwrap_or(Departure::HangUp) {
            Departure::Frame(Frame::Text(text)) => {
                Departure::Frame(Frame::Text((self.numbering)(text)))
            }
            other => other,
        }
    }

    fn mic_frame(&mut self) -> Option<Frame> {
        let (mut state, now) = self.arrivals.lock();
        let mic = state.mic.as_mut()?;
        let late = now.saturating_sub(mic.due());
        let (captured, pcm) = mic.take_frame();
        let frame = self.encoder.as_mut()?(&pcm.samples);
        state.crossings.push((now, Crossing::MicFrame { late, captured, pcm }));
        Some(frame)
    }
}
