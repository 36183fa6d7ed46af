//! Matches the expectations of one exchange, in their order.
//!
//! An exchange is one input of the caller's and the turns after it that only listen. The matching
//! goes on from where it stopped, so a live caller can ask after each message whether it is settled.

use std::ops::Range;
use std::time::Duration;

use super::cancellations::Cancellations;
use super::check::{Check, Search};
use super::cue;
use super::matched_turn::MatchedTurn;
use super::reader::TurnView;
use super::window::{Claimed, Cursor, Handover, Output, Window};
use crate::assess::scope::{Pending, Scope};
use crate::scenario::{Budget, EventKind, Script, Turn};
use crate::timeline::{Event, Sent};

/// One input of the caller's, or the call's opening, and the turns after it that only listen.
pub struct Exchange<'a> {
    pub(super) script: &'a Script,
    /// The scenario's budgets, for every turn.
    scenario_budgets: &'a [Budget],
    turns: Range<usize>,
    /// The first turn's input, unless the exchange only listens.
    pub(super) sent: Option<Sent>,
    before: Handover,
    cancellations: Cancellations<'a>,
    /// How many tool calls had been cancelled, and whether the bot had gone, when the claims were
    /// last looked over.
    last_look: (usize, bool),
    /// The turns that have begun. All but the last are settled.
    pub(super) begun: Vec<MatchedTurn<'a>>,
    open_check: Option<(Search<'a>, Check<'a>)>,
    pub(super) claimed: Claimed,
    handover: Handover,
    has_failed: bool,
}

impl<'a> Exchange<'a> {
    /// The turns that listen before the caller's first input, which may be none.
    pub fn opening(script: &'a Script, budgets: &'a [Budget], ready: Duration) -> Self {
        Self::new(script, budgets, 0, None, Handover::at(ready, Cursor::default()))
    }

    /// The next exchange. Without `sent`, its input could not be sent and is passed over.
    pub fn following(&self, sent: Option<&Sent>) -> Self {
        let first = self.turns.end + usize::from(sent.is_none());
        Self::new(self.script, self.scenario_budgets, first, sent.cloned(), self.handover)
    }

    fn new(
        script: &'a Script,
        scenario_budgets: &'a [Budget],
        first: usize,
        sent: Option<Sent>,
        before: Handover,
    ) -> Self {
        let listening = first + usize::from(sent.is_some());
        let listeners = script.turns[listening..].iter().take_while(|turn| turn.input.is_none());
        let turns = first..listening + listeners.count();
        let cancellations = Cancellations::of(&script.turns[turns.clone()]);
        Self {
            script,
            scenario_budgets,
            turns,
            sent,
            before,
            cancellations,
            last_look: (0, false),
            begun: Vec::new(),
            open_check: None,
            claimed: Claimed::new(),
            handover: before,
            has_failed: false,
        }
    }

    /// The turn with the next input, and its place in the script.
    pub fn next_input(&self) -> Option<(usize, &'a Turn)> {
        Some((self.turns.end, self.script.turns.get(self.turns.end)?))
    }

    /// The places in the script of the exchange's turns.
    pub(super) fn turns(&self) -> Range<usize> {
        self.turns.clone()
    }

    /// The places in the script of the turns that have begun.
    pub fn begun_turns(&self) -> Range<usize> {
        self.turns.start..self.turns.start + self.begun.len()
    }

    /// Where the last settled turn left off.
    pub fn handover(&self) -> &Handover {
        &self.handover
    }

    /// Whether an expectation has failed, and the script ends there.
    pub fn ends_script(&self) -> bool {
        self.has_failed && self.script.stop_on_failure
    }

    /// When the latest tool call began that has met an expectation, and could still be cancelled.
    pub fn open_call_since(&self, scope: &Scope<'_>) -> Option<Duration> {
        let calls = self.claimed_events(scope).filter(|it| it.kind == EventKind::FunctionCall);
        calls.filter(|call| call.ended_at().is_none()).map(|call| call.at).max()
    }

    /// The search that is waiting, if one is.
    pub(super) fn open_search(&self) -> Option<&Search<'a>> {
        self.open_check.as_ref().map(|(search, _)| search)
    }

    /// `scope` as far as the caller's next input.
    pub(super) fn own_part<'s>(&self, scope: Scope<'s>) -> Scope<'s> {
        self.turns.end.checked_sub(1).map_or(scope, |last| scope.until_input_after(last))
    }

    /// Decides every expectation that `scope` allows.
    pub fn settle(&mut self, scope: Scope<'_>) -> Pending<()> {
        let scope = self.own_part(scope);
        self.begin_again_if_a_call_was_withdrawn(scope);
        loop {
            self.settle_turn(scope)?;
            let index = self.begun_turns().end;
            if self.ends_script() || index == self.turns.end {
                return Ok(());
            }
            let window = self.window(index, &scope)?;
            self.begin(index, window);
        }
    }

    fn claimed_events<'s>(&self, scope: &Scope<'s>) -> impl Iterator<Item = &'s Event> {
        let events = scope.timeline.events();
        self.claimed.iter().filter_map(move |output| match output {
            Output::Event(place) => events.get(*place),
            Output::Stretch(_) => None,
        })
    }

    /// A call that the bot has cancelled meets no expectation, so another must be looked for.
    fn begin_again_if_a_call_was_withdrawn(&mut self, scope: Scope<'_>) {
        let look =
            (scope.timeline.cancellations_by(scope.now), scope.closed_by(scope.now).is_some());
        if std::mem::replace(&mut self.last_look, look) == look {
            return;
        }
        let is_collecting = matches!(self.open_check, Some((_, Check::Calls(_))));
        let is_withdrawn = |event| self.cancellations.withdrawn_at(&scope, event).is_some();
        if is_collecting || self.claimed_events(&scope).any(is_withdrawn) {
            let Self { script, scenario_budgets, before, .. } = *self;
            let fresh =
                Self::new(script, scenario_budgets, self.turns.start, self.sent.take(), before);
            *self = Self { last_look: look, ..fresh };
        }
    }

    fn window(&self, index: usize, scope: &Scope<'_>) -> Pending<Window> {
        let Handover { decided, cursor, .. } = self.handover;
        if let Some(sent) = self.sent.as_ref().filter(|sent| sent.turn == index) {
            let start = Cursor::at(scope.timeline, sent.start());
            return Ok(Window { anchor: sent.start(), start, sent: Some(sent.clone()) });
        }
        // What the bot is still saying belongs to the turn before. The first keeps the greeting.
        let anchor = if index == 0 { decided } else { scope.end_of_speech_at(decided)? };
        let start = if anchor > decided { Cursor::at(scope.timeline, anchor) } else { cursor };
        Ok(Window { anchor, start, sent: None })
    }

    fn begin(&mut self, index: usize, window: Window) {
        let turn = &self.script.turns[index];
        let is_replaced =
            |budget: &&Budget| turn.budgets.iter().any(|own| own.measure == budget.measure);
        let inherited = self.scenario_budgets.iter().filter(|budget| !is_replaced(budget));
        let budgets: Vec<_> =
            turn.budgets.iter().chain(inherited).filter(|_| window.sent.is_some()).collect();
        self.handover = Handover::at(window.anchor, window.start);
        self.begun.push(MatchedTurn {
            index,
            turn,
            intent: turn.intent(budgets.iter().map(|budget| budget.measure)),
            has_prohibition: turn.expect.iter().any(|one| one.is_prohibition()),
            fault: cue::overtime(window.anchor),
            window,
            budgets,
            decisions: Vec::new(),
            settled: None,
        });
    }

    fn settle_turn(&mut self, scope: Scope<'_>) -> Pending<()> {
        let Some(matched) = self.begun.last_mut().filter(|turn| turn.settled.is_none()) else {
            return Ok(());
        };
        while let Some(expectation) =
            matched.turn.expect.get(matched.decisions.len()).filter(|_| !matched.is_cut_short())
        {
            let view = TurnView {
                scope,
                window: &matched.window,
                claimed: &self.claimed,
                cancellations: &self.cancellations,
            };
            let (search, check) = self.open_check.get_or_insert_with(|| {
                let search = Search::new(expectation, self.handover.cursor, &view);
                (search, Check::new(&search, &view))
            });
            let decision = check.poll(search, view)?;
            if decision.result.is_ok() && !expectation.absent {
                self.handover.last_match = decision.end.at;
            }
            self.handover.decided = self.handover.decided.max(decision.known);
            self.handover.cursor = self.handover.cursor.later_of(decision.end);
            self.claimed.extend(&decision.claims);
            self.has_failed |= decision.result.is_err();
            matched.decisions.push((*search, decision));
            self.open_check = None;
        }
        // A later turn of the exchange could still claim a call that looks forbidden.
        let is_last = matched.index + 1 == self.turns.end;
        self.has_failed |= is_last && matched.has_forbidden_action(scope, &self.claimed);
        if !(self.has_failed && self.script.stop_on_failure) {
            self.handover.decided =
                self.handover.decided.max(scope.reach(matched.actions_watched_until(&scope))?);
        }
        if matched.fault.is_none() {
            matched.fault = matched.missed_the_bots_speech(&scope)?;
        }
        self.has_failed |= matched.fault.is_some();
        self.handover.finished = matched.window.after_caller(self.handover.decided);
        matched.settled = Some(self.handover);
        Ok(())
    }
}
