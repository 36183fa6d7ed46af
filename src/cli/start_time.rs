//! `--start-at`: the moment at which a benchmark's shards all begin.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::{Refusal, signals};
use crate::report;

const FURTHEST: SignedDuration = SignedDuration::from_hours(24);
/// How soon a signal ends the wait.
const LONGEST_NAP: Duration = Duration::from_millis(100);

/// A time with no offset is refused, since machines may differ in their zone.
pub(super) fn parse(text: &str) -> Result<Timestamp, &'static str> {
    let time = match text.trim_start_matches('@').parse::<f64>() {
        Ok(seconds) => Timestamp::from_millisecond((seconds * 1000.0) as i64),
        Err(_) => text.parse(),
    };
    let time = time.map_err(
        |_| "write Unix seconds, or a time with its offset, such as 2027-01-31T09:00:00Z",
    )?;
    match time.duration_since(Timestamp::now()).abs() <= FURTHEST {
        true => Ok(time),
        false => Err("that is over a day from now"),
    }
}

/// Returns early on a signal, which the plan that follows then heeds.
pub(super) fn wait_until(time: Timestamp) -> Result<(), Refusal> {
    let cancel = signals::interruption().map_err(Refusal::undecided)?;
    let left = || Duration::try_from(time.duration_since(Timestamp::now())).ok();
    match left() {
        Some(left) => report::remark(&format!("waiting {:.0} s, until {time}", left.as_secs_f64())),
        None => report::warn("--start-at has passed, so this shard begins late"),
    }
    while let Some(left) = left().filter(|_| !cancel.is_cancelled()) {
        std::thread::sleep(left.min(LONGEST_NAP));
    }
    Ok(())
}
