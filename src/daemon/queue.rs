//! Whose turn it is. Plans begin in the order that they came, as there is room for their calls.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub(super) struct Queue {
    calls: Arc<Semaphore>,
    pub(super) max_calls: usize,
    seats: Arc<Semaphore>,
    pub(super) max_waiting: usize,
}

/// Room for a plan's calls, until it is dropped.
pub(super) type Room = OwnedSemaphorePermit;

pub(super) enum Entry {
    Now(Room),
    Waiting { ahead: usize, room: futures_util::future::BoxFuture<'static, Room> },
}

impl Queue {
    pub(super) fn new(max_calls: usize, max_waiting: usize) -> Self {
        let [calls, seats] = [max_calls, max_waiting].map(|count| Arc::new(Semaphore::new(count)));
        Self { calls, max_calls, seats, max_waiting }
    }

    /// Asks for room for `calls` calls, or for all the room if there is less. `None` if the queue is
    /// full.
    pub(super) fn enter(&self, calls: usize) -> Option<Entry> {
        let count = calls.clamp(1, self.max_calls) as u32;
        if let Ok(room) = self.calls.clone().try_acquire_many_owned(count) {
            return Some(Entry::Now(room));
        }
        let ahead = self.waiting();
        let seat = self.seats.clone().try_acquire_owned().ok()?;
        let calls = self.calls.clone();
        let room = async move {
            let _seat = seat;
            calls.acquire_many_owned(count).await.expect("the queue is never closed")
        };
        Some(Entry::Waiting { ahead, room: Box::pin(room) })
    }

    pub(super) fn waiting(&self) -> usize {
        self.max_waiting - self.seats.available_permits()
    }

    /// Returns when every plan has left.
    pub(super) async fn emptied(&self) {
        let _calls = self.calls.acquire_many(self.max_calls as u32).await;
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_plan_that_needs_all_the_room_is_not_overtaken() {
        let queue = Queue::new(4, 2);
        let Some(Entry::Now(first)) = queue.enter(1) else { panic!("there is room") };
        let Some(Entry::Waiting { ahead: 0, room: mut alone }) = queue.enter(usize::MAX) else {
            panic!("it waits for the first")
        };
        assert!((&mut alone).now_or_never().is_none());
        let Some(Entry::Waiting { ahead: 1, room: mut last }) = queue.enter(1) else {
            panic!("it waits behind the second")
        };
        assert!(queue.enter(1).is_none());

        drop(first);
        let alone = alone.now_or_never().unwrap();
        assert!((&mut last).now_or_never().is_none());
        drop(alone);
        assert!(last.now_or_never().is_some());
        assert_eq!(queue.waiting(), 0);
    }
}
