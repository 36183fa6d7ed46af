//! What the caller says: a language model, held to one short and fitting line a turn.

mod flaw;
mod prompt;
#[cfg(test)]
mod tests;
mod utterance;

use std::ops::ControlFlow;

use flaw::Flaw;
pub(super) use utterance::is_question;
use utterance::{MayHangUp, Writing, WrittenTurn};

use crate::conversation::Message;
use crate::engine::{Chat, EngineError, Sampling};
use crate::outcome::EndCall;
use crate::scenario::Simulation;

/// A chat that begins as every persona's does.
pub fn rehearsal() -> Chat {
    prompt::listening("", &[])
}

/// How the error of a persona that had no fit line begins.
pub const UNFIT: &str = "the simulated caller";
/// The temperature of each try at a line.
const TRIES: [f32; 3] = [0.7, 0.9, 1.1];
const MOST_TOKENS: usize = 80;
const CLAIM: Sampling = Sampling { seed: 0, temperature: 0.0, max_tokens: 32 };
const READING: Sampling = Sampling { max_tokens: 0, ..CLAIM };
/// Fewer words are said too quickly to cover the writing of the next sentence.
const FEWEST_EARLY_WORDS: usize = 5;

/// The language model that writes the persona's words. `watch` sees the text so far after each token.
pub trait TextGenerator: Send {
    fn write(
        &mut self,
        chat: &Chat,
        sampling: Sampling,
        watch: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<String, EngineError>;
}

/// Where a turn's words go.
pub trait SentenceSink {
    /// Takes one or more whole sentences, which cannot be taken back.
    fn say(&mut self, words: &str);

    /// Whether the turn is still wanted.
    fn is_wanted(&self) -> bool;
}

/// One caller, for one call. Its methods block.
pub struct Persona {
    generator: Box<dyn TextGenerator>,
    brief: String,
    seed: u32,
    retries: usize,
    /// The last turn on which it was kept from hanging up.
    kept_on: Option<usize>,
}

impl Persona {
    pub fn new(
        generator: impl TextGenerator + 'static,
        simulation: &Simulation,
        language: Option<&str>,
        seed: u32,
    ) -> Self {
        let brief = prompt::brief(simulation, language);
        Self { generator: Box::new(generator), brief, seed, retries: 0, kept_on: None }
    }

    /// How many lines were unfit to say.
    pub fn retries(&self) -> usize {
        self.retries
    }

    /// Reads ahead, so that its answer costs only what is new by then.
    pub fn listen(&mut self, heard: &[Message]) -> Result<(), EngineError> {
        let chat = prompt::listening(&self.brief, heard);
        self.generator.write(&chat, READING, &mut |_| ControlFlow::Break(())).map(drop)
    }

    /// Answers `heard`, and tells whether it hangs up.
    pub fn take_turn(
        &mut self,
        heard: &[Message],
        voice: &mut dyn SentenceSink,
    ) -> Result<bool, EngineError> {
        let turn = heard.iter().filter(|one| matches!(one, Message::User { .. })).count();
        let may_hang_up = match heard.last() {
            _ if turn == 0 => MayHangUp::No,
            // A caller who wants to go twice in a row means it.
            Some(Message::Assistant { content }) if self.kept_on != Some(turn - 1) => {
                MayHangUp::after(content)
            }
            _ => MayHangUp::Yes,
        };
        let mut unfit: Option<(Flaw, String)> = None;
        for (number, temperature) in TRIES.into_iter().enumerate() {
            // From the turn, so that a draft which was dropped changes no later line.
            let draw = (turn * TRIES.len() + number) as u32;
            let seed = self.seed.wrapping_mul(1_000_003).wrapping_add(draw);
            let sampling = Sampling { seed, temperature, max_tokens: MOST_TOKENS };
            let direction = unfit.as_ref().map(|(flaw, _)| flaw.remedy());
            let chat = prompt::speaking(&self.brief, heard, direction);

            let mut attempt = Attempt {
                heard,
                may_hang_up,
                is_first: number == 0,
                said: 0,
                tokens: 0,
                was_kept: false,
            };
            let mut result = None;
            let text = self.generator.write(&chat, sampling, &mut |text| {
                attempt.tokens += 1;
                result = attempt.read(text, Writing::UnderWay, voice);
                if result.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            let result = result.or_else(|| attempt.read(&text, Writing::Finished, voice));
            match result.expect("a finished line is over") {
                Ok(hangs_up) => {
                    if attempt.was_kept && turn > 0 {
                        self.kept_on = Some(turn);
                    }
                    return Ok(hangs_up);
                }
                Err(flaw) => unfit = Some((flaw, text)),
            }
            self.retries += 1;
        }
        let (flaw, text) = unfit.expect("there was a try");
        Err(EngineError::Failed(format!(
            "{UNFIT} {flaw}, and had no fit line in {} tries; the last was {:?}",
            TRIES.len(),
            text.trim()
        )))
    }

    /// Its own view of a call that it has ended.
    pub fn claim(&mut self, heard: &[Message]) -> Result<EndCall, EngineError> {
        let watch = &mut |text: &str| match text.contains('\n') {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let text = self.generator.write(&prompt::claiming(&self.brief, heard), CLAIM, watch)?;
        let text = text.lines().next().unwrap_or_default().trim();
        let (word, rest) = text.split_once(|c: char| !c.is_alphabetic()).unwrap_or((text, ""));
        let success = word.eq_ignore_ascii_case("yes");
        let reason = if success || word.eq_ignore_ascii_case("no") { rest } else { text };
        Ok(EndCall { success, reason: reason.trim().to_owned() })
    }
}

/// One try at a line.
struct Attempt<'a> {
    heard: &'a [Message],
    may_hang_up: MayHangUp,
    is_first: bool,
    /// How many of its sentences have gone to the voice.
    said: usize,
    tokens: usize,
    was_kept: bool,
}

impl Attempt<'_> {
    /// Says what is ready of `text`. Once the line is over, tells whether the caller hangs up.
    fn read(
        &mut self,
        text: &str,
        progress: Writing,
        voice: &mut dyn SentenceSink,
    ) -> Option<Result<bool, Flaw>> {
        if !voice.is_wanted() {
            return Some(Ok(false));
        }
        let WrittenTurn { mut sentences, hangs_up, was_kept, is_over } =
            WrittenTurn::read(text, progress, self.may_hang_up);
        self.was_kept = was_kept;
        let unfit = (self.said..sentences.len()).find_map(|index| {
            let flaw = Flaw::of(&sentences[index], &sentences[..index], self.heard)?;
            (flaw != Flaw::Insists || self.is_first && self.said == 0).then_some((index, flaw))
        });
        let flaw = match unfit {
            Some((index, flaw)) => {
                sentences.truncate(index);
                Some(flaw)
            }
            None => (!is_over && self.tokens >= MOST_TOKENS).then_some(Flaw::Rambles),
        };
        let unsaid = sentences.get(self.said..).unwrap_or_default().join(" ");
        let is_enough = self.said > 0 || unsaid.split_whitespace().count() >= FEWEST_EARLY_WORDS;
        if !unsaid.is_empty() && (is_enough || is_over && flaw.is_none()) {
            voice.say(&unsaid);
            self.said = sentences.len();
        }
        match flaw {
            // A turn that has begun ends before its flaw.
            Some(_) if self.said > 0 => Some(Ok(false)),
            Some(flaw) => Some(Err(flaw)),
            None if is_over && self.said == 0 && !hangs_up => Some(Err(Flaw::Silent)),
            None => is_over.then_some(Ok(hangs_up)),
        }
    }
}
