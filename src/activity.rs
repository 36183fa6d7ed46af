//! Says what the process is doing, whenever that takes long enough for someone to wonder.
//!
//! Nothing is said until a command asks for it, so the library stays silent.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

/// Work that takes this long is named, once.
const NOTICEABLE: Duration = Duration::from_secs(2);
/// After that it is named again only to break a silence of this length.
const LONGEST_SILENCE: Duration = Duration::from_secs(7);
const TICK: Duration = Duration::from_millis(250);

static SAY: OnceLock<fn(&str)> = OnceLock::new();

/// Work that is under way, until this is dropped.
#[must_use]
pub(crate) struct Activity(u64);

impl Activity {
    /// `what` follows "still": `loading whisper/base`.
    pub(crate) fn begin(what: impl Into<String>) -> Self {
        Self(board().add(Subject::Text(what.into()), Instant::now()))
    }

    /// The work of a bar that cannot be drawn, as in a log.
    pub(crate) fn of_hidden(bar: &ProgressBar) -> Option<Self> {
        bar.is_hidden().then(|| Self(board().add(Subject::Bar(bar.clone()), Instant::now())))
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        board().work.retain(|work| work.number != self.0);
    }
}

/// Has `say` tell of each [`note`].
pub(crate) fn show_notes(say: fn(&str)) {
    SAY.get_or_init(|| say);
}

/// Tells of slow work as well.
pub(crate) fn show_slow_work() {
    // Without the thread, the work is only done in silence.
    let _ = thread::Builder::new().name("activity".into()).spawn(|| {
        loop {
            thread::sleep(TICK);
            let news = board().news(Instant::now());
            news.iter().for_each(|line| say(line));
        }
    });
}

/// Tells of a choice or a wait that the user would not expect, unless that has been told.
pub(crate) fn note(line: &str) {
    let is_new = board().told.insert(line.into());
    if is_new {
        say(line);
    }
}

/// Marks that something has been printed.
pub(crate) fn break_silence() {
    board().last_output = Instant::now();
}

fn say(line: &str) {
    SAY.get().into_iter().for_each(|say| say(line));
}

fn board() -> MutexGuard<'static, Board> {
    static BOARD: LazyLock<Mutex<Board>> = LazyLock::new(|| Mutex::new(Board::new(Instant::now())));
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Board {
    /// Oldest first, so that a part of a job follows the job.
    work: Vec<Work>,
    count: u64,
    told: HashSet<String>,
    last_output: Instant,
}

struct Work {
    number: u64,
    subject: Subject,
    began: Instant,
}

enum Subject {
    Text(String),
    Bar(ProgressBar),
}

impl Board {
    fn new(now: Instant) -> Self {
        Self { work: Vec::new(), count: 0, told: HashSet::new(), last_output: now }
    }

    fn add(&mut self, subject: Subject, began: Instant) -> u64 {
        self.count += 1;
        self.work.push(Work { number: self.count, subject, began });
        self.count
    }

    fn news(&mut self, now: Instant) -> Option<String> {
        let is_silent = now - self.last_output >= LONGEST_SILENCE;
        let noticeable = self.work.iter().rfind(|work| now - work.began >= NOTICEABLE);
        let work = noticeable.or(self.work.last().filter(|_| is_silent))?;
        let (what, share) = match &work.subject {
            Subject::Text(text) => (text.clone(), None),
            Subject::Bar(bar) => (
                format!("{} {}", bar.message(), bar.prefix()),
                bar.length().and_then(|length| (bar.position() * 100).checked_div(length)),
            ),
        };
        let share = share.map(|share| format!(": {share}%")).unwrap_or_default();
        let line = match self.told.insert(what.clone()) {
            true => format!("{what}{share}"),
            false if is_silent => format!("still {what}{share}"),
            false => return None,
        };
        self.last_output = now;
        Some(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slow_work_is_named_once_and_then_only_to_break_a_silence() {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut board = Board::new(start);
        board.add(Subject::Text("judging".into()), start);
        assert_eq!(board.news(at(1)), None);
        assert_eq!(board.news(at(2)).unwrap(), "judging");
        assert_eq!(board.news(at(8)), None);
        assert_eq!(board.news(at(9)).unwrap(), "still judging");

        let bar = ProgressBar::hidden().with_message("pulling").with_prefix("base");
        bar.set_length(4);
        bar.inc(1);
        board.add(Subject::Bar(bar), at(9));
        assert_eq!(board.news(at(11)).unwrap(), "pulling base: 25%");
        board.work.clear();
        assert_eq!(board.news(at(60)), None);
    }
}
