//! An event that should come, and the checks on what it says.
//!
//! A reply with `text_contains` or `eval` gathers its segments, and so rolls past a greeting or
//! a filler. Any other expectation is decided by the first event of its kind.

use std::time::Duration;

use super::search::{Decision, Search};
use super::{marker, metrics};
use crate::assess::scope::Pending;
use crate::assess::script::reader::{Lapse, Read, Reader, Segment, TurnView};
use crate::assess::script::window::{Cursor, Output};
use crate::conversation::Message;
use crate::engine::{Answer, Question, Subject};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::{EventKind, Expectation, Phrases};
use crate::text;
use crate::timeline::{Closing, Detail, Marker, Words};

/// The most that a text grows when its digits are spelled out.
const SPOKEN_PER_WRITTEN: usize = 16;
/// Past this many segments, the judge is asked once more, on the whole reply.
const MOST_SEGMENTS_JUDGED: usize = 100;

pub(in crate::assess::script) struct Content<'a> {
    reader: Reader,
    is_heard: bool,
    text: String,
    /// The marker that the latest segment is, if it is one.
    marker: Option<Marker>,
    /// The phrases of `text_contains` that no part of the text has held yet.
    unfound: Vec<&'a str>,
    claims: Vec<Output>,
    /// When the first segment was known.
    began: Duration,
    end: Cursor,
    known: Duration,
    checked: TextChecked,
    /// The latest verdict, on all the text as it then was.
    judged: Option<Judgement>,
    /// How much of the text is known to hold nothing that is looked for.
    searched: usize,
    /// Whether a whole stretch of sound has been read.
    heard_out: bool,
}

/// How far the gathered text has been checked.
#[derive(PartialEq)]
enum TextChecked {
    Wholly,
    /// The text ends in the middle of a stretch, and a check needs all of that.
    NotUntilStretchEnds,
    NotYet,
}

impl<'a> Content<'a> {
    pub(super) fn new(search: &Search<'a>, view: &TurnView<'_>) -> Self {
        Self {
            reader: Reader::new(search.expectation.event, search.from, &view.scope),
            is_heard: view.scope.rules.is_heard(search.expectation.event),
            text: String::new(),
            marker: None,
            unfound: search.expectation.text_contains.iter().flat_map(Phrases::iter).collect(),
            claims: Vec::new(),
            began: Duration::ZERO,
            end: search.from,
            known: search.from.at,
            checked: TextChecked::Wholly,
            judged: None,
            searched: 0,
            heard_out: false,
        }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, view: TurnView<'_>) -> Pending<Decision> {
        loop {
            if self.checked == TextChecked::NotYet {
                if let Some(result) = self.decide(search, &view)? {
                    return Ok(self.decision(result));
                }
                self.checked = TextChecked::Wholly;
            }
            match self.read(search, view)? {
                Read::Segment(segment) => self.gather(segment, search.expectation),
                Read::StretchEnded(at) | Read::Lapsed(Lapse { at, .. })
                    if self.checked == TextChecked::NotUntilStretchEnds =>
                {
                    (self.known, self.checked) = (self.known.max(at), TextChecked::NotYet);
                }
                Read::StretchEnded(_) => self.heard_out = true,
                Read::Lapsed(lapse) => {
                    let failure = self.unmet(&lapse, search, &view);
                    self.end = self.end.later_of(Cursor::at(view.scope.timeline, lapse.at));
                    self.known = self.known.max(lapse.at);
                    return Ok(self.decision(Err(failure)));
                }
            }
        }
    }

    fn read<'v>(&mut self, search: &Search<'_>, view: TurnView<'v>) -> Pending<Read<'v>> {
        // A "no" is final once the reply is over.
        if self.answer() == Some(Answer::No) {
            return self.reader.next_in_reply(view, self.end.at, search.deadline);
        }
        let read = self.reader.next(view, search.deadline);
        if self.text.is_empty() { read } else { view.unless_caller_went_on(read) }
    }

    fn answer(&self) -> Option<Answer> {
        self.judged.as_ref().map(|judged| judged.verdict.answer)
    }

    fn gather(&mut self, segment: Segment<'_>, expectation: &Expectation) {
        let text = match (expectation.event, segment.event) {
            (EventKind::Metrics, Some(report)) => metrics::wanted(report, expectation),
            // An LLM run that only calls a tool is no reply.
            (EventKind::Response, _) if segment.text.trim().is_empty() => None,
            _ => Some(segment.text.into()),
        };
        let Some(text) = text else { return };
        if self.claims.is_empty() {
            self.began = segment.known;
        } else {
            self.text.push(' ');
        }
        self.text += &text;
        self.claims.push(segment.output);
        if let Some(Detail::Marker(marker)) = segment.event.map(|event| &event.detail) {
            self.marker = Some(Marker::clone(marker));
        }
        (self.end, self.known) = (segment.end, segment.known);
        // What has been said cannot be unsaid, but a criterion or a pattern is about the whole.
        let needs_whole = expectation.eval.is_some() || !expectation.text_matches.is_empty();
        let is_flood = expectation.eval.is_some() && self.claims.len() > MOST_SEGMENTS_JUDGED;
        let waits = (self.is_heard && needs_whole) || is_flood;
        self.checked = if waits { TextChecked::NotUntilStretchEnds } else { TextChecked::NotYet };
    }

    /// The result on the text so far; `None` if more of it may change that.
    fn decide(
        &mut self,
        search: &Search<'_>,
        view: &TurnView<'_>,
    ) -> Pending<Option<Result<String, Failure>>> {
        let expectation = search.expectation;
        let failed = |failure| Ok(Some(Err(failure)));
        if gathers(expectation) && self.has_nothing_new(search) {
            return Ok(None);
        }
        if let Some(failure) = search.forbidden_phrase(&self.text, self.is_heard) {
            return failed(failure);
        }
        if let Some(failure) = self.missing_text(search) {
            return if gathers(expectation) { Ok(None) } else { failed(failure) };
        }
        if let Some(criterion) = &expectation.eval {
            if self.text.trim().is_empty() {
                let empty =
                    search.failure(FailureKind::NoContent, "the event has no text to judge");
                return if gathers(expectation) { Ok(None) } else { failed(empty) };
            }
            let judged = self.judged.insert(view.scope.judgement(self.question(
                criterion,
                expectation,
                view,
            ))?);
            if !judged.verdict.passed() {
                return if gathers(expectation) {
                    Ok(None)
                } else {
                    failed(search.rejected(self.text.trim()))
                };
            }
        }
        let wrong_marker = || {
            let (kind, reason) = marker::fault(self.marker.as_ref()?, expectation)?;
            Some(search.failure(kind, reason))
        };
        let mut patterns = expectation.text_matches.iter();
        let fault = patterns.find_map(|pattern| search.unmatched_pattern(pattern, &self.text));
        let fault = fault.or_else(wrong_marker).or_else(|| crash_for_hang_up(search, view));
        Ok(Some(fault.map_or_else(|| Ok(self.text.clone()), Err)))
    }

    /// Looks at the end of the text alone, so that a reply of many segments takes linear time.
    fn has_nothing_new(&mut self, search: &Search<'_>) -> bool {
        let excluded = search.expectation.text_excludes.iter().flat_map(Phrases::iter);
        let longest = self.unfound.iter().copied().chain(excluded).map(str::len).max();
        let overlap = SPOKEN_PER_WRITTEN * longest.unwrap_or(0) + 256;
        let tail =
            &self.text[self.text.floor_char_boundary(self.searched.saturating_sub(overlap))..];
        self.unfound.retain(|phrase| !search.holds(tail, phrase));
        let is_bare =
            !self.unfound.is_empty() && search.forbidden_phrase(tail, self.is_heard).is_none();
        if is_bare {
            self.searched = self.text.len();
        }
        is_bare
    }

    fn question(
        &self,
        criterion: &str,
        expectation: &Expectation,
        view: &TurnView<'_>,
    ) -> Question {
        let words = if self.is_heard { Words::Heard } else { Words::Written };
        let rest = self.end.at + Duration::from_nanos(1);
        let said = match expectation.event {
            // The LLM's text for this very speech came before it.
            EventKind::TtsResponse => view.window.start.at,
            _ => self.began,
        };
        let mut conversation = view.scope.timeline.conversation_before(words, said, rest);
        conversation.push(Message::Assistant { content: self.text.trim().into() });
        let subject = Subject::Reply {
            allow_continue: expectation.allow_continue,
            tool_call_open: view.scope.timeline.has_open_tool_call(rest),
        };
        Question { criterion: criterion.into(), subject, conversation, transcribed: self.is_heard }
    }

    fn missing_text(&self, search: &Search<'_>) -> Option<Failure> {
        let mut phrases = search.expectation.text_contains.iter().flat_map(Phrases::iter);
        let phrase = phrases.find(|phrase| !search.holds(&self.text, phrase))?;
        let reason = format!("{:?} does not contain {phrase:?}", self.text.trim());
        let hint = if search.is_recognized { None } else { text::near_miss(&self.text, phrase) };
        Some(Failure {
            expected: Some(phrase.into()),
            hint,
            ..search.failure(FailureKind::TextMismatch, reason)
        })
    }

    fn unmet(&self, lapse: &Lapse, search: &Search<'_>, view: &TurnView<'_>) -> Failure {
        if self.answer() == Some(Answer::No) {
            return search.rejected(self.text.trim());
        }
        let expectation = search.expectation;
        let failure = search.lapsed(lapse, view, || {
            let (event, within) = (expectation.event, search.within.as_millis());
            if self.claims.is_empty() {
                let why =
                    self.is_heard.then(|| why_unheard(search, view, self.heard_out)).flatten();
                let why = why.map(|why| format!(": {why}")).unwrap_or_default();
                return search.failure(
                    FailureKind::Timeout,
                    format!("no '{event}' came within {within} ms{why}"),
                );
            }
            let filler = || {
                let reason = format!(
                    "within {within} ms the reply got no further than {:?}",
                    self.text.trim()
                );
                search.failure(FailureKind::JudgeContinue, reason)
            };
            match self.missing_text(search) {
                // Pipecat's kind for a judged reply that never came to its verdict.
                Some(missing) if expectation.eval.is_some() => {
                    Failure { kind: FailureKind::JudgeContinue, ..missing }
                }
                missing => missing.unwrap_or_else(filler),
            }
        });
        let wanted =
            || self.unfound.first().map(|&phrase| phrase.into()).or(expectation.eval.clone());
        let expected = failure.expected.clone().or_else(wanted);
        Failure { expected, ..failure }
    }

    fn decision(&mut self, result: Result<String, Failure>) -> Decision {
        let heard = Some(self.text.trim().to_owned()).filter(|text| !text.is_empty());
        Decision {
            result: result.map_err(|failure| Failure { heard, ..failure }),
            end: self.end,
            known: self.known,
            claims: std::mem::take(&mut self.claims),
            judgements: self.judged.take().into_iter().collect(),
        }
    }
}

fn gathers(expectation: &Expectation) -> bool {
    use EventKind::*;
    let (contains, judged) = (expectation.text_contains.is_some(), expectation.eval.is_some());
    match expectation.event {
        Response | LlmResponse | TtsResponse | Expression => contains || judged,
        UserTranscription => contains && !judged,
        _ => false,
    }
}

/// The failure of a `bot_ended` that was met by a broken connection.
fn crash_for_hang_up(search: &Search<'_>, view: &TurnView<'_>) -> Option<Failure> {
    let (_, closing) = view.scope.timeline.closed.as_ref()?;
    (search.event == EventKind::BotEnded && *closing != Closing::HungUp).then(|| {
        search.failure(FailureKind::of_closing(closing), format!("{closing}, which is no hang-up"))
    })
}

/// What the bot did in place of a spoken reply, where that is telling.
fn why_unheard(search: &Search<'_>, view: &TurnView<'_>, heard_out: bool) -> Option<String> {
    let (timeline, window) = (view.scope.timeline, view.window);
    let stretches = timeline.speech.stretches_from(window.start.at).iter();
    let begun = stretches.take_while(|stretch| stretch.onset <= search.deadline).last();
    Some(match begun {
        Some(stretch)
            if window.sent.as_ref().is_some_and(|sent| !timeline.is_reply(stretch, sent)) =>
        {
            "the bot only went on with speech that it had begun before".into()
        }
        Some(stretch) if stretch.is_open_at(search.deadline) => format!(
            "the bot began to speak after {} ms and had not paused, and speech counts from its end",
            millis(stretch.onset.saturating_sub(window.anchor))
        ),
        Some(_) if heard_out => "the bot made a sound, but no intelligible speech".into(),
        None if timeline.has_event(
            EventKind::BotStartedSpeaking,
            window.start.at,
            search.deadline,
        ) =>
        {
            "the bot said that it had started speaking, but sent no audible audio".into()
        }
        None if timeline.is_sound_only
            && timeline
                .first_audio
                .is_some_and(|at| window.start.at <= at && at <= search.deadline) =>
        {
            "the bot sent silence, and no audible audio".into()
        }
        _ => return None,
    })
}
