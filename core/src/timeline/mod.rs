//! What happened on a call, as plain data. Verdicts and measures are functions of it.
//!
//! A call pushes [`Entry`] after [`Entry`], in time order, and a [`Timeline`] sorts them into
//! events, stretches of speech and sends. A saved call is the same entries pushed again.

mod activity;
mod conversation;
mod entry;
mod event;
mod event_kind;
mod lateness;
mod speaking;
mod speech;

use std::time::Duration;

pub use activity::{Activity, ActivityLog};
pub use conversation::Words;
pub use entry::{Closing, Entry, Happening, Judged, Report, Sent, SentInput, Sound, Utterance};
pub use event::{Event, seconds};
pub use lateness::Lateness;
pub use speech::{LONGEST_PAUSE_IN_PIECE, LONGEST_PAUSE_IN_STRETCH, Speech, Stretch, Voice};

use event::EventLog;
pub use event_kind::EventKind;
use speaking::Supply;

/// One call so far. Every time counts from the moment that its socket opened.
#[derive(Debug, Default)]
pub struct Timeline {
    events: EventLog,
    pub speech: Speech,
    pub activity: ActivityLog,
    pub mic: Lateness,
    pub sends: Vec<Sent>,
    pub verdicts: Vec<Judged>,
    /// When the bot said that it was ready.
    pub ready: Option<Duration>,
    /// Whether the bot reports nothing of itself, so that its speaking is told from its sound.
    pub is_sound_only: bool,
    /// The errors that the bot reported.
    pub errors: Vec<(Duration, String)>,
    is_doomed: bool,
    /// When the first audio frame came, audible or not.
    pub first_audio: Option<Duration>,
    supply: Supply,
    /// When and how the bot's side closed.
    pub closed: Option<(Duration, Closing)>,
    /// When the caller hung up.
    pub hung_up: Option<Duration>,
}

impl Timeline {
    pub fn push(&mut self, Entry { at, what }: Entry) {
        self.activity.note(at, &what);
        self.supply.note(at, &what);
        match what {
            Happening::Bot(Report::Ready { .. }) => {
                self.ready.get_or_insert(at);
            }
            Happening::Bot(Report::PickedUp) => {
                self.ready.get_or_insert(at);
                self.is_sound_only = true;
            }
            Happening::Bot(Report::Error { text, fatal }) => {
                self.errors.push((at, text));
                self.is_doomed |= fatal;
            }
            Happening::Bot(report) => self.events.note(at, report),
            Happening::BotAudio { .. } => {
                self.first_audio.get_or_insert(at);
            }
            Happening::MicFrame { late } => self.mic.note(at, late),
            Happening::Sound(sound) => {
                self.speech.note(at, sound);
                self.note_speaking(at, sound);
            }
            Happening::Transcript { piece, text } => self.speech.transcribed(piece, text),
            Happening::Sent(sent) => match self.sends.last_mut() {
                Some(last) if last.turn == sent.turn => last.go_on(sent),
                _ => self.sends.push(sent),
            },
            Happening::Judged(judged) => self.verdicts.push(*judged),
            Happening::Closed(closing) => {
                self.events.note(at, Report::signal(EventKind::BotEnded));
                let closing = match closing {
                    Closing::HungUp if self.is_doomed => Closing::Crashed("a fatal error".into()),
                    closing => closing,
                };
                self.closed = Some((at, closing));
            }
            Happening::HungUp => self.hung_up = Some(at),
        }
    }

    /// The bot's events, in order of arrival.
    pub fn events(&self) -> &[Event] {
        &self.events.all
    }

    /// The place in [`Self::events`] of the first event from `time` on.
    pub fn event_index(&self, time: Duration) -> usize {
        self.events().partition_point(|event| event.at < time)
    }

    /// The events of one kind that arrived from `from` up to and including `until`.
    pub fn events_of(
        &self,
        kind: EventKind,
        from: Duration,
        until: Duration,
    ) -> impl DoubleEndedIterator<Item = &Event> {
        let end = self.events().partition_point(|event| event.at <= until);
        let places = self.events.places_of(kind, self.event_index(from)..end);
        places.iter().map(|&place| &self.events()[place])
    }

    pub fn has_event(&self, kind: EventKind, from: Duration, until: Duration) -> bool {
        self.events_of(kind, from, until).next().is_some()
    }

    /// When each LLM run gave its first token.
    pub fn first_tokens(&self) -> &[Duration] {
        &self.events.first_tokens
    }

    /// The text, as it stood at `until`, of each LLM run begun since `from` that had not finished.
    pub fn unfinished_runs(&self, from: Duration, until: Duration) -> Vec<&str> {
        self.events.unfinished_runs(from, until)
    }

    /// When the bot's LLM last gave a token.
    pub fn last_token(&self) -> Option<Duration> {
        self.events.last_token
    }

    pub fn sent(&self, turn: usize) -> Option<&Sent> {
        let place = self.sends.binary_search_by_key(&turn, |sent| sent.turn).ok()?;
        self.sends.get(place)
    }

    /// The caller's next send after `turn`'s.
    pub fn sent_after(&self, turn: usize) -> Option<&Sent> {
        self.sends.get(self.sends.partition_point(|sent| sent.turn <= turn))
    }

    /// When the last of the bot's sound had played, once its side has closed.
    pub fn bot_gone(&self) -> Option<Duration> {
        let (closed, _) = self.closed.as_ref()?;
        self.activity.quiet_since().map(|quiet| quiet.max(*closed))
    }

    /// Whether `stretch` can be the bot's reply to `sent`, and is not what it was saying anyway.
    /// For a stretch that began over the caller, this is settled once the caller has finished.
    pub fn is_reply(&self, stretch: &Stretch, sent: &Sent) -> bool {
        let begun_before = stretch.arrived < sent.start();
        let cut_off = self.has_event(EventKind::BotInterrupted, stretch.arrived, sent.end());
        !(begun_before || cut_off || self.old_reply_goes_on(sent, stretch.arrived))
    }

    /// Whether what the bot puts out at `time` is still the reply that `sent` talked over. Where a
    /// bot reports its LLM runs, a new reply has one of its own.
    pub fn old_reply_goes_on(&self, sent: &Sent, time: Duration) -> bool {
        self.activity.at(sent.start()) == Activity::Talking
            && self.has_event(EventKind::LlmStarted, Duration::ZERO, sent.start())
            && !self.has_event(EventKind::LlmStarted, sent.start(), time)
    }

    /// The stretches of the reply to `sent` that began by `until`.
    pub fn reply_stretches(&self, sent: &Sent, until: Duration) -> impl Iterator<Item = &Stretch> {
        let begun = self.speech.stretches_from(sent.start()).iter();
        begun
            .take_while(move |stretch| stretch.onset <= until)
            .filter(|stretch| self.is_reply(stretch, sent))
    }
}
