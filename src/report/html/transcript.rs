//! What was said, turn by turn, with each turn's checks after the reply that they were made on.

use std::time::Duration;

use serde::Serialize;

use super::saved::{SavedCall, SavedRecord, SavedTurn};
use super::strip::Strip;
use super::turns::only_listens;
use crate::conversation::Message;
use crate::scenario::EventKind;
use crate::timeline::{Event, SentInput, Stretch, Timeline};

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum TranscriptRow<'a> {
    Heading { heading: TurnHeading },
    Remark(Remark),
    Checks { checks: &'a SavedTurn },
}

#[derive(Serialize)]
pub(super) struct TurnHeading {
    index: usize,
    only_listens: bool,
    /// The seconds of the call that the turn takes up, if the page has their sound.
    play: Option<[f64; 2]>,
}

/// One thing that a side said or did.
#[derive(Serialize)]
pub(super) struct Remark {
    /// Seconds into the call, if its timeline was saved.
    at: Option<f64>,
    who: Source,
    text: String,
    /// The caller's turn that the remark opens.
    turn: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Caller,
    /// The bot's reply as the caller got it: speech in a spoken call, text in a typed one.
    Bot,
    /// The bot's own text for speech whose words are not known.
    Written,
    /// Text of the bot's that no voice followed, in a spoken call.
    Unspoken,
    /// What the bot took the caller to have said.
    Heard,
    Tool,
    Note,
}

pub(super) fn rows<'a>(
    record: &'a SavedRecord,
    call: Option<&SavedCall>,
    strip: Option<&Strip>,
) -> Vec<TranscriptRow<'a>> {
    let listens = |index| only_listens(record, call.map(|call| &call.timeline), index);
    let heading = |index| {
        let play = strip.and_then(|strip| strip.playable_turn(index));
        TranscriptRow::Heading {
            heading: TurnHeading { index, only_listens: listens(index), play },
        }
    };
    // The first turn's heading goes above the greeting. No time is saved for a later turn that only
    // listens, so its heading goes with its checks.
    let mut rows = Vec::from_iter(listens(0).then(|| heading(0)));
    let ending = |checks: &'a SavedTurn| {
        let index = checks.turn_index;
        let heading = (index > 0 && listens(index)).then(|| heading(index));
        heading.into_iter().chain([TranscriptRow::Checks { checks }])
    };
    let mut turns = record.scripted_turns().iter().peekable();
    for remark in call.map_or_else(|| remarks_of_record(record), remarks_of_call) {
        if let Some(index) = remark.turn {
            while let Some(turn) = turns.next_if(|turn| turn.turn_index < index) {
                rows.extend(ending(turn));
            }
            rows.push(heading(index));
        }
        rows.push(TranscriptRow::Remark(remark));
    }
    rows.extend(turns.flat_map(ending));
    rows
}

fn remarks_of_call(SavedCall { timeline, is_bot_aloud }: &SavedCall) -> Vec<Remark> {
    let remark =
        |at: Duration, who, text| Remark { at: Some(at.as_secs_f64()), who, text, turn: None };
    let mut remarks = Vec::from_iter(timeline.sends.iter().map(|sent| {
        let text = match &sent.input {
            SentInput::Keys(keys) => format!("(presses the keys {keys})"),
            _ => sent.text().unwrap_or("(offers an image)").to_owned(),
        };
        Remark { turn: Some(sent.turn), ..remark(sent.start(), Source::Caller, text) }
    }));
    remarks.extend(timeline.speech.responses().map(|it| remark(it.began, Source::Bot, it.text)));
    let voiced = timeline.speech.stretches.iter().filter(|it| *is_bot_aloud && it.voice.is_some());
    remarks.extend(voiced.filter(|stretch| !has_words(timeline, stretch)).map(|stretch| {
        let was_transcribed = timeline.speech.pieces_of(stretch).iter().any(|it| it.text.is_some());
        let text = if was_transcribed { "(no clear words)" } else { "(not transcribed)" };
        remark(stretch.onset, Source::Bot, text.into())
    }));

    let caller_spoke = timeline.sends.iter().any(|sent| sent.utterance().is_some());
    for event in timeline.events() {
        let (at, who) = match event.kind {
            EventKind::LlmResponse if !is_bot_aloud => (event.began, Source::Bot),
            EventKind::LlmResponse => match speech_for(timeline, event) {
                None => (event.began, Source::Unspoken),
                Some(stretch) if !has_words(timeline, stretch) => (event.began, Source::Written),
                Some(_) => continue,
            },
            EventKind::UserTranscription if caller_spoke => (event.at, Source::Heard),
            EventKind::FunctionCall => (event.at, Source::Tool),
            _ => continue,
        };
        let text = event.summary();
        remarks.extend((!text.trim().is_empty()).then(|| remark(at, who, text)));
    }
    let errors = timeline.errors.iter().map(|(at, it)| (at, format!("the bot reported: {it}")));
    let closed = timeline.closed.iter().map(|(at, closing)| (at, closing.to_string()));
    remarks.extend(errors.chain(closed).map(|(&at, text)| remark(at, Source::Note, text)));
    remarks.sort_by(|a, b| a.at.unwrap_or(0.0).total_cmp(&b.at.unwrap_or(0.0)));
    remarks
}

fn has_words(timeline: &Timeline, stretch: &Stretch) -> bool {
    timeline.speech.pieces_of(stretch).iter().any(|piece| piece.words().is_some())
}

/// The first speech that could be the bot saying `written`. Speech that began after an
/// interruption, or after the LLM took up the caller's next input, belongs to a later reply.
fn speech_for<'a>(timeline: &'a Timeline, written: &Event) -> Option<&'a Stretch> {
    let first = |kind, from| timeline.events_of(kind, from, Duration::MAX).next().map(|it| it.at);
    let next_input = timeline.sends.partition_point(|sent| sent.start() <= written.began);
    let next_input = timeline.sends.get(next_input);
    let next_reply = next_input.and_then(|sent| first(EventKind::LlmStarted, sent.start()));
    let ends = [first(EventKind::BotInterrupted, written.at), next_reply];
    let until = ends.into_iter().flatten().min().unwrap_or(Duration::MAX);
    let later = timeline.speech.stretches_from(written.began).iter();
    later
        .take_while(|stretch| stretch.arrived <= until)
        .filter(|stretch| stretch.closed.is_none() || stretch.end >= written.began)
        .find(|stretch| stretch.voice.is_some() || has_words(timeline, stretch))
}

/// Without its call, a script's replies are only what its checks matched.
fn remarks_of_record(record: &SavedRecord) -> Vec<Remark> {
    let remark = |who, text: &String, turn| Remark { at: None, who, text: text.clone(), turn };
    let scripted = record.scripted_turns().iter().filter(|turn| turn.was_run());
    let scripted = scripted
        .filter_map(|it| Some(remark(Source::Caller, it.input.as_ref()?, Some(it.turn_index))));
    let simulated = record.messages.iter().map(|message| match message {
        Message::User { content } => remark(Source::Caller, content, None),
        Message::Assistant { content } => remark(Source::Bot, content, None),
        Message::ToolCall { name, .. } => remark(Source::Tool, name, None),
    });
    scripted.chain(simulated).collect()
}
