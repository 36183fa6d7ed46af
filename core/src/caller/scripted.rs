//! When a script's turns are sent, and when the caller hangs up.

use std::time::Duration;

use super::ScriptNews;
use crate::assess::{Exchange, Pending, Rules, Scope, Wait, cue};
use crate::engine::Question;
use crate::scenario::{Budget, Script};
use crate::timeline::{LAST_WORD_WAIT, Timeline};

/// Between an LLM run's end and its synthesis, a speaking bot is quiet for a moment.
const BREATH: Duration = Duration::from_millis(100);

/// What a scripted caller needs next.
#[derive(Debug, PartialEq)]
pub enum ScriptedAction {
    /// This turn's input and image, which were due at `due`.
    Send {
        turn: usize,
        due: Duration,
    },
    /// A verdict on the timeline.
    Ask(Box<Question>),
    /// More of the timeline, or this time to come.
    Wait(Option<Duration>),
    HangUp,
}

/// How much of a reply the caller hears, beyond what the checks need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HearingOut {
    /// The last reply if it is spoken, so that it is measured whole.
    Speech,
    /// The last reply until it is over, which a replay with other checks needs to know.
    LastReply,
    /// Every reply until it is over, since no check tells a filler from the answer.
    EveryReply,
}

pub struct ScriptedCaller<'a> {
    script: &'a Script,
    rules: Rules,
    hearing_out: HearingOut,
    exchange: Exchange<'a>,
    /// Whether the exchange has been watched for as long as its checks need, and when that was.
    watched: Option<Duration>,
    /// Whether a failure has ended the script.
    has_stopped: bool,
    is_leaving: bool,
    pub news: ScriptNews,
}

impl<'a> ScriptedCaller<'a> {
    /// A caller whose bot became ready at `ready`.
    pub fn new(
        script: &'a Script,
        budgets: &'a [Budget],
        rules: Rules,
        hearing_out: HearingOut,
        ready: Duration,
    ) -> Self {
        let exchange = Exchange::opening(script, budgets, ready);
        Self {
            script,
            rules,
            hearing_out,
            exchange,
            watched: None,
            has_stopped: false,
            is_leaving: false,
            news: ScriptNews::default(),
        }
    }

    /// What to do next. `timeline` must be complete up to `now`.
    pub fn poll(&mut self, timeline: &Timeline, now: Duration) -> ScriptedAction {
        let rules = self.rules;
        self.is_leaving = false;
        self.next_action(Scope::live(timeline, &rules, now)).unwrap_or_else(|wait| match wait {
            Wait::Until(time) => ScriptedAction::Wait(Some(time)),
            Wait::Transcript => ScriptedAction::Wait(None),
            Wait::Verdict(question) => ScriptedAction::Ask(question),
        })
    }

    /// Whether every check has had its time, so that the call may end at any moment.
    pub fn is_leaving(&self) -> bool {
        self.is_leaving
    }

    fn next_action(&mut self, scope: Scope<'_>) -> Pending<ScriptedAction> {
        scope.reach(scope.timeline.pauses.caught_up())?;
        loop {
            if let Some(sent) =
                self.exchange.next_input().and_then(|(index, _)| scope.timeline.sent(index))
            {
                (self.exchange, self.watched) = (self.exchange.following(Some(sent)), None);
            }
            let settled = self.exchange.settle(scope);
            self.news.follow(self.script, &self.exchange);
            if let Some(turn) = self.image_to_show(scope.timeline) {
                return Ok(ScriptedAction::Send { turn, due: scope.now });
            }
            if settled.is_err() {
                self.watched = None;
            }
            settled?;
            if self.has_stopped || self.exchange.ends_script() {
                return self.leave(&scope, self.exchange.handover().finished, true);
            }
            let Some((index, turn)) = self.exchange.next_input() else {
                let watched = self.watch(scope, false)?;
                return self.leave(&scope, watched, self.has_stopped);
            };
            let due = match &turn.send_after {
                Some(after) => cue::when_timed(&scope, after, self.exchange.handover())?,
                None => match self.watch(scope, true)? {
                    _ if self.has_stopped => continue,
                    watched => Ok(self.floor(&scope, watched)?),
                },
            };
            match due.ok().filter(|&due| cue::obstacle(&scope, due).is_none()) {
                Some(due) => return Ok(ScriptedAction::Send { turn: index, due }),
                None if self.script.stop_on_failure => return Ok(ScriptedAction::HangUp),
                None => (self.exchange, self.watched) = (self.exchange.following(None), None),
            }
        }
    }

    /// A turn that only listens may still have an image for the bot.
    fn image_to_show(&self, timeline: &Timeline) -> Option<usize> {
        let unsent = timeline.sends.last().map_or(0, |sent| sent.turn + 1);
        let begun = self.exchange.begun_turns();
        (begun.start.max(unsent)..begun.end).find(|&index| self.script.turns[index].image.is_some())
    }

    /// Gives the exchange's prohibitions and budgets their time, and then sees whether they held.
    fn watch(&mut self, scope: Scope<'_>, has_more_to_say: bool) -> Pending<Duration> {
        if let Some(watched) = self.watched {
            return Ok(watched);
        }
        // A bench has set its checks aside, and knows by itself which turns are owed a reply.
        let hears_any_reply = has_more_to_say && self.hearing_out != HearingOut::EveryReply;
        let watched = self.exchange.watched(&scope, hears_any_reply)?;
        let review = self.exchange.review(scope);
        if let Some((.., wait)) = review.waiting.filter(|_| review.failures.is_empty()) {
            return Err(wait);
        }
        self.has_stopped = self.script.stop_on_failure && !review.failures.is_empty();
        self.news.reviewed(&review.turns, review.failures.iter().map(|(_, failure)| failure));
        Ok(*self.watched.insert(watched))
    }

    /// The moment at which a caller who lets the bot finish takes the floor.
    fn floor(&self, scope: &Scope<'_>, from: Duration) -> Pending<Duration> {
        // A bot that cancels its call does so at once, as a rule. After the next input, that would
        // look like the caller's doing.
        let from = self
            .exchange
            .open_call_since(scope)
            .map_or(from, |called| from.max(called + self.rules.settle));
        let silent =
            scope.silence(from, if self.rules.bot_audio { BREATH } else { Duration::ZERO })?;
        if self.hearing_out != HearingOut::EveryReply {
            return Ok(silent);
        }
        self.hear_out(scope, self.rules.settle, silent + self.rules.default_timeout)
            .map(|over| over.max(silent))
    }

    /// Hangs up once the last reply has been heard out, which begins at `from`.
    fn leave(
        &mut self,
        scope: &Scope<'_>,
        from: Duration,
        has_failed: bool,
    ) -> Pending<ScriptedAction> {
        self.is_leaving = true;
        let Rules { settle, default_timeout, bot_audio, .. } = self.rules;
        let (quiet, longest) = match self.hearing_out {
            // A bench would wait out its whole timeout for a reply that is already too late.
            HearingOut::EveryReply if has_failed => return Ok(ScriptedAction::HangUp),
            HearingOut::EveryReply => (settle, default_timeout),
            HearingOut::LastReply => (settle, LAST_WORD_WAIT),
            HearingOut::Speech if bot_audio => (BREATH, LAST_WORD_WAIT),
            HearingOut::Speech if !has_failed && self.exchange.open_call_since(scope).is_some() => {
                (Duration::ZERO, LAST_WORD_WAIT)
            }
            HearingOut::Speech => return Ok(ScriptedAction::HangUp),
        };
        self.hear_out(scope, quiet, from + longest).map(|_| ScriptedAction::HangUp)
    }

    /// When the latest reply has been over for `quiet`, or else `give_up`.
    fn hear_out(&self, scope: &Scope<'_>, quiet: Duration, give_up: Duration) -> Pending<Duration> {
        let timeline = scope.timeline;
        // The last check may have been on the caller's side, with the reply still to come.
        let spoken =
            timeline.sends.last().filter(|sent| self.rules.bot_audio && sent.utterance().is_some());
        let unanswered =
            spoken.filter(|sent| timeline.answered_at(sent, true).is_none_or(|at| at > scope.now));
        let soonest = unanswered.map_or(Duration::ZERO, |sent| sent.end() + LAST_WORD_WAIT);
        let over = timeline.latest_reply_over(quiet).map(|over| over.max(soonest));
        scope.reach(over.into_iter().chain(timeline.bot_gone()).fold(give_up, Duration::min))
    }
}
