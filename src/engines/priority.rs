//! Where our threads stand with the scheduler. A refusal only costs the calls their lead, which
//! their clock then shows.

use std::time::Duration;

const INFERENCE_NICENESS: i32 = 10;
/// The shortest time slice that Linux grants.
const SHORT_SLICE: Duration = Duration::from_micros(100);

/// Puts this thread, and those that it starts, behind the calls.
pub(super) fn give_way() {
    // On Linux, a nice value applies to the calling thread alone.
    let _ = rustix::process::nice(INFERENCE_NICENESS);
}

/// Has this thread run as soon as it wakes, where it would wait some milliseconds for another's
/// slice to end. Threads that it starts are ordinary ones.
///
/// The lowest real-time priority does that, for a process that may have it. For any other, a short
/// slice nearly does, from Linux 6.12 on.
pub(crate) fn wake_promptly() {
    let niceness = rustix::process::getpriority_process(None).unwrap_or_default();
    let ordinary = libc::sched_attr {
        size: size_of::<libc::sched_attr>() as u32,
        sched_policy: libc::SCHED_OTHER as u32,
        sched_flags: libc::SCHED_FLAG_RESET_ON_FORK as u64,
        sched_nice: niceness,
        sched_priority: 0,
        sched_runtime: SHORT_SLICE.as_nanos() as u64,
        sched_deadline: 0,
        sched_period: 0,
    };
    let real_time =
        libc::sched_attr { sched_policy: libc::SCHED_FIFO as u32, sched_priority: 1, ..ordinary };
    if !schedule(&real_time) {
        schedule(&ordinary);
    }
}

#[expect(unsafe_code, reason = "neither std nor rustix has sched_setattr")]
fn schedule(attributes: &libc::sched_attr) -> bool {
    let (this_thread, no_flags) = (0, 0);
    // SAFETY: the kernel reads `size` bytes of a value that outlives the call, and keeps none.
    unsafe {
        libc::syscall(libc::SYS_sched_setattr, this_thread, &raw const *attributes, no_flags) == 0
    }
}
