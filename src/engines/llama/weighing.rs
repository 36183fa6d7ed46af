//! Reads a model's choice among options from its probabilities.
//!
//! No grammar is put on a sampler: llama.cpp can abort when a finite one runs out.

use super::context::Context;
use super::weights::Weights;
use crate::engines::EngineError;

/// Options that agree for this long are as good as the same.
pub(super) const MOST_CHOICE_TOKENS: usize = 48;

/// The log-probability that each of `options` comes next in `context`, by its first token, with or
/// without a space before it.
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
        let first = |text: String| weights.plain_tokens(&text).into_iter().find(shows);
        let mut tokens = vec![first(option.to_string())?, first(format!(" {option}"))?];
        tokens.dedup();
        let share: f64 = tokens.iter().map(|it| f64::from(logits[it.0 as usize] - top).exp()).sum();
        Some((share / total).ln()).filter(|weight| weight.is_finite())
    };
    let weighed: Option<_> = options.iter().map(weigh).collect();
    weighed.ok_or_else(|| EngineError::Failed("the model gave an option no weight".into()))
}

/// The option that the model writes when each token must keep to one of them. It is asked only
/// where they part.
pub(super) fn choose(
    context: &mut Context,
    weights: &Weights,
    options: &[String],
) -> Result<usize, EngineError> {
    let spelt = Vec::from_iter(options.iter().map(|option| weights.plain_tokens(option)));
    let mut left = Vec::from_iter(0..options.len());
    let mut read = 0;
    for depth in 0..MOST_CHOICE_TOKENS {
        let next = |option: usize| spelt[option].get(depth).copied();
        if left.iter().all(|&option| next(option) == next(left[0])) {
            continue;
        }
        if read < depth {
            context.read(&[spelt[left[0]][read..depth].to_vec()])?;
            read = depth;
        }
        let logits = context.inner().get_logits_ith(-1);
        let tokens = left.iter().filter_map(|&option| next(option));
        let best = tokens.max_by(|a, b| logits[a.0 as usize].total_cmp(&logits[b.0 as usize]));
        left.retain(|&option| next(option) == best);
    }
    Ok(left.first().copied().unwrap_or_default())
}
