//! Plays a scripted scenario: decides what the caller does next, and the outcome.
//!
//! The [`Player`] owns no socket, clock or model. It reads a timeline, and asks for a send, a
//! verdict or more time. It compares deadlines only with the timeline's stamps, so it decides
//! the same on a slow machine, and on a saved call.

mod afterword;
mod check;
mod cue;
mod opening;
mod reader;
mod scope;
mod score;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use check::call_fits;
pub use scope::Rules;
pub use score::{Change, Score};

use crate::engine::Question;
use crate::measure::TurnMeasures;
use crate::outcome::{Failure, FailureKind};
use crate::scenario::{Budget, EventKind, Expectation, Measure, Script, Turn};
use crate::timeline::{Sent, Timeline};
use afterword::{Afterword, Watch};
use check::{Check, Search};
use cue::Previous;
use reader::Reading;
use scope::{Claimed, Cursor, Pending, Scope, Wait, Window};

/// What the player needs next.
#[derive(Debug, PartialEq)]
pub enum Step {
    /// This turn's input, which was due at `due`.
    Send {
        turn: usize,
        due: Duration,
    },
    /// A verdict on the timeline.
    Ask(Box<Question>),
    /// More of the timeline, or this time to come.
    Wait(Option<Duration>),
    Done,
}

pub struct Player<'a> {
    script: &'a Script,
    /// The scenario's budgets, for every turn.
    budgets: &'a [Budget],
    rules: Rules,
    turn: usize,
    phase: Phase<'a>,
    previous: Previous,
    cursor: Cursor,
    claimed: Claimed,
    /// What is still open of the turn before.
    afterword: Option<Afterword<'a>>,
    score: Score,
}

enum Phase<'a> {
    Opening,
    Checking(Box<Checking<'a>>),
    Done,
}

struct Checking<'a> {
    window: Window,
    /// The expectation being checked; past the last, once one has ended the turn.
    index: usize,
    check: Option<(Search<'a>, Check)>,
    watches: Vec<Watch<'a>>,
}

impl<'a> Player<'a> {
    pub fn new(script: &'a Script, budgets: &'a [Budget], rules: Rules) -> Self {
        Self {
            script,
            budgets,
            rules,
            turn: 0,
            phase: Phase::Opening,
            previous: Previous::default(),
            cursor: Cursor::default(),
            claimed: Claimed::new(),
            afterword: None,
            score: Score::new(script),
        }
    }

    /// Decides all that `timeline` allows. It must be complete up to `now`, with the bot ready.
    pub fn poll(&mut self, timeline: &Timeline, now: Duration) -> Step {
        let rules = self.rules;
        let whole = Scope { timeline, rules: &rules, now, is_cut: false }.cut_at(timeline.hung_up);
        loop {
            let scope = match self.phase {
                Phase::Checking(_) => {
                    whole.cut_at(timeline.sent_after(self.turn).map(|sent| sent.at))
                }
                _ => whole,
            };
            let progress = match self.phase {
                Phase::Opening => self.open(scope),
                Phase::Checking(_) => self.check(scope).map(|()| None),
                Phase::Done => return Step::Done,
            };
            match progress {
                Ok(None) => {}
                Ok(Some(_)) if scope.is_cut => {
                    self.abort(timeline, undecidable("the saved call lacks this turn"))
                }
                Ok(Some(due)) => return Step::Send { turn: self.turn, due },
                Err(Wait::Until(_)) if scope.is_cut => {
                    self.abort(
                        timeline,
                        undecidable("the saved call goes on, or ends, before this can be decided"),
                    );
                }
                Err(Wait::Until(time)) => return Step::Wait(Some(time)),
                Err(Wait::Transcript) => return Step::Wait(None),
                Err(Wait::Verdict(question)) => return Step::Ask(question),
            }
        }
    }

    /// Ends the script with a failure of whatever was being checked.
    pub fn abort(&mut self, timeline: &Timeline, mut failure: Failure) {
        let turn = self.afterword.as_ref().map_or(self.turn, |afterword| afterword.turn_index);
        if let Phase::Checking(checking) = &self.phase
            && let Some((search, _)) = &checking.check
        {
            failure.expectation_index = Some(checking.index);
            failure.event_name = search.event.name().into();
            failure.location = search.expectation.location.clone();
        }
        if !matches!(self.phase, Phase::Done) {
            self.score.fail(
                turn.min(self.script.turns.len().saturating_sub(1)),
                failure,
                timeline,
                Duration::MAX,
            );
        }
        self.phase = Phase::Done;
    }

    /// What has been decided since this was last called.
    pub fn changes(&mut self) -> Vec<Change> {
        self.score.take_changes()
    }

    pub fn into_score(self) -> Score {
        self.score
    }

    pub fn has_failures(&self) -> bool {
        self.score.has_failures()
    }

    fn must_stop(&self) -> bool {
        self.script.stop_on_failure && self.has_failures()
    }

    fn begin(&mut self, turn: &Turn, window: Window) {
        self.score.begin(self.turn, turn, window.sent.as_ref());
        self.cursor = window.start;
        self.previous =
            Previous { last_match: window.anchor, decided: window.anchor, finished: window.anchor };
        self.phase = Phase::Checking(Box::new(Checking {
            window,
            index: 0,
            check: None,
            watches: Vec::new(),
        }));
    }

    fn check(&mut self, scope: Scope<'_>) -> Pending<()> {
        let Phase::Checking(checking) = &mut self.phase else { return Ok(()) };
        let turn = &self.script.turns[self.turn];
        while let Some(expectation) = turn.expect.get(checking.index) {
            let reading = Reading { scope, window: &checking.window, claimed: &self.claimed };
            let (search, check) = checking.check.get_or_insert_with(|| {
                let search = Search::new(expectation, self.cursor, &reading);
                (search, Check::new(&search, &reading))
            });
            let decision = check.poll(search, reading)?;
            if decision.result.is_ok() && Watch::is_needed_for(expectation) {
                checking.watches.push(Watch {
                    expectation_index: checking.index,
                    search: *search,
                    claimed: self.claimed.clone(),
                });
            }
            if decision.result.is_ok() && !expectation.absent {
                self.previous.last_match = decision.end.at;
            }
            self.previous.decided = self.previous.decided.max(decision.known);
            self.cursor = self.cursor.later_of(decision.end);
            self.claimed.extend(&decision.claims);
            // After an event that never came, those below it would only fail in its wake.
            let ends_turn = decision.result.as_ref().is_err_and(|failure| {
                matches!(
                    failure.kind,
                    FailureKind::Timeout | FailureKind::BotEnded | FailureKind::ProtocolError
                )
            });
            self.score.decide(self.turn, checking.index, search, decision, scope.timeline);
            checking.index = if ends_turn { turn.expect.len() } else { checking.index + 1 };
            checking.check = None;
        }

        let inherited = self
            .budgets
            .iter()
            .filter(|budget| turn.budgets.iter().all(|own| own.measure != budget.measure));
        let budgets: Vec<_> = turn.budgets.iter().chain(inherited).collect();
        let window = checking.window.clone();
        if let Some(sent) = window.sent.as_ref().filter(|_| is_barge_in(turn, &budgets))
            && !overlapped(&scope, sent)?
        {
            let reason = "the caller's speech was meant to interrupt the bot, but began while it made no sound";
            let hint = Some(
                "time it from bot_started_speaking, with a delay_ms that falls inside the reply"
                    .into(),
            );
            let failure =
                Failure { hint, ..Failure::new(FailureKind::NotExercised, "send_after", reason) };
            self.score.fail(self.turn, failure, scope.timeline, sent.end());
        }

        let (decided, watches) = (self.previous.decided, std::mem::take(&mut checking.watches));
        self.score.end(self.turn, decided - window.anchor);
        self.previous.finished = window.after_caller(decided);
        let is_measured = window.sent.is_some() && !budgets.is_empty();
        if !self.must_stop() && (is_measured || !watches.is_empty()) {
            self.afterword =
                Some(Afterword { turn_index: self.turn, turn, window, decided, watches, budgets });
        }
        self.turn += 1;
        self.phase = Phase::Opening;
        Ok(())
    }
}

pub fn expectations(script: &Script) -> impl Iterator<Item = &Expectation> {
    script.turns.iter().flat_map(|turn| &turn.expect)
}

fn is_barge_in(turn: &Turn, budgets: &[&Budget]) -> bool {
    let expects_interruption = turn.expect.iter().any(|one| one.event == EventKind::BotInterrupted);
    turn.send_after.is_some()
        && (expects_interruption
            || budgets.iter().any(|budget| budget.measure == Measure::BargeInStop))
}

/// Whether a spoken turn began over the bot's speech. A typed one needs no overlap.
fn overlapped(scope: &Scope<'_>, sent: &Sent) -> Pending<bool> {
    let Some(speech) = sent.utterance().filter(|_| scope.rules.bot_audio) else { return Ok(true) };
    scope.reach(speech.first_audible)?;
    let talked_over = TurnMeasures::new(scope.timeline, sent, scope.now).talked_over().is_some();
    if !talked_over {
        scope.end_of_speech_at(speech.first_audible)?;
    }
    Ok(talked_over)
}

fn undecidable(reason: &str) -> Failure {
    let hint = Some("run the scenario against the bot again".into());
    Failure { hint, ..Failure::new(FailureKind::Error, "replay", reason) }
}
