//! When a simulated caller speaks, and when the call is over.
//!
//! A line is drafted as soon as the bot falls quiet, and said once the bot has stayed so. If the
//! bot goes on instead, the draft is dropped.

use std::collections::VecDeque;
use std::time::Duration;

use super::ReadyInput;
use super::persona::is_question;
use super::quirks::{HESITATION_MARK, Quirks, answers};
use crate::assess::Rules;
use crate::conversation::Message;
use crate::outcome::Ending;
use crate::scenario::{EventKind, Intent, Simulation};
use crate::timeline::{Activity, Closing, Sent, Timeline, Words};

/// How long a caller who has said goodbye waits for the bot's last reply.
const CLOSING_WAIT: Duration = Duration::from_secs(15);
/// How long the caller waits for a bot that has spoken and then only claims to be at work.
const PATIENCE: Duration = Duration::from_secs(5);
/// After a longer gap in the caller's speech, a bot may take its turn as over.
const LONGEST_GAP: Duration = Duration::from_millis(100);

/// What the caller needs next.
pub enum SimulatedAction {
    /// This time, unless the bot or the draft gets further first.
    Wait(Duration),
    /// That the persona reads this much, while the bot goes on.
    Listen(Vec<Message>),
    /// The persona's answer to this, by way of [`SimulatedCaller::drafted`].
    Draft(Vec<Message>),
    /// No more of the draft.
    Abandon,
    /// That this is said, as a turn or as more of one.
    Say {
        turn: usize,
        due: Duration,
        saying: ReadyInput,
        intent: Intent,
    },
    End(Ending),
}

/// The next piece of a draft.
pub enum Drafted {
    Part(ReadyInput),
    Done { hangs_up: bool },
}

struct Draft {
    /// What it answers.
    heard: Vec<Message>,
    turn: usize,
    unsaid: VecDeque<ReadyInput>,
    /// Known once it is whole.
    hangs_up: Option<bool>,
}

pub struct SimulatedCaller<'a> {
    simulation: &'a Simulation,
    rules: Rules,
    pub quirks: Quirks,
    draft: Option<Draft>,
    /// What the persona was last given to read.
    read: Vec<Message>,
    has_hung_up: bool,
    /// Whether to begin a turn before its end is written, which a slow machine cannot keep up.
    speaks_early: bool,
    /// Since when the bot has been waiting for the caller's turn.
    owes_since: Option<Duration>,
}

impl<'a> SimulatedCaller<'a> {
    pub fn new(simulation: &'a Simulation, rules: Rules) -> Self {
        Self {
            simulation,
            rules,
            quirks: Quirks::default(),
            draft: None,
            read: Vec::new(),
            has_hung_up: false,
            speaks_early: true,
            owes_since: None,
        }
    }

    pub fn drafted(&mut self, drafted: Drafted) {
        let Some(draft) = &mut self.draft else { return };
        match drafted {
            Drafted::Part(saying) => draft.unsaid.push_back(saying),
            Drafted::Done { hangs_up } => draft.hangs_up = Some(hangs_up),
        }
    }

    /// How long the bot had been waiting for a turn that was still not said at the last poll.
    pub fn owed(&self, now: Duration) -> Duration {
        self.owes_since.map_or(Duration::ZERO, |since| now.saturating_sub(since))
    }

    pub fn poll(&mut self, timeline: &Timeline, now: Duration) -> SimulatedAction {
        if now < timeline.pauses.caught_up() {
            return SimulatedAction::Wait(timeline.pauses.caught_up());
        }
        if let Some(action) = self.go_on_speaking(timeline, now) {
            return action;
        }
        let deadline = timeline.ready.unwrap_or_default() + self.simulation.max_duration;
        let may_overlap = self.draft.is_none() && !self.has_hung_up && timeline.closed.is_none();
        let overlap = self.quirks.overlap(timeline, now).filter(|_| may_overlap);
        if let Some((due, intent)) = overlap.filter(|&(due, _)| due <= now) {
            return self.quirk(timeline, due, intent);
        }
        let wake = overlap.map_or(deadline, |(due, _)| due.min(deadline));
        let action = match &timeline.closed {
            Some((_, closing)) => self.hear_out(timeline, closing, now),
            None if now >= deadline => SimulatedAction::Wait(deadline),
            None => self.take_turns(timeline, now),
        };
        match action {
            SimulatedAction::Wait(_) if now >= deadline => {
                SimulatedAction::End(self.unless_hung_up(Ending::MaxDuration))
            }
            SimulatedAction::Wait(time) => SimulatedAction::Wait(time.min(wake)),
            action => action,
        }
    }

    fn quirk(&mut self, timeline: &Timeline, due: Duration, intent: Intent) -> SimulatedAction {
        self.owes_since = None;
        let (turn, saying) = (timeline.sends.len(), self.quirks.saying(intent));
        SimulatedAction::Say { turn, due, saying, intent }
    }

    fn unless_hung_up(&self, ending: Ending) -> Ending {
        if self.has_hung_up { Ending::EndCall } else { ending }
    }

    /// The rest of a turn that has begun, if any is due.
    fn go_on_speaking(&mut self, timeline: &Timeline, now: Duration) -> Option<SimulatedAction> {
        let draft = self.draft.as_mut()?;
        let too_late = timeline.sent(draft.turn)?.end() + LONGEST_GAP;
        if let (true, Some(hangs_up)) = (draft.unsaid.is_empty(), draft.hangs_up) {
            (self.has_hung_up, self.draft) = (hangs_up, None);
            return None;
        }
        if now >= too_late || timeline.closed.is_some() {
            (self.speaks_early, self.draft) = (false, None);
            return Some(SimulatedAction::Abandon);
        }
        let (turn, intent) = (draft.turn, Intent::Answer);
        let say = |saying| SimulatedAction::Say { turn, due: now, saying, intent };
        Some(draft.unsaid.pop_front().map_or(SimulatedAction::Wait(too_late), say))
    }

    fn hear_out(
        &mut self,
        timeline: &Timeline,
        closing: &Closing,
        now: Duration,
    ) -> SimulatedAction {
        self.owes_since = None;
        match timeline.bot_gone() {
            // Its last words are judged, so a failure to transcribe them must end the run.
            _ if self.is_transcribing(timeline) => SimulatedAction::Wait(Duration::MAX),
            Some(gone) if gone <= now && *closing == Closing::HungUp => {
                SimulatedAction::End(self.unless_hung_up(Ending::Bot))
            }
            Some(gone) if gone <= now => SimulatedAction::End(Ending::Bot),
            gone => SimulatedAction::Wait(gone.unwrap_or(Duration::MAX)),
        }
    }

    fn is_transcribing(&self, timeline: &Timeline) -> bool {
        self.rules.words == Words::Heard
            && timeline.speech.pieces.last().is_some_and(|piece| piece.text.is_none())
    }

    fn take_turns(&mut self, timeline: &Timeline, now: Duration) -> SimulatedAction {
        let heard = heard(timeline, self.rules.words);
        if self.draft.take_if(|draft| draft.heard != heard).is_some() {
            return SimulatedAction::Abandon;
        }
        let reply = match heard.last() {
            Some(Message::Assistant { content }) => Some(content.as_str()),
            _ => None,
        };
        let over = match self.wait_after_quirk(timeline) {
            Some(wait) => timeline.latest_reply_over(wait),
            None => reply.and_then(|reply| self.reply_over(timeline, reply)),
        };
        self.owes_since = over;
        let ending = match answers(timeline) >= self.simulation.max_turns {
            _ if self.has_hung_up => Some(Ending::EndCall),
            is_spent => is_spent.then_some(Ending::MaxTurns),
        };
        match (over, ending) {
            _ if self.is_transcribing(timeline) => SimulatedAction::Wait(Duration::MAX),
            (Some(over), Some(ending)) if over <= now => SimulatedAction::End(ending),
            (Some(over), Some(_)) => SimulatedAction::Wait(over),
            (Some(over), None) => match self.quirks.before_answer(timeline) {
                Some(_) if now < over => SimulatedAction::Wait(over),
                Some(intent) => self.quirk(timeline, over, intent),
                None => self.answer(heard, timeline.sends.len(), over, now),
            },
            (None, None) if reply.is_some() && self.draft.is_none() && self.read != heard => {
                self.read.clone_from(&heard);
                SimulatedAction::Listen(heard)
            }
            (None, _) => self.sit_out_lull(timeline, now),
        }
    }

    fn answer(
        &mut self,
        heard: Vec<Message>,
        turn: usize,
        due: Duration,
        now: Duration,
    ) -> SimulatedAction {
        let Some(draft) = &mut self.draft else {
            let unsaid = VecDeque::new();
            self.draft = Some(Draft { heard: heard.clone(), turn, unsaid, hangs_up: None });
            return SimulatedAction::Draft(heard);
        };
        if now < due {
            return SimulatedAction::Wait(due);
        }
        let is_typed = matches!(draft.unsaid.front(), Some(ReadyInput::Typed(_)));
        if draft.hangs_up.is_none() && (is_typed || !self.speaks_early) {
            return SimulatedAction::Wait(Duration::MAX);
        }
        match draft.unsaid.pop_front() {
            Some(saying) => {
                self.owes_since = None;
                let pauses = matches!(&saying, ReadyInput::Spoken { text, .. } if text.contains(HESITATION_MARK));
                let intent = if pauses { Intent::Hesitation } else { Intent::Answer };
                SimulatedAction::Say { turn, due, saying, intent }
            }
            None if draft.hangs_up.is_some() => SimulatedAction::End(Ending::EndCall),
            None => SimulatedAction::Wait(Duration::MAX),
        }
    }

    /// How long the caller waits before it goes on, if the bot has not taken up its last quirk.
    fn wait_after_quirk(&self, timeline: &Timeline) -> Option<Duration> {
        let sent = timeline.sends.last()?;
        let mut later = timeline.speech.stretches_from(sent.end()).iter();
        let is_taken_up = later.any(|it| it.onset >= sent.start() && it.voice.is_some());
        let is_open =
            !(sent.intent.is_answer() || sent.intent == Intent::Backchannel || is_taken_up);
        is_open.then(|| self.patience())
    }

    fn patience(&self) -> Duration {
        PATIENCE.min(self.simulation.max_silence / 2).max(self.rules.settle)
    }

    /// When `reply` is the bot's whole turn, unless the bot does more first.
    fn reply_over(&self, timeline: &Timeline, reply: &str) -> Option<Duration> {
        if let Some(over) = timeline.latest_reply_over(self.rules.settle) {
            return Some(over);
        }
        let began = timeline.sends.last().map(Sent::start).unwrap_or_default();
        // A tool may work in the background, or have a result that is never put into words.
        let count = |kind| timeline.events_of(kind, began, Duration::MAX).count();
        let awaits_tool = count(EventKind::FunctionCall) > count(EventKind::FunctionCallStopped);
        let is_filler = awaits_tool && !is_question(reply);
        let is_working = timeline.reply.latest() == Activity::Working;
        (is_working && !is_filler).then(|| last_activity(timeline) + self.patience())
    }

    fn sit_out_lull(&self, timeline: &Timeline, now: Duration) -> SimulatedAction {
        if timeline.speech.open_at(now).is_some() {
            return SimulatedAction::Wait(Duration::MAX);
        }
        let longest = self.simulation.max_silence;
        let end = last_activity(timeline)
            + if self.has_hung_up { longest.min(CLOSING_WAIT) } else { longest };
        if now >= end {
            SimulatedAction::End(self.unless_hung_up(Ending::Silence))
        } else {
            SimulatedAction::Wait(end)
        }
    }
}

/// The conversation as a caller has it, who sees no tool calls.
fn heard(timeline: &Timeline, words: Words) -> Vec<Message> {
    let mut messages = timeline.conversation(words);
    messages.retain(|message| !matches!(message, Message::ToolCall { .. }));
    messages
}

/// When either side last did anything. A bot's reports of its own metrics are nothing.
fn last_activity(timeline: &Timeline) -> Duration {
    let event = timeline.events().iter().rfind(|event| event.kind != EventKind::Metrics);
    let moments = [
        timeline.ready,
        timeline.sends.last().map(Sent::end),
        event.map(|event| event.at),
        timeline.last_token(),
        timeline.speech.stretches.last().map(|stretch| stretch.end),
    ];
    moments.into_iter().flatten().max().unwrap_or_default()
}
