//! A call on one time axis: its turns, each side's sound, the waits between, and the bot's events.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;

use super::chart::{self, Tick};
use super::recording::Recording;
use super::saved::{SavedCall, SavedRecord};
use super::sound::Sound;
use super::turns::{self, TurnPeriod};
use crate::outcome::TurnStatus;
use crate::scenario::{EventKind, Measure};
use crate::store::StoreError;
use crate::store::call_folder::RECORDING;
use crate::timeline::{Event, Sent, Timeline};

/// The most that is played of one call.
const LONGEST_CLIP: Duration = Duration::from_secs(5 * 60);
/// How much of a long call's clip lies before its first failed turn.
const LEAD_IN: Duration = Duration::from_secs(60);
/// The most events, turns or spans of one call.
pub(super) const MOST_MARKS: usize = 5_000;
const PIXELS_A_SECOND: f64 = 24.0;
const PIXELS: Range<f64> = 640.0..24_000.0;
/// A call of up to this many seconds is squeezed into a phone's width, so that it needs no scrolling.
const MOST_SECONDS_ON_A_PHONE: f64 = 20.0;
const PIXELS_ON_A_PHONE: f64 = 280.0;
const PIXELS_A_TICK: f64 = 80.0;
const PIXELS_A_LETTER: f64 = 6.5;
/// Half the width of a label such as "12345 ms".
const HALF_A_WAIT_LABEL: f64 = 32.0;

#[derive(Serialize)]
pub(super) struct Strip {
    seconds: f64,
    /// The least width that the strip is drawn in; a narrower screen scrolls a long call.
    pixels: usize,
    fits_a_phone: bool,
    columns: usize,
    ticks: Vec<Tick>,
    turns: Vec<TurnMark>,
    waits: Vec<Wait>,
    /// When the caller and the bot talked, drawn where there is no recording.
    spans: [Vec<Span>; 2],
    shapes: Option<[String; 2]>,
    events: Vec<EventMark>,
    events_left_out: usize,
    pub(super) clip: Option<Clip>,
    #[serde(skip)]
    pub(super) recorded: Duration,
    #[serde(skip)]
    periods: Vec<TurnPeriod>,
}

#[derive(Serialize)]
struct Span {
    x: f64,
    width: f64,
}

#[derive(Serialize)]
struct TurnMark {
    /// `None` where there is no room for one.
    label: Option<String>,
    status: Option<TurnStatus>,
    only_listens: bool,
    span: Span,
}

#[derive(Serialize)]
struct Wait {
    ms: f64,
    span: Span,
    /// The middle of the label, which is kept clear of the ends of the axis.
    label_x: f64,
}

#[derive(Serialize)]
struct EventMark {
    at: f64,
    x: f64,
    kind: EventKind,
    family: &'static str,
    text: String,
}

#[derive(Serialize)]
pub(super) struct Clip {
    from: f64,
    until: f64,
    pub(super) is_part: bool,
    #[serde(skip)]
    pub(super) sound: Sound,
}

impl Strip {
    /// The strip has the call's sound only if that fits in `audio_left`.
    pub(super) fn new(
        record: &SavedRecord,
        call: &SavedCall,
        call_dir: &Path,
        audio_left: Duration,
    ) -> Result<Self, StoreError> {
        let timeline = &call.timeline;
        let path = call_dir.join(RECORDING);
        let damaged = |error| StoreError::new(&path, error);
        let recording = path.is_file().then(|| Recording::open(&path)).transpose();
        let recording = recording.map_err(damaged)?;
        let recorded = recording.as_ref().map(Recording::duration).unwrap_or_default();
        let ends = [
            timeline.hung_up,
            timeline.events().last().map(|event| event.at),
            timeline.sends.last().map(Sent::end),
        ];
        let length = ends.into_iter().flatten().fold(recorded, Duration::max);
        let mut strip = Self { recorded, ..Self::without_sound(record, call, length) };

        if let Some(recording) = recording.filter(|_| !recorded.is_zero()) {
            strip.shapes = Some(recording.shapes(length, strip.columns).map_err(damaged)?);
            let sound = Sound { recording: path, part: played_part(record, timeline, recorded) };
            strip.clip = (sound.length() <= audio_left).then(|| Clip {
                from: sound.part.start.as_secs_f64(),
                until: sound.part.end.as_secs_f64(),
                is_part: sound.length() < recorded,
                sound,
            });
        }
        Ok(strip)
    }

    /// The seconds of the call that the turn at `index` takes up, if the clip has their start.
    pub(super) fn playable_turn(&self, index: usize) -> Option<[f64; 2]> {
        let place = self.periods.partition_point(|period| *period.turns.end() < index);
        let time = &self.periods.get(place).filter(|period| period.turns.contains(&index))?.time;
        let played = &self.clip.as_ref()?.sound.part;
        let ends = [time.start, time.end.min(played.end)];
        (played.contains(&time.start) && !time.is_empty()).then(|| ends.map(|at| at.as_secs_f64()))
    }

    fn without_sound(record: &SavedRecord, call: &SavedCall, length: Duration) -> Self {
        let timeline = &call.timeline;
        let seconds = length.as_secs_f64();
        let pixels = (seconds * PIXELS_A_SECOND).clamp(PIXELS.start, PIXELS.end);
        let fits_a_phone = seconds <= MOST_SECONDS_ON_A_PHONE;
        let narrowest = if fits_a_phone { PIXELS_ON_A_PHONE } else { pixels };
        let x = |at: Duration| chart::place(at.as_secs_f64(), seconds);
        let span =
            |from, until: Duration| Span { x: x(from), width: x(until.saturating_sub(from)) };
        let sends = || timeline.sends.iter().take(MOST_MARKS);

        let periods = turns::periods(record, timeline, length);
        let turns = periods.iter().take(MOST_MARKS).map(|period| {
            let span = span(period.time.start, period.time.end);
            let (first, last) = (period.turns.start(), period.turns.end());
            let name = if first == last {
                format!("turn {first}")
            } else {
                format!("turns {first}–{last}")
            };
            let full_name = period.only_listens.then(|| format!("{name}, listening"));
            let room = span.width / 100.0 * pixels / PIXELS_A_LETTER;
            let fits = |label: &String| label.chars().count() as f64 <= room;
            TurnMark {
                label: full_name.into_iter().chain([name]).find(fits),
                status: period.status(record),
                only_listens: period.only_listens,
                span,
            }
        });
        let waits = record.timings.iter().take(MOST_MARKS).filter_map(|timing| {
            let ms = timing.get(Measure::VoiceToVoice)?;
            let from = timeline.sent(timing.turn_index)?.utterance()?.last_audible;
            let wait = Duration::try_from_secs_f64(ms / 1000.0).ok()?;
            let span = span(from, from.saturating_add(wait));
            let margin = 100.0 * HALF_A_WAIT_LABEL / narrowest;
            let label_x = (span.x + span.width / 2.0).clamp(margin, 100.0 - margin);
            Some(Wait { ms, span, label_x })
        });
        let events = || timeline.events().iter().filter(|it| it.kind != EventKind::Metrics);
        let mut bot = Vec::from_iter(timeline.speech.stretches.iter().map(|it| (it.onset, it.end)));
        if bot.is_empty() && !call.is_bot_aloud {
            let written = events().filter(|event| event.kind == EventKind::LlmResponse);
            bot.extend(written.map(|event| (event.began, event.at)));
        }
        let mark = |event: &Event| EventMark {
            at: event.at.as_secs_f64(),
            x: x(event.at),
            kind: event.kind,
            family: family(event.kind),
            text: event.summary(),
        };
        Self {
            seconds,
            pixels: pixels as usize,
            fits_a_phone,
            columns: (pixels / 2.0).max(PIXELS.start) as usize,
            ticks: chart::ticks(seconds * 1000.0, (pixels / PIXELS_A_TICK) as usize + 2),
            turns: turns.collect(),
            waits: waits.collect(),
            spans: [
                sends().map(|sent| span(sent.start(), sent.end())).collect(),
                bot.into_iter().take(MOST_MARKS).map(|(from, until)| span(from, until)).collect(),
            ],
            shapes: None,
            events: events().take(MOST_MARKS).map(mark).collect(),
            events_left_out: events().skip(MOST_MARKS).count(),
            clip: None,
            recorded: Duration::ZERO,
            periods,
        }
    }
}

/// All of a short call; of a long one, the part around its first failed turn, or else its start.
fn played_part(record: &SavedRecord, timeline: &Timeline, recorded: Duration) -> Range<Duration> {
    let failed = record.failures.iter().find_map(|it| usize::try_from(it.turn_index).ok());
    // A turn that only listens has no send of its own.
    let sent = failed.and_then(|turn| timeline.sends.iter().rfind(|sent| sent.turn <= turn));
    let start = sent.map(|sent| sent.start().saturating_sub(LEAD_IN)).unwrap_or_default();
    let start = start.min(recorded.saturating_sub(LONGEST_CLIP));
    start..recorded.min(start + LONGEST_CLIP)
}

/// The row and colour of an event's mark.
fn family(kind: EventKind) -> &'static str {
    use EventKind::*;
    match kind {
        UserStartedSpeaking
        | UserStoppedSpeaking
        | VadUserStartedSpeaking
        | VadUserStoppedSpeaking
        | UserTranscription
        | UserBackchannel => "hearing",
        FunctionCall | FunctionCallStopped => "tool",
        BotInterrupted | BotEnded => "break",
        _ => "reply",
    }
}
