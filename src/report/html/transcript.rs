//! What was said, in order, with each turn's checks after the reply that they were made on.

use std::time::Duration;

use serde::Serialize;

use super::saved::{SavedRecord, SavedTurn};
use crate::conversation::Message;
use crate::scenario::EventKind;
use crate::timeline::{SentInput, Timeline};

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Step<'a> {
    Line(Line),
    Checks { checks: &'a SavedTurn },
}

#[derive(Serialize)]
pub(super) struct Line {
    /// Seconds into the call, if its timeline was saved.
    at: Option<f64>,
    who: Who,
    text: String,
    /// The turn that the caller took with it.
    turn: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Who {
    Caller,
    Bot,
    /// What the bot took the caller to have said.
    Heard,
    Tool,
    Note,
}

pub(super) fn steps<'a>(record: &'a SavedRecord, timeline: Option<&Timeline>) -> Vec<Step<'a>> {
    let lines = timeline.map_or_else(|| lines_of_record(record), lines_of_timeline);
    let mut turns = record.scripted_turns().iter().peekable();
    let mut steps = Vec::new();
    for line in lines {
        while let Some(checks) = turns.next_if(|it| line.turn.is_some_and(|at| it.turn_index < at))
        {
            steps.push(Step::Checks { checks });
        }
        steps.push(Step::Line(line));
    }
    steps.extend(turns.map(|checks| Step::Checks { checks }));
    steps
}

fn lines_of_timeline(timeline: &Timeline) -> Vec<Line> {
    let line = |at: Duration, who, text| Line { at: Some(at.as_secs_f64()), who, text, turn: None };
    let mut lines = Vec::from_iter(timeline.sends.iter().map(|sent| {
        let text = match &sent.input {
            SentInput::Keys(keys) => format!("(presses the keys {keys})"),
            _ => sent.text().unwrap_or("(offers an image)").to_owned(),
        };
        Line { turn: Some(sent.turn), ..line(sent.start(), Who::Caller, text) }
    }));
    let spoken = Vec::from_iter(timeline.speech.responses());
    let was_transcribed = !spoken.is_empty();
    lines.extend(spoken.into_iter().map(|said| line(said.began, Who::Bot, said.text)));
    let caller_spoke = timeline.sends.iter().any(|sent| sent.utterance().is_some());
    for event in timeline.events() {
        let (at, who, text) = match event.kind {
            EventKind::LlmResponse if !was_transcribed => (event.began, Who::Bot, event.summary()),
            EventKind::UserTranscription if caller_spoke => (event.at, Who::Heard, event.summary()),
            EventKind::FunctionCall => (event.at, Who::Tool, event.summary()),
            _ => continue,
        };
        lines.extend((!text.trim().is_empty()).then(|| line(at, who, text)));
    }
    let errors = timeline.errors.iter().map(|(at, it)| (at, format!("the bot reported: {it}")));
    let closed = timeline.closed.iter().map(|(at, closing)| (at, closing.to_string()));
    lines.extend(errors.chain(closed).map(|(&at, text)| line(at, Who::Note, text)));
    lines.sort_by(|a, b| a.at.unwrap_or(0.0).total_cmp(&b.at.unwrap_or(0.0)));
    lines
}

/// Without its call, a script's replies are only what its checks matched.
fn lines_of_record(record: &SavedRecord) -> Vec<Line> {
    let line = |who, text: &String, turn| Line { at: None, who, text: text.clone(), turn };
    let scripted = record.scripted_turns().iter().filter(|turn| turn.was_run());
    let scripted =
        scripted.filter_map(|it| Some(line(Who::Caller, it.input.as_ref()?, Some(it.turn_index))));
    let simulated = record.messages.iter().map(|message| match message {
        Message::User { content } => line(Who::Caller, content, None),
        Message::Assistant { content } => line(Who::Bot, content, None),
        Message::ToolCall { name, .. } => line(Who::Tool, name, None),
    });
    scripted.chain(simulated).collect()
}
