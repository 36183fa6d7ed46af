//! What happened on a call, as plain data. Verdicts and measures are functions of it.
//!
//! A call pushes [`Entry`] after [`Entry`], in time order, and a [`Timeline`] sorts them into
//! events, stretches of speech and sends. A saved call is the same entries pushed again.

mod audio_supply;
mod conversation;
mod entry;
mod event;
mod event_kind;
mod event_log;
mod intent;
mod lateness;
mod pauses;
mod phone;
mod reply;
mod reply_state;
mod speaking;
mod speech;
mod tool;

use std::ops::Range;
use std::time::Duration;

pub use conversation::Words;
pub use entry::{
    Closing, Entry, Happening, Judged, Marker, Report, Sent, SentInput, Sound, Utterance,
};
pub use event::{Detail, Event, seconds};
pub use event_kind::EventKind;
pub use event_log::LlmRun;
pub use intent::Intent;
pub use lateness::Lateness;
pub use phone::{PacketStats, Refusal};
pub use reply::LAST_WORD_WAIT;
pub use reply_state::Activity;
pub use speech::{LONGEST_PAUSE_IN_PIECE, LONGEST_PAUSE_IN_STRETCH, Piece, Speech, Stretch, Voice};
pub use tool::{ToolCall, ToolEnd};

use audio_supply::AudioSupply;
use event_log::EventLog;
use pauses::Pauses;
use reply_state::ReplyState;

/// One call so far. Every time counts from the moment that its socket opened.
#[derive(Debug, Default)]
pub struct Timeline {
    events: EventLog,
    pub speech: Speech,
    pub reply: ReplyState,
    pub mic: Lateness,
    pub pauses: Pauses,
    pub sends: Vec<Sent>,
    pub verdicts: Vec<Judged>,
    /// When the bot said that it was ready.
    pub ready: Option<Duration>,
    /// Whether the bot reports nothing of itself, so that its speaking is told from its sound.
    pub is_sound_only: bool,
    /// When a call that rings was answered, and how long it had rung.
    pub answered: Option<Duration>,
    pub rang: Option<Duration>,
    /// When and why the caller's sound first failed to reach the bot.
    pub unheard: Option<(Duration, String)>,
    /// Each span in which the bot took none of the caller's sound.
    pub holds: Vec<Range<Duration>>,
    pub packets: Option<PacketStats>,
    /// The errors that the bot reported.
    pub errors: Vec<(Duration, String)>,
    /// When the bot first said that it could not go on.
    pub fatal_error: Option<Duration>,
    /// When the first audio frame came, audible or not.
    pub first_audio: Option<Duration>,
    pub last_audio: Option<Duration>,
    supply: AudioSupply,
    /// When and how the bot's side closed.
    pub closed: Option<(Duration, Closing)>,
    /// When the caller hung up.
    pub hung_up: Option<Duration>,
}

impl Timeline {
    pub fn push(&mut self, Entry { at, what }: Entry) {
        self.reply.note(at, &what);
        self.supply.note(at, &what);
        match what {
            Happening::Bot(Report::Ready { .. }) => {
                self.ready.get_or_insert(at);
            }
            Happening::Bot(Report::PickedUp) => {
                self.ready.get_or_insert(at);
                self.is_sound_only = true;
            }
            Happening::Bot(Report::Ringing) => self.is_sound_only = true,
            Happening::Bot(Report::Answered { rang }) => {
                self.ready.get_or_insert(at);
                (self.is_sound_only, self.answered, self.rang) = (true, Some(at), Some(rang));
            }
            Happening::Bot(Report::Unheard(why)) => {
                self.unheard.get_or_insert((at, why));
            }
            Happening::Bot(Report::Held(true)) => self.holds.push(at..Duration::MAX),
            Happening::Bot(Report::Held(false)) => {
                self.holds.iter_mut().rev().take(1).for_each(|hold| hold.end = at);
            }
            Happening::Bot(Report::Packets(stats)) => self.packets = Some(stats),
            Happening::Bot(Report::Error { text, fatal }) => {
                self.errors.push((at, text));
                self.fatal_error = self.fatal_error.or(fatal.then_some(at));
            }
            Happening::Bot(report) => self.events.note(at, report),
            Happening::BotAudio { .. } => {
                self.first_audio.get_or_insert(at);
                self.last_audio = Some(at);
            }
            Happening::MicFrame { late } => self.mic.note(at, late),
            Happening::Sound(sound) => {
                self.speech.note(at, sound);
                self.note_speaking(at, sound);
            }
            Happening::Transcript { piece, text, finds } => {
                self.speech.transcribed(piece, text, finds)
            }
            Happening::Sent(sent) => match self.sends.last_mut() {
                Some(last) if last.turn == sent.turn => last.go_on(sent),
                _ => self.sends.push(sent),
            },
            Happening::Judged(judged) => self.verdicts.push(*judged),
            Happening::Paused { length } => self.pauses.note(at, length),
            Happening::Closed(closing) => {
                self.events.note(at, Report::signal(EventKind::BotEnded));
                let closing = match closing {
                    Closing::HungUp if self.fatal_error.is_some() => {
                        Closing::Crashed("a fatal error".into())
                    }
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
        self.placed_events(kind, self.event_index(from)..end).map(|(_, event)| event)
    }

    /// The events of one kind among `places`, each with its place.
    pub fn placed_events(
        &self,
        kind: EventKind,
        places: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = (usize, &Event)> {
        self.events.places_of(kind, places).iter().map(|&place| (place, &self.events()[place]))
    }

    pub fn has_event(&self, kind: EventKind, from: Duration, until: Duration) -> bool {
        self.events_of(kind, from, until).next().is_some()
    }

    /// When each LLM run gave its first token.
    pub fn first_tokens(&self) -> &[Duration] {
        &self.events.first_tokens
    }

    /// The LLM runs that began from `from` on and before `until`.
    pub fn llm_runs(&self, from: Duration, until: Duration) -> &[LlmRun] {
        let later = &self.events.runs[self.events.runs.partition_point(|run| run.began < from)..];
        &later[..later.partition_point(|run| run.began < until)]
    }

    /// How many tool calls had been cancelled by `time`.
    pub fn cancellations_by(&self, time: Duration) -> usize {
        self.events.cancellations.partition_point(|&at| at <= time)
    }

    /// When the bot's LLM last gave a token.
    pub fn last_token(&self) -> Option<Duration> {
        self.events.last_token
    }

    pub fn sent(&self, turn: usize) -> Option<&Sent> {
        let place = self.sends.binary_search_by_key(&turn, |sent| sent.turn).ok()?;
        self.sends.get(place)
    }

    /// The caller's next words or keys after `turn`'s. An image alone is no input.
    pub fn input_after(&self, turn: usize) -> Option<&Sent> {
        let later = &self.sends[self.sends.partition_point(|sent| sent.turn <= turn)..];
        later.iter().find(|sent| sent.text().is_some())
    }

    /// The longest that voxcheck itself was held up between `from` and `until`.
    pub fn held_up(&self, from: Duration, until: Duration) -> Duration {
        self.mic.worst_slip(from, until).max(self.pauses.longest(from, until)).unwrap_or_default()
    }

    /// When the output that belongs to `turn` ends: at the caller's next input, if there is one.
    pub fn turn_end(&self, turn: usize) -> Duration {
        self.input_after(turn).map_or(Duration::MAX, Sent::start)
    }

    /// The caller's last send that had begun by `time`.
    pub fn sent_by(&self, time: Duration) -> Option<&Sent> {
        self.sends[..self.sends.partition_point(|sent| sent.start() <= time)].last()
    }
}
