//! Room for the files that many calls hold open. A call that finds none says so itself.

use std::io;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// Enough for the most calls at once, with their recordings.
const MOST: u64 = 8192;

/// Grows the kernel's table of open files now. Once there are threads, each doubling of it stalls
/// the one that keeps time for 10 ms or more.
pub(super) fn reserve() {
    let count = getrlimit(Resource::Nofile).current.unwrap_or(MOST).min(MOST);
    let _ = rustix::io::fcntl_dupfd_cloexec(io::stderr(), count as i32 - 1);
}

/// Lifts the usual limit of 1,024, which would end at about 500 calls. Spawned bots would inherit
/// that, so it is only for commands that spawn none.
pub(super) fn allow_many() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    reserve();
}
