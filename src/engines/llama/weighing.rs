//! Reads a model's choice among options from its probabilities.
//!
//! No grammar is put on a sampler: llama.cpp can abort when a finite one runs out.

use std::cell::Cell;

use super::LanguageModel;
use super::chat::Chat;
use super::company::Seat;
use super::lanes::Lanes;
use super::weights::{Blocks, Weights};
use crate::engines::EngineError;

/// Options that agree for this long are as good as the same.
const MOST_CHOICE_TOKENS: usize = 48;

/// One thread's run of questions to a model.
pub(crate) struct Weigher<'a> {
    model: &'a LanguageModel,
    weights: &'static Weights,
    /// With a seat, the questions share batches with those of other threads.
    seat: Option<Seat<'static>>,
    has_had_company: Cell<bool>,
}

impl<'a> Weigher<'a> {
    /// Alone, no answer depends on what else was asked, before or meanwhile.
    pub(crate) fn new(model: &'a LanguageModel, is_alone: bool) -> Result<Self, EngineError> {
        let weights = model.weights()?;
        let seat = (!is_alone).then(|| weights.company.join());
        Ok(Self { model, weights, seat, has_had_company: Cell::new(false) })
    }

    /// Whether the answers may have been rounded otherwise than they are alone.
    pub(crate) fn has_had_company(&self) -> bool {
        self.has_had_company.get()
    }

    /// The log-probability that each of `options` comes next in `chat`, by its first token, with
    /// or without a space before it.
    pub(crate) fn weigh(&self, chat: &Chat, options: &[&str]) -> Result<Vec<f64>, EngineError> {
        let weights = self.weights;
        let logits = self.logits_after(weights.tokenize(chat)?)?;
        let top = logits.iter().copied().fold(f32::MIN, f32::max);
        let total: f64 = logits.iter().map(|logit| f64::from(logit - top).exp()).sum();
        let vocab = weights.model.vocab();
        let weigh = |option: &&str| {
            // Some tokenizers give a leading space a token of its own.
            let shows =
                |token: &_| !vocab.token_to_piece(*token, false, None).trim_ascii().is_empty();
            let first = |text: String| weights.plain_tokens(&text).into_iter().find(shows);
            let mut tokens = vec![first(option.to_string())?, first(format!(" {option}"))?];
            tokens.dedup();
            let share: f64 =
                tokens.iter().map(|it| f64::from(logits[it.0 as usize] - top).exp()).sum();
            Some((share / total).ln()).filter(|weight| weight.is_finite())
        };
        let weighed: Option<_> = options.iter().map(weigh).collect();
        weighed.ok_or_else(|| EngineError::Failed("the model gave an option no weight".into()))
    }

    /// The option that the model goes on from `chat` with when each token must keep to one of
    /// them. It is asked only where they part.
    pub(crate) fn choose(&self, chat: &Chat, options: &[String]) -> Result<usize, EngineError> {
        let mut blocks = self.weights.tokenize(chat)?;
        let spelt = Vec::from_iter(options.iter().map(|option| self.weights.plain_tokens(option)));
        let mut left = Vec::from_iter(0..options.len());
        let mut read = 0;
        for depth in 0..MOST_CHOICE_TOKENS {
            let next = |option: usize| spelt[option].get(depth).copied();
            if left.iter().all(|&option| next(option) == next(left[0])) {
                continue;
            }
            if read < depth {
                blocks.push(spelt[left[0]][read..depth].to_vec());
                read = depth;
            }
            let logits = self.logits_after(blocks.clone())?;
            let tokens = left.iter().filter_map(|&option| next(option));
            let best = tokens.max_by(|a, b| logits[a.0 as usize].total_cmp(&logits[b.0 as usize]));
            left.retain(|&option| next(option) == best);
        }
        Ok(left.first().copied().unwrap_or_default())
    }

    fn logits_after(&self, blocks: Blocks) -> Result<Vec<f32>, EngineError> {
        let (prefix, tokens) = (&blocks[0], blocks.concat());
        // Once a lane has the call in it, to leave would mean reading the call again.
        let seat = self.seat.as_ref().filter(|seat| self.has_had_company() || !seat.is_alone());
        match seat.filter(|_| Lanes::can_hold(&self.weights.model, prefix.len(), tokens.len())) {
            Some(seat) => {
                self.has_had_company.set(true);
                seat.ask(tokens, |prompts| self.model.read_together(prefix.clone(), prompts))
            }
            None => self.model.read_alone(blocks),
        }
    }
}
