//! A kernel timer. tokio's own rounds up to the next millisecond, which would be in every figure.

use std::io;
use std::time::{Duration, Instant};

use rustix::time::{
    Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec, timerfd_create,
    timerfd_settime,
};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

pub(super) struct Alarm {
    /// It is read like a pipe.
    timer: pipe::Receiver,
    /// When it will ring. A wait that is given up and taken up again need not set it twice.
    set_for: Option<Instant>,
}

impl Alarm {
    pub(super) fn new() -> io::Result<Self> {
        let flags = TimerfdFlags::NONBLOCK | TimerfdFlags::CLOEXEC;
        let timer = timerfd_create(TimerfdClockId::Monotonic, flags)?;
        Ok(Self { timer: pipe::Receiver::from_owned_fd_unchecked(timer)?, set_for: None })
    }

    /// Safe to cancel.
    pub(super) async fn at(&mut self, time: Instant) {
        while let Some(left) =
            time.checked_duration_since(Instant::now()).filter(|left| !left.is_zero())
        {
            if self.ring(time, left).await.is_err() {
                tokio::time::sleep(left).await;
            }
            self.set_for = None;
        }
    }

    async fn ring(&mut self, time: Instant, left: Duration) -> io::Result<u64> {
        if self.set_for != Some(time) {
            let once = Itimerspec {
                it_interval: Timespec::default(),
                it_value: left.try_into().map_err(io::Error::other)?,
            };
            timerfd_settime(&self.timer, TimerfdTimerFlags::empty(), &once)?;
            self.set_for = Some(time);
        }
        self.timer.read_u64().await
    }
}
