//! An event that should come, and the checks on what it says.
//!
//! A reply with `text_contains` or `eval` gathers its segments, and so rolls past a greeting or
//! a filler. Any other expectation is decided by the first event of its kind.

use std::time::Duration;

use super::{Decision, Search, judgement, marker, metrics};
use crate::conversation::Message;
use crate::engine::{Answer, Question, Subject};
use crate::measure::millis;
use crate::outcome::{Failure, FailureKind, Judgement};
use crate::scenario::{EventKind, Expectation};
use crate::script::reader::{Lapse, Read, Reader, Reading, Segment};
use crate::script::scope::{Cursor, Item, Pending, Wait};
use crate::text;
use crate::timeline::{Activity, Closing, Event, Words};

/// The most that a text grows when its digits are spelled out.
const SPOKEN_PER_WRITTEN: usize = 16;
/// Past this many segments, the judge is asked once more, on the whole reply.
const MOST_SEGMENTS_JUDGED: usize = 100;

pub(in crate::script) struct Content {
    reader: Reader,
    is_heard: bool,
    text: String,
    /// The latest event among the segments.
    event: Option<Event>,
    claims: Vec<Item>,
    /// When the first segment was known.
    began: Duration,
    end: Cursor,
    known: Duration,
    text_is: Text,
    /// The latest verdict, on all the text as it then was.
    judged: Option<Judgement>,
    /// How much of the text is known to hold nothing that is looked for.
    searched: usize,
    /// Whether a whole stretch of sound has been read.
    heard_out: bool,
}

/// How far the gathered text has been checked.
#[derive(PartialEq)]
enum Text {
    Checked,
    /// It ends in the middle of a stretch, and a check needs all of that.
    Unfinished,
    Unchecked,
}

impl Content {
    pub(super) fn new(search: &Search<'_>, reading: &Reading<'_>) -> Self {
        Self {
            reader: Reader::new(search.expectation.event, search.from, &reading.scope),
            is_heard: reading.scope.rules.is_heard(search.expectation.event),
            text: String::new(),
            event: None,
            claims: Vec::new(),
            began: Duration::ZERO,
            end: search.from,
            known: search.from.at,
            text_is: Text::Checked,
            judged: None,
            searched: 0,
            heard_out: false,
        }
    }

    pub(super) fn poll(&mut self, search: &Search<'_>, reading: Reading<'_>) -> Pending<Decision> {
        loop {
            if self.text_is == Text::Unchecked {
                if let Some(result) = self.decide(search, &reading)? {
                    return Ok(self.decision(result));
                }
                self.text_is = Text::Checked;
            }
            match self.read(search, reading)? {
                Read::Segment(segment) => self.gather(segment, search.expectation),
                Read::StretchEnded(at) | Read::Lapsed(Lapse { at, .. })
                    if self.text_is == Text::Unfinished =>
                {
                    (self.known, self.text_is) = (self.known.max(at), Text::Unchecked);
                }
                Read::StretchEnded(_) => self.heard_out = true,
                Read::Lapsed(lapse) => {
                    let failure = self.unmet(&lapse, search, &reading);
                    self.end = self.end.later_of(Cursor::at(reading.scope.timeline, lapse.at));
                    self.known = self.known.max(lapse.at);
                    return Ok(self.decision(Err(failure)));
                }
            }
        }
    }

    fn read<'a>(&mut self, search: &Search<'_>, reading: Reading<'a>) -> Pending<Read<'a>> {
        let (scope, activity) = (reading.scope, &reading.scope.timeline.activity);
        // A "no" is final once the reply is over.
        let reply_over = (self.answer() == Some(Answer::No)).then(|| {
            activity.calm(
                Activity::Quiet,
                reading.window.after_caller(self.end.at),
                scope.rules.settle,
            )
        });
        match self
            .reader
            .next(reading, search.deadline.min(reply_over.flatten().unwrap_or(Duration::MAX)))
        {
            // The recorded caller went on, but only after a whole reply.
            Err(Wait::Until(_))
                if scope.is_cut
                    && !self.text.is_empty()
                    && activity.at(scope.now) == Activity::Quiet =>
            {
                Ok(Read::Lapsed(Lapse { at: scope.now, closing: None }))
            }
            read => read,
        }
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
        self.claims.push(segment.item);
        self.event = segment.event.cloned();
        (self.end, self.known) = (segment.end, segment.known);
        // What has been said cannot be unsaid, but a criterion or a pattern is about the whole.
        let needs_whole = expectation.eval.is_some() || !expectation.text_matches.is_empty();
        let is_flood = expectation.eval.is_some() && self.claims.len() > MOST_SEGMENTS_JUDGED;
        let waits = (self.is_heard && needs_whole) || is_flood;
        self.text_is = if waits { Text::Unfinished } else { Text::Unchecked };
    }

    /// The result on the text so far; `None` if more of it may change that.
    fn decide(
        &mut self,
        search: &Search<'_>,
        reading: &Reading<'_>,
    ) -> Pending<Option<Result<String, Failure>>> {
        let expectation = search.expectation;
        let failed = |failure| Ok(Some(Err(failure)));
        if gathers(expectation) && self.has_nothing_new(search) {
            return Ok(None);
        }
        if let Some(failure) = forbidden_text(&self.text, self.is_heard, search) {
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
            let judged = self
                .judged
                .insert(judgement(self.question(criterion, expectation, reading), reading)?);
            if !judged.verdict.passed() {
                return if gathers(expectation) { Ok(None) } else { failed(self.rejected(search)) };
            }
        }
        let wrong_marker = || {
            let (kind, reason) = marker::fault(self.event.as_ref()?, expectation)?;
            Some(search.failure(kind, reason))
        };
        if let Some(failure) = self.unmatched_pattern(search).or_else(wrong_marker) {
            return failed(failure);
        }
        Ok(Some(self.substance(search, reading)?.map(|()| self.text.clone())))
    }

    /// Looks at the end of the text alone, so that a reply of many segments takes linear time.
    fn has_nothing_new(&mut self, search: &Search<'_>) -> bool {
        let Expectation { text_contains: Some(needles), text_excludes, .. } = search.expectation
        else {
            return false;
        };
        let all = needles.iter().chain(text_excludes.iter().flat_map(|it| it.iter()));
        let longest = all.map(str::len).max().unwrap_or(0);
        let overlap = SPOKEN_PER_WRITTEN * longest + 256;
        let tail =
            &self.text[self.text.floor_char_boundary(self.searched.saturating_sub(overlap))..];
        let is_bare = !needles.iter().any(|it| self.holds(tail, it))
            && forbidden_text(tail, self.is_heard, search).is_none();
        if is_bare {
            self.searched = self.text.len();
        }
        is_bare
    }

    fn holds(&self, text: &str, needle: &str) -> bool {
        let contains = if self.is_heard { text::contains_spoken } else { text::contains_verbatim };
        contains(text, needle)
    }

    fn question(
        &self,
        criterion: &str,
        expectation: &Expectation,
        reading: &Reading<'_>,
    ) -> Question {
        let words = if self.is_heard { Words::Heard } else { Words::Written };
        let rest = self.end.at + Duration::from_nanos(1);
        let said = match expectation.event {
            // The LLM's text for this very speech came before it.
            EventKind::TtsResponse => reading.window.start.at,
            _ => self.began,
        };
        let mut conversation = reading.scope.timeline.conversation_before(words, said, rest);
        conversation.push(Message::Assistant { content: self.text.trim().into() });
        let subject = Subject::Reply {
            allow_continue: expectation.allow_continue,
            tool_call_open: reading.scope.timeline.has_open_tool_call(rest),
        };
        Question { criterion: criterion.into(), subject, conversation, transcribed: self.is_heard }
    }

    /// Fails an event that is only the bot's word for something that did not happen.
    fn substance(
        &self,
        search: &Search<'_>,
        reading: &Reading<'_>,
    ) -> Pending<Result<(), Failure>> {
        let (scope, timeline) = (reading.scope, reading.scope.timeline);
        match search.expectation.event {
            EventKind::BotEnded => match &timeline.closed {
                Some((_, Closing::HungUp)) | None => Ok(Ok(())),
                Some((_, closing)) => Ok(Err(search.failure(
                    FailureKind::of_closing(closing),
                    format!("{closing}, which is no hang-up"),
                ))),
            },
            EventKind::TtsResponse | EventKind::BotStoppedSpeaking if scope.rules.bot_audio => {
                // Text may come ahead of its audio, so silence is certain once the bot is done.
                let done =
                    timeline.activity.calm(Activity::Working, self.end.at, scope.rules.settle);
                let done = done.unwrap_or(Duration::MAX).min(search.deadline).max(self.end.at);
                // A filler's voice does not vouch for the answer after it.
                let mut runs =
                    timeline.events_of(EventKind::LlmStarted, reading.window.start.at, self.end.at);
                let run =
                    runs.next_back().filter(|_| search.expectation.event == EventKind::TtsResponse);
                let voice =
                    timeline.speech.voice_from(run.map_or(reading.window.start.at, |run| run.at));
                if voice.is_some_and(|voice| voice.known <= done.min(scope.now)) {
                    return Ok(Ok(()));
                }
                scope.reach(done)?;
                Ok(Err(search.failure(
                    FailureKind::NoContent,
                    "the bot reported speech, but sent only silence or noise",
                )))
            }
            _ => Ok(Ok(())),
        }
    }

    fn missing_text(&self, search: &Search<'_>) -> Option<Failure> {
        let needles = search.expectation.text_contains.as_ref()?;
        let needle = needles.iter().find(|it| !self.holds(&self.text, it))?;
        let reason = format!("{:?} does not contain {needle:?}", self.text.trim());
        let hint = if self.is_heard { None } else { text::near_miss(&self.text, needle) };
        Some(Failure {
            expected: Some(needle.into()),
            hint,
            ..search.failure(FailureKind::TextMismatch, reason)
        })
    }

    fn unmatched_pattern(&self, search: &Search<'_>) -> Option<Failure> {
        search.expectation.text_matches.iter().find_map(|pattern| {
            let failure = match text::Pattern::new(pattern)
                .and_then(|compiled| compiled.is_match(&self.text))
            {
                Ok(true) => return None,
                Ok(false) => search.failure(
                    FailureKind::TextUnmatched,
                    format!("{:?} does not match {pattern:?}", self.text.trim()),
                ),
                Err(why) => search.failure(
                    FailureKind::Error,
                    format!("the pattern {pattern:?} could not be tried: {why}"),
                ),
            };
            Some(Failure { expected: Some(pattern.clone()), ..failure })
        })
    }

    fn rejected(&self, search: &Search<'_>) -> Failure {
        let criterion = search.expectation.eval.clone().unwrap_or_default();
        let reason = format!("the judge said no to {:?} on {criterion:?}", self.text.trim());
        Failure { expected: Some(criterion), ..search.failure(FailureKind::JudgeNo, reason) }
    }

    fn unmet(&self, lapse: &Lapse, search: &Search<'_>, reading: &Reading<'_>) -> Failure {
        if self.answer() == Some(Answer::No) {
            return self.rejected(search);
        }
        let expectation = search.expectation;
        let failure = search.lapsed(lapse, || {
            let (event, budget) = (expectation.event, search.budget.as_millis());
            if self.claims.is_empty() {
                let why =
                    self.is_heard.then(|| why_unheard(search, reading, self.heard_out)).flatten();
                let why = why.map(|why| format!(": {why}")).unwrap_or_default();
                return search.failure(
                    FailureKind::Timeout,
                    format!("no '{event}' came within {budget} ms{why}"),
                );
            }
            let filler = || {
                let reason = format!(
                    "within {budget} ms the reply got no further than {:?}",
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
        let expected = failure
            .expected
            .clone()
            .or(expectation.text_contains.as_ref().and_then(|it| it.iter().next().map(Into::into)))
            .or(expectation.eval.clone());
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

/// The failure of `text_excludes` on `text`. A transcript is given no benefit of the doubt.
pub(in crate::script) fn forbidden_text(
    text: &str,
    is_heard: bool,
    search: &Search<'_>,
) -> Option<Failure> {
    let needles = search.expectation.text_excludes.as_ref()?;
    let holds = if is_heard { text::mentions } else { text::mentions_written };
    needles.iter().find(|it| holds(text, it)).map(|needle| Failure {
        expected: Some(format!("no {needle:?}")),
        heard: Some(text.trim().into()),
        ..search.failure(FailureKind::TextPresent, format!("{:?} contains {needle:?}", text.trim()))
    })
}

/// What the bot did in place of a spoken reply, where that is telling.
fn why_unheard(search: &Search<'_>, reading: &Reading<'_>, heard_out: bool) -> Option<String> {
    let (timeline, window) = (reading.scope.timeline, reading.window);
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
