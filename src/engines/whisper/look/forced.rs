//! Forced decoding: how likely Whisper finds given words, in the sound that it last encoded.

use whisper_rs::{WhisperContext, WhisperError, WhisperState, WhisperTokenId};

use super::tokens::Tokenizer;

/// The most tokens of the transcript that are read before a place. The decoder holds 448 in all.
const MOST_BEFORE: usize = 200;
const MOST_IN_HINT: usize = 100;
const MOST_FORCED: usize = 100;

pub struct Decoder<'a> {
    pub context: &'a WhisperContext,
    pub state: &'a mut WhisperState,
    pub tokenizer: &'a Tokenizer,
    pub language: &'a str,
    pub threads: usize,
}

/// A place in the decoding, from which several readings may go on.
pub(super) struct Opening {
    position: usize,
    /// The log-probability of each token there.
    first: Vec<f32>,
}

/// The log-probability of some words, and of the token after them.
#[derive(Clone, Copy)]
pub(super) struct Weight {
    pub(super) words: f32,
    pub(super) next: f32,
    /// How many tokens there are in all.
    pub(super) tokens: usize,
}

impl Weight {
    pub(super) fn total(self) -> f32 {
        self.words + self.next
    }
}

impl Decoder<'_> {
    /// Reads the words `before`. `hint` is what Whisper takes to have been said earlier.
    pub(super) fn open(
        &mut self,
        hint: Option<&str>,
        before: &str,
    ) -> Result<Opening, WhisperError> {
        let tokens = self.opening(hint, before);
        let (last, earlier) = tokens.split_last().expect("an opening has its special tokens");
        // whisper-rs gives the logits of a batch's first token, and whisper.cpp those of its last.
        self.state.decode(earlier, 0, self.threads)?;
        Ok(Opening { position: tokens.len(), first: self.after(*last, earlier.len())? })
    }

    /// The weight of `words` at the latest opening. `None` once it falls below `lowest`.
    pub(super) fn weigh(
        &mut self,
        opening: &Opening,
        words: &[WhisperTokenId],
        next: Option<WhisperTokenId>,
        lowest: f32,
    ) -> Result<Option<Weight>, WhisperError> {
        if words.len() > MOST_FORCED {
            return Ok(None);
        }
        let tokens = Vec::from_iter(words.iter().copied().chain(next));
        let mut weight = Weight { words: 0.0, next: 0.0, tokens: tokens.len() };
        for (index, &token) in tokens.iter().enumerate() {
            let log_probability = match index.checked_sub(1) {
                Some(last) => self.after(tokens[last], opening.position + last)?[token as usize],
                None => opening.first[token as usize],
            };
            *if index < words.len() { &mut weight.words } else { &mut weight.next } +=
                log_probability;
            if weight.words < lowest {
                return Ok(None);
            }
        }
        Ok(Some(weight))
    }

    fn opening(&self, hint: Option<&str>, before: &str) -> Vec<WhisperTokenId> {
        let Self { context, tokenizer, .. } = self;
        let last_of = |text: &str, most: usize| {
            let mut tokens = tokenizer.encode(text);
            tokens.split_off(tokens.len().saturating_sub(most))
        };
        let mut tokens = Vec::new();
        if let Some(hint) = hint {
            tokens.push(context.token_prev());
            tokens.extend(last_of(hint, MOST_IN_HINT));
        }
        tokens.push(context.token_sot());
        if context.is_multilingual() {
            let language = whisper_rs::get_lang_id(self.language).unwrap_or_default();
            tokens.extend([context.token_lang(language), context.token_transcribe()]);
        }
        tokens.push(context.token_not());
        tokens.extend(last_of(before, MOST_BEFORE));
        tokens
    }

    /// The log-probability of every token after `token`, which is put at `position`.
    fn after(&mut self, token: WhisperTokenId, position: usize) -> Result<Vec<f32>, WhisperError> {
        self.state.decode(&[token], position, self.threads)?;
        let logits = self.state.get_logits()?;
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let total = top + logits.iter().map(|logit| (logit - top).exp()).sum::<f32>().ln();
        Ok(logits.iter().map(|logit| logit - total).collect())
    }
}
