//! The state of the bot's reply at each moment of a call: talking, working or quiet.

use std::mem;
use std::time::Duration;

use super::{Happening, Report, Sound};
use crate::timeline::EventKind;

/// A tool may ask for no LLM run after it, so a quiet bot is not waited for longer than this.
const LONGEST_WAIT_FOR_RUN: Duration = Duration::from_secs(5);

/// What the bot is doing, from least to most busy.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Quiet,
    /// Silent, but more is to come: it is hearing the caller out, or has a tool call to answer.
    Working,
    /// An LLM run or a synthesis is open, or there is sound to play.
    Talking,
}

#[derive(Debug, Default)]
pub struct ReplyState {
    /// Each change, in order. A call begins quiet.
    changes: Vec<(Duration, Activity)>,
    /// Whether the last change is only foreseen: the end of the wait for a tool's LLM run.
    is_foreseen: bool,
    sounding: bool,
    reported: Reported,
}

/// What the bot has said is under way.
#[derive(Debug, Default)]
struct Reported {
    llm_run: bool,
    synthesis: bool,
    speech: bool,
    callers_turn: bool,
    tool_requested: bool,
    open_tool_calls: usize,
    tool_result_unanswered: bool,
}

impl ReplyState {
    pub(super) fn note(&mut self, at: Duration, what: &Happening) {
        let foreseen = self.changes.pop_if(|last| mem::take(&mut self.is_foreseen) && at < last.0);
        if self.at(Duration::MAX) == Activity::Quiet {
            self.reported.tool_result_unanswered = false;
        }
        match what {
            Happening::Bot(report) => self.reported.note(report),
            Happening::Sound(Sound::Queued) => self.sounding = true,
            Happening::Sound(Sound::Drained) => self.sounding = false,
            Happening::Closed(_) => self.reported = Reported::default(),
            _ => {}
        }
        let activity = if self.sounding { Activity::Talking } else { self.reported.activity() };
        if activity != self.at(Duration::MAX) {
            self.changes.push((at, activity));
        }
        if activity == Activity::Working && !self.reported.is_working() {
            self.changes.push(foreseen.unwrap_or((at + LONGEST_WAIT_FOR_RUN, Activity::Quiet)));
            self.is_foreseen = true;
        }
    }

    pub fn at(&self, time: Duration) -> Activity {
        self.changes[..self.index_after(time)].last().map_or(Activity::Quiet, |change| change.1)
    }

    /// What the bot is doing as of the last entry.
    pub fn latest(&self) -> Activity {
        if self.is_foreseen { Activity::Working } else { self.at(Duration::MAX) }
    }

    /// Since when the bot has been quiet, if it is.
    pub(super) fn quiet_since(&self) -> Option<Duration> {
        let since = self.changes.last().map_or(Duration::ZERO, |change| change.0);
        (self.latest() == Activity::Quiet).then_some(since)
    }

    /// The first moment at which the bot has done no more than `most` for `hold`, counted from
    /// `from`. A moment still to come stands only if nothing else happens first; `None` means that
    /// the bot is still busy.
    pub(super) fn calm(&self, most: Activity, from: Duration, hold: Duration) -> Option<Duration> {
        let mut since = (self.at(from) <= most).then_some(from);
        for &(at, activity) in &self.changes[self.index_after(from)..] {
            if since.is_some_and(|since| since + hold <= at) {
                break;
            }
            since = (activity <= most).then(|| since.unwrap_or(at));
        }
        since.map(|since| since + hold)
    }

    fn index_after(&self, time: Duration) -> usize {
        self.changes.partition_point(|&(at, _)| at <= time)
    }
}

impl Reported {
    fn note(&mut self, report: &Report) {
        match report {
            Report::LlmStopped => self.llm_run = false,
            Report::TtsStarted => self.synthesis = true,
            Report::TtsStopped => self.synthesis = false,
            Report::ToolRequested => self.tool_requested = true,
            Report::ToolCalled(_) => {
                self.tool_requested = false;
                self.open_tool_calls += 1;
            }
            Report::ToolEnded(end) => {
                self.open_tool_calls = self.open_tool_calls.saturating_sub(1);
                self.tool_result_unanswered |= !end.cancelled;
            }
            Report::Event { kind, .. } => match kind {
                EventKind::LlmStarted => {
                    self.llm_run = true;
                    (self.callers_turn, self.tool_result_unanswered) = (false, false);
                }
                EventKind::BotStartedSpeaking => self.speech = true,
                EventKind::BotStoppedSpeaking => self.speech = false,
                EventKind::UserStartedSpeaking => self.callers_turn = true,
                EventKind::UserStoppedSpeaking => self.callers_turn = false,
                EventKind::BotInterrupted => {
                    (self.llm_run, self.synthesis, self.speech) = (false, false, false);
                    (self.tool_requested, self.tool_result_unanswered) = (false, false);
                }
                _ => {}
            },
            _ => {}
        }
    }

    fn is_working(&self) -> bool {
        self.tool_requested || self.open_tool_calls > 0 || self.callers_turn
    }

    fn activity(&self) -> Activity {
        if self.llm_run || self.synthesis || self.speech {
            Activity::Talking
        } else if self.is_working() || self.tool_result_unanswered {
            Activity::Working
        } else {
            Activity::Quiet
        }
    }
}
