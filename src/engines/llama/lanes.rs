//! A context in which the prompts of several calls are read in one batch.
//!
//! The weights pass through the processor once for all of them, and each call keeps what it has
//! read. The price is that a prompt's rounding depends on its companions.

use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::session::LlamaStateSeqFlags;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

use super::context::{self, BATCH};
use crate::engines::EngineError;

pub(super) const LANES: usize = 4;
/// The tokens of all the lanes together. They share one copy of the fixed prefix.
pub(super) const CELLS: usize = 4096;

/// A prompt, and the lane to read it in.
pub(super) type LanePrompt = (usize, Vec<LlamaToken>);

pub(super) struct Lanes {
    inner: LlamaContext<'static>,
    prefix: Vec<LlamaToken>,
    held: [Vec<LlamaToken>; LANES],
    #[cfg(test)]
    batches_read: Vec<usize>,
}

impl Lanes {
    /// Whether a prompt of `tokens`, its `prefix` among them, leaves every other lane as much room.
    pub(super) fn can_hold(model: &LlamaModel, prefix: usize, tokens: usize) -> bool {
        let can_share_cells = !(model.is_recurrent() || model.is_hybrid());
        let fits = prefix + (tokens - prefix) * LANES <= CELLS;
        can_share_cells && fits && tokens <= model.n_ctx_train() as usize
    }

    /// Lanes that begin with `prefix`, from the saved `state` of a context that had read just that.
    pub(super) fn new(
        model: &'static LlamaModel,
        threads: usize,
        prefix: &[LlamaToken],
        state: Option<&[u8]>,
    ) -> Result<Self, EngineError> {
        let parameters = context::parameters(threads, CELLS);
        let parameters = parameters.with_n_seq_max(LANES as u32).with_kv_unified(true);
        let mut lanes = Self {
            inner: context::open(model, parameters)?,
            prefix: prefix.into(),
            held: Default::default(),
            #[cfg(test)]
            batches_read: Vec::new(),
        };
        let inner = &mut lanes.inner;
        if state.is_some_and(|state| context::load(inner, state, LlamaStateSeqFlags::empty()))
            && inner.kv_cache_seq_pos_min(0) == 0
            && inner.kv_cache_seq_pos_max(0) + 1 == prefix.len() as i32
        {
            lanes.held[0] = prefix.into();
        } else {
            inner.clear_kv_cache();
            lanes.read(&[(0, prefix.into())])?;
        }
        Ok(lanes)
    }

    pub(super) fn begin_with(&self, prefix: &[LlamaToken]) -> bool {
        self.prefix == prefix
    }

    /// The logits after each of `prompts`. After an error, what the lanes hold is unknown.
    pub(super) fn read(&mut self, prompts: &[LanePrompt]) -> Result<Vec<Vec<f32>>, EngineError> {
        let mut unread = Vec::new();
        for (place, (lane, tokens)) in prompts.iter().enumerate() {
            // The last token is always read, for its logits.
            let kept = self.take_over(*lane, &tokens[..tokens.len() - 1])?;
            unread.extend((kept..tokens.len()).map(|position| (place, position)));
        }
        let mut logits = Vec::new();
        for part in unread.chunks(BATCH) {
            let (mut batch, mut ends) = (LlamaBatch::new(part.len(), 1), Vec::new());
            for (row, &(place, position)) in (0..).zip(part) {
                let (lane, tokens) = &prompts[place];
                let is_last = position + 1 == tokens.len();
                (batch.add(tokens[position], position as i32, &[*lane as i32], is_last))
                    .map_err(context::failed)?;
                self.held[*lane].push(tokens[position]);
                ends.extend(is_last.then_some(row));
            }
            self.inner.decode(&mut batch).map_err(context::failed)?;
            logits.extend(ends.into_iter().map(|row| self.inner.get_logits_ith(row).to_vec()));
            #[cfg(test)]
            self.batches_read.push(part.len());
        }
        Ok(logits)
    }

    /// Leaves `lane` with as much of `tokens` as any lane has read, and tells how much.
    fn take_over(&mut self, lane: usize, tokens: &[LlamaToken]) -> Result<usize, EngineError> {
        let shared = |other: usize| {
            self.held[other].iter().zip(tokens).take_while(|(old, new)| old == new).count()
        };
        let best = (0..LANES).max_by_key(|&other| (shared(other), other == lane)).unwrap_or(lane);
        let kept = shared(best);
        let (from, to, end) = (best as i32, lane as i32, Some(kept as u32));
        if best == lane {
            self.inner.kv_cache_seq_rm(to, end, None).map_err(context::failed)?;
        } else {
            self.inner.kv_cache_seq_rm(to, None, None).map_err(context::failed)?;
            self.inner.kv_cache_seq_cp(from, to, None, end).map_err(context::failed)?;
        }
        self.held[lane] = tokens[..kept].into();
        Ok(kept)
    }
}

#[cfg(test)]
mod tests {
    use super::super::context::tests::{after, model, tokens};
    use super::*;
    use crate::models::random::Architecture;

    #[test]
    fn prompts_read_in_one_batch_give_what_each_gives_alone() {
        let (model, prefix) = (model(Architecture::SlidingWindow), tokens(100, 7));
        let mut lanes = Lanes::new(model, 1, &prefix, None).unwrap();
        let (one, other) = (tokens(50, 11), tokens(60, 13));
        let (question, next) = (tokens(9, 17), tokens(9, 19));
        // In the second round each call has another lane, and still finds what it had read.
        for (round, new) in [
            ([(1, [&one, &question]), (2, [&other, &question])], 128),
            ([(0, [&one, &next]), (3, [&other, &next])], 16),
        ] {
            lanes.batches_read.clear();
            let whole = |[call, question]: [&Vec<_>; 2]| [&prefix[..], call, question].concat();
            let together = lanes.read(&round.map(|(lane, rest)| (lane, whole(rest)))).unwrap();
            assert_eq!(lanes.batches_read, [new]);
            for ((_, rest), together) in round.into_iter().zip(together) {
                let alone = after(&mut None, model, &[&whole(rest)]).0;
                let apart = alone.iter().zip(&together).map(|(a, b)| (a - b).abs());
                assert!(apart.fold(0.0, f32::max) < 0.02);
            }
        }
    }
}
