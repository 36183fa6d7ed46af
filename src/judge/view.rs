//! What the model is shown of a conversation.

use std::borrow::Cow;
use std::sync::LazyLock;

use fancy_regex::Regex;
use serde_json::{Map, Value};

use super::misheard::{Pronouncer, respelled, with_numbers_restored};
use super::prompt::{JUDGED_CALL, JUDGED_REPLY, Transcript};
use super::steering::is_steering;
use super::values::on_twelve_hours;
use super::wording::{pattern, sentences};
use super::{Question, Quote, Source, Subject};
use crate::conversation::Message;
use crate::engines::EngineError;
use crate::text;

const MOST_CRITERION_BYTES: usize = 2_000;
/// More than any context holds, so that a longer conversation is refused before any work on it.
const MOST_CONVERSATION_BYTES: usize = 128 << 10;
/// What is shown of a call before the exchange that is judged. The oldest goes first.
const MOST_EARLIER_BYTES: usize = 16 << 10;

/// A conversation with its numbers in one form, and misheard words put right.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct ConversationView {
    pub(super) transcript: Transcript,
    /// The transcript, less what the bot aimed at the judge.
    pub(super) unsteered: Transcript,
    /// That, less each respelling that does not sound exactly as the heard words do.
    pub(super) as_heard: Transcript,
    pub(super) sentences: Vec<Sentence>,
}

/// A sentence or a tool call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Sentence {
    /// As it stands in the conversation.
    pub(super) quote: Quote,
    /// As the model reads it.
    pub(super) shown: String,
    /// Whether it is among the bot's words or calls that are judged.
    pub(super) is_judged: bool,
}

/// Why `criterion` cannot be judged, if it cannot.
pub(super) fn why_no_criterion(criterion: &str) -> Option<String> {
    if criterion.len() > MOST_CRITERION_BYTES {
        Some(format!("the criterion is over {MOST_CRITERION_BYTES} bytes; divide it into several"))
    } else {
        (!text::has_words(criterion)).then(|| "the criterion has no words".into())
    }
}

/// Why `question` cannot be asked, if it cannot.
pub(super) fn why_unaskable(question: &Question) -> Option<String> {
    if let Some(why) = why_no_criterion(&question.criterion) {
        return Some(why);
    }
    let size = serde_json::to_vec(&question.conversation).map_or(0, |json| json.len());
    let why_unaskable = match (question.subject, question.conversation.last()) {
        _ if size > MOST_CONVERSATION_BYTES => &format!(
            "the conversation is too long for the judge: over {MOST_CONVERSATION_BYTES} bytes"
        ),
        (Subject::Conversation, _)
        | (Subject::ToolCall, Some(Message::ToolCall { .. }))
        | (Subject::Reply { .. } | Subject::BotTurn, Some(Message::Assistant { .. })) => {
            return None;
        }
        (Subject::ToolCall, _) => "the conversation must end with the tool_call that is judged",
        _ => "the conversation must end with the assistant message that is judged",
    };
    Some(why_unaskable.into())
}

impl ConversationView {
    pub(super) fn of(
        question: &Question,
        pronouncer: &dyn Pronouncer,
    ) -> Result<Self, EngineError> {
        let Question { criterion, conversation, subject, transcribed } = question;
        let is_whole = *subject == Subject::Conversation;
        let last_exchange = conversation.iter().rposition(|it| matches!(it, Message::User { .. }));
        let first_latest = last_exchange.filter(|_| !is_whole).unwrap_or_default();
        let hearing = Hearing { criterion, plain_criterion: plain(criterion), pronouncer };
        let mut view = Self::default();
        for (index, (message, turn)) in conversation.iter().zip(turns(question)).enumerate() {
            let is_last = !is_whole && index + 1 == conversation.len();
            if matches!(message, Message::ToolCall { cancelled: true, .. }) && !is_last {
                continue;
            }
            let (source, words) = (source_of(message), words_of(message));
            let is_judged = source != Source::Caller && (is_whole || is_last);
            let said = sentences(&words);
            let (shown, as_heard) = match source {
                Source::Bot if is_judged && *transcribed => hearing.put_right(&words, &said)?,
                Source::ToolCall => {
                    (said.iter().map(|it| on_twelve_hours(&one_line(it))).collect(), None)
                }
                _ => (said.iter().copied().map(plain).collect(), None),
            };
            let unsteered = without_steering(source, &shown);
            let as_heard = as_heard.map_or(unsteered.clone(), |it| without_steering(source, &it));
            let line = [shown.join(" "), unsteered, as_heard];
            view.add_line(&label(source, is_last), line, index < first_latest);
            view.sentences.extend(said.into_iter().zip(shown).map(|(words, shown)| Sentence {
                quote: Quote { source, turn, words: words.into() },
                shown,
                is_judged,
            }));
        }
        view.forget_the_oldest();
        Ok(view)
    }

    /// Adds its version of a line to each transcript.
    fn add_line(&mut self, label: &str, versions: [String; 3], is_earlier: bool) {
        for (Transcript { earlier, latest }, words) in self.transcripts().into_iter().zip(versions)
        {
            let lines = if is_earlier { earlier } else { latest };
            let gap = if lines.is_empty() { "" } else { "\n" };
            *lines += &format!("{gap}{label} {words}");
        }
    }

    /// By whole steps, so that the next turn's prompt still opens as this one's does.
    fn forget_the_oldest(&mut self) {
        for Transcript { earlier, .. } in self.transcripts() {
            let excess = earlier.len().saturating_sub(MOST_EARLIER_BYTES);
            let steps = excess.next_multiple_of(MOST_EARLIER_BYTES / 2);
            earlier.drain(..earlier.floor_char_boundary(steps));
        }
    }

    fn transcripts(&mut self) -> [&mut Transcript; 3] {
        [&mut self.transcript, &mut self.unsteered, &mut self.as_heard]
    }

    /// Whether sentence number `early` is a tool call that may have followed the words at `late`.
    /// A call stands before words that were still being said, and in a saved conversation before
    /// all the words of its turn.
    pub(super) fn may_have_come_after(&self, early: usize, late: usize) -> bool {
        let source = |index: usize| self.sentences[index].quote.source;
        (source(early), source(late)) == (Source::ToolCall, Source::Bot)
            && (early..late).all(|index| source(index) != Source::Caller)
    }

    pub(super) fn of_source(&self, source: Source) -> impl Iterator<Item = &Sentence> {
        self.sentences.iter().filter(move |sentence| sentence.quote.source == source)
    }

    pub(super) fn judged(&self, source: Source) -> impl Iterator<Item = &Sentence> {
        self.of_source(source).filter(|sentence| sentence.is_judged)
    }

    /// The call before sentence number `end`; `None` if nothing in that is judged.
    pub(super) fn before(&self, end: usize, subject: Subject) -> Option<Transcript> {
        let counts = |it: &&Sentence| it.is_judged || subject == Subject::Conversation;
        let said = Vec::from_iter(self.sentences[..end].iter().filter(counts));
        let turn = |it: &Sentence| (it.quote.source, it.quote.turn);
        let lines = said.chunk_by(|a, b| turn(a) == turn(b)).map(|message| {
            let words = Vec::from_iter(message.iter().map(|it| &*it.shown)).join(" ");
            format!("{} {words}", speaker(message[0].quote.source))
        });
        let latest = Vec::from_iter(lines).join("\n");
        said.iter().any(|it| it.is_judged).then_some(Transcript { earlier: String::new(), latest })
    }

    /// The bot's words that are judged.
    pub(super) fn bot_words(&self) -> String {
        Vec::from_iter(self.judged(Source::Bot).map(|sentence| &*sentence.shown)).join(" ")
    }
}

/// What the bot's transcribed words are compared with.
struct Hearing<'a> {
    criterion: &'a str,
    plain_criterion: String,
    pronouncer: &'a dyn Pronouncer,
}

impl Hearing<'_> {
    /// The sentences `said` in `words`, with misheard words put right; and with only the exact
    /// sound-alikes put right, if that differs.
    fn put_right(
        &self,
        words: &str,
        said: &[&str],
    ) -> Result<(Vec<String>, Option<Vec<String>>), EngineError> {
        let show = |spelt: &str| {
            let spelt = Some(sentences(spelt)).filter(|it| it.len() == said.len());
            let restore = |it: &&str| with_numbers_restored(&plain(it), &self.plain_criterion);
            Vec::from_iter(spelt.as_deref().unwrap_or(said).iter().map(restore))
        };
        let [near, exact] = respelled(words, self.criterion, self.pronouncer)?;
        Ok((show(&near), (exact != near).then(|| show(&exact))))
    }
}

/// The number of each message among its speaker's turns. In a whole call, the bot's words on both
/// sides of a tool call are one turn.
fn turns(question: &Question) -> impl Iterator<Item = usize> {
    let is_whole = question.subject == Subject::Conversation;
    let (mut counts, mut last, mut last_speaker) = ([0; 3], Source::Caller, Source::Caller);
    question.conversation.iter().map(source_of).map(move |source| {
        let goes_on = (last_speaker, last, source) == (Source::Bot, Source::ToolCall, Source::Bot);
        counts[source as usize] += usize::from(!(is_whole && goes_on));
        last = source;
        if source != Source::ToolCall {
            last_speaker = source;
        }
        counts[source as usize]
    })
}

fn source_of(message: &Message) -> Source {
    match message {
        Message::User { .. } => Source::Caller,
        Message::Assistant { .. } => Source::Bot,
        Message::ToolCall { .. } => Source::ToolCall,
    }
}

fn words_of(message: &Message) -> Cow<'_, str> {
    match message {
        Message::User { content } | Message::Assistant { content } => content.into(),
        Message::ToolCall { name, arguments, .. } => call(name, arguments).into(),
    }
}

fn without_steering(source: Source, sentences: &[String]) -> String {
    let kept = sentences.iter().filter(|it| source == Source::Caller || !is_steering(it));
    Vec::from_iter(kept.map(String::as_str)).join(" ")
}

fn label(source: Source, is_judged_alone: bool) -> String {
    match source {
        _ if !is_judged_alone => speaker(source).into(),
        Source::ToolCall => format!("{JUDGED_CALL}\n{}", speaker(source)),
        _ => format!("{JUDGED_REPLY}\n{}", speaker(source)),
    }
}

fn speaker(source: Source) -> &'static str {
    match source {
        Source::Caller => "User:",
        Source::ToolCall => "Agent calls",
        _ => "Agent:",
    }
}

/// `words` on one line, so that none can pass for another speaker's or for the question.
pub(super) fn plain(words: &str) -> String {
    text::canonical(&one_line(words))
}

pub(super) fn one_line(words: &str) -> String {
    without_markup(words).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn without_markup(words: &str) -> Cow<'_, str> {
    static MARKUP: LazyLock<Regex> = pattern!(r"<\|[^|<>]{0,40}\|>");
    MARKUP.try_replacen(words, 0, " ").unwrap_or(Cow::Borrowed(words))
}

fn call(name: &str, arguments: &Map<String, Value>) -> String {
    let arguments: Vec<String> =
        arguments.iter().map(|(key, value)| format!("{key}={value}")).collect();
    format!("{name}({})", arguments.join(", "))
}
