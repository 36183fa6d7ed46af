//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Ignores poisoning, so that a panic fails its own request and not those after it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
