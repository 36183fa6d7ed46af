//! Reads a model's choice among options from its probabilities.
//!
//! No grammar is put on a sampler: llama.cpp can abort when a finite one runs out.

use llama_cpp_2::sampling::LlamaSampler;

use super::context::Context;
use super::weights::Weights;
use crate::engines::EngineError;

/// The log-probability that each of `options` comes next in `context`, by its first token.
pub(super) fn weigh(
    context: &Context,
    weights: &Weights,
    options: &[&str],
) -> Result<Vec<f64>, EngineError> {
    let logits = context.inner().get_logits_ith(-1);
    let top = logits.iter().copied().fold(f32::MIN, f32::max);
    let total: f64 = logits.iter().map(|logit| f64::from(logit - top).exp()).sum();
    let vocab = weights.model.vocab();
    let weigh = |option: &&str| {
        // Some tokenizers give a leading space a token of its own.
        let shows = |token: &_| !vocab.token_to_piece(*token, false, None).trim_ascii().is_empty();
        let token = weights.plain_tokens(option).into_iter().find(shows)?;
        Some(f64::from(logits[token.0 as usize] - top) - total.ln()).filter(|p| p.is_finite())
    };
    let weighed: Option<_> = options.iter().map(weigh).collect();
    weighed.ok_or_else(|| EngineError::Failed("the model gave an option no weight".into()))
}

/// The likeliest rest of the line that `context` ends with, in at most `max_tokens`.
pub(super) fn finish_line(
    context: &mut Context,
    weights: &Weights,
    max_tokens: usize,
) -> Result<String, EngineError> {
    let vocab = weights.model.vocab();
    let mut greedy = LlamaSampler::greedy();
    let mut bytes = Vec::new();
    for _ in 0..max_tokens {
        let token = greedy.sample(context.inner(), -1);
        if vocab.is_eog(token) {
            break;
        }
        bytes.extend(vocab.token_to_piece(token, false, None));
        if bytes.contains(&b'\n') {
            break;
        }
        context.read(&[vec![token]])?;
    }
    // The last token may end inside a character.
    let text: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
    Ok(text.lines().next().unwrap_or_default().into())
}
