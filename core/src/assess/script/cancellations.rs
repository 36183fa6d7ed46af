//! Which cancelled tool calls the bot withdrew by itself. Such a call meets no demand.

use std::time::Duration;

use crate::assess::scope::Scope;
use crate::assess::tools::has_name;
use crate::scenario::{EventKind, ExpectedCall, Turn};
use crate::timeline::{Closing, Event};

/// The cancellations that an exchange's turns allow for.
pub(super) struct Cancellations<'a> {
    expected: Vec<&'a ExpectedCall>,
    /// A bot that hangs up may cancel what it has open, such as the very call that ends it.
    expects_hang_up: bool,
}

impl<'a> Cancellations<'a> {
    pub(super) fn of(turns: &'a [Turn]) -> Self {
        let expectations = turns.iter().flat_map(|turn| &turn.expect);
        let ends =
            expectations.filter(|one| one.event == EventKind::FunctionCallStopped && !one.absent);
        let is_cancellation =
            |call: &&ExpectedCall| call.args.get("cancelled") == Some(&true.into());
        let expected = ends.flat_map(|one| &one.calls).filter(is_cancellation).collect();
        Self {
            expected,
            expects_hang_up: turns.iter().any(|turn| turn.expects(EventKind::BotEnded)),
        }
    }

    /// When the bot cancelled the tool call that `event` begins or ends, if it did so by itself:
    /// within the turn that made the call, and unasked by the scenario.
    pub(super) fn withdrawn_at(&self, scope: &Scope<'_>, event: &Event) -> Option<Duration> {
        let (called, cancelled) = event.cancelled_span().filter(|(_, at)| *at <= scope.now)?;
        let call = event.tool_call()?;
        let is_expected = self.expected.iter().any(|wanted| has_name(&call, wanted));
        let is_callers_doing =
            scope.timeline.sent_by(cancelled).is_some_and(|sent| called < sent.start());
        let closed = scope.closed_by(cancelled + scope.rules.settle);
        let is_leaving =
            self.expects_hang_up && closed.is_some_and(|(_, how)| *how == Closing::HungUp);
        (!is_expected && !is_callers_doing && !is_leaving).then_some(cancelled)
    }
}
