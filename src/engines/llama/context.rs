//! What a model has read, kept so that the next prompt costs only what is new in it.

use std::num::NonZeroU32;

use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::context::session::LlamaStateSeqFlags;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

use crate::engines::EngineError;
use crate::engines::backend::ggml;

/// The most tokens in one batch. llama.cpp aborts on a batch larger than its context was made for.
pub(super) const BATCH: usize = 256;
/// A context grows by this many tokens at a time, because all of it is resident.
const GROWTH: usize = 1024;
/// The most tokens in a context, whatever the model allows.
pub(super) const MAX_TOKENS: usize = 8192;
/// Each can take a hundred megabytes.
const MOST_SNAPSHOTS: usize = 5;
/// A template may rewrite this much of a prompt's end once the turn after it is finished.
const UNSETTLED_TOKENS: usize = 16;

pub(super) struct Context {
    inner: LlamaContext<'static>,
    threads: usize,
    /// The tokens that the context holds, in the batches that they were read in.
    batches: Vec<Vec<LlamaToken>>,
    /// A recurrent or hybrid model cannot forget tokens, only go back to a state that was saved.
    /// Each of these is one, after so many tokens. `None` for any other model.
    snapshots: Option<Vec<(usize, Vec<u8>)>>,
    #[cfg(test)]
    pub(super) tokens_read: usize,
}

impl Context {
    /// The context in `slot`, made or enlarged to hold `tokens`.
    pub(super) fn with_room<'a>(
        slot: &'a mut Option<Self>,
        model: &'static LlamaModel,
        threads: usize,
        tokens: usize,
    ) -> Result<&'a mut Self, EngineError> {
        let limit = MAX_TOKENS.min(model.n_ctx_train() as usize);
        if tokens > limit {
            return Err(EngineError::Failed(format!(
                "the conversation is too long for the language model: {tokens} tokens with its \
                 instructions, where {limit} fit; split the scenario into shorter calls"
            )));
        }
        let context = match slot.take() {
            Some(kept) if kept.inner.n_ctx() as usize >= tokens && kept.threads == threads => kept,
            outgrown => {
                let saved = outgrown.map(|old| (old.state(), old.batches));
                let mut new = Self::new(model, threads, tokens.next_multiple_of(GROWTH))?;
                if let Some((state, batches)) = saved {
                    new.restore(&state, batches);
                }
                new
            }
        };
        Ok(slot.insert(context))
    }

    fn new(model: &'static LlamaModel, threads: usize, size: usize) -> Result<Self, EngineError> {
        Ok(Self {
            inner: open(model, parameters(threads, size))?,
            threads,
            batches: Vec::new(),
            snapshots: (model.is_recurrent() || model.is_hybrid()).then(Vec::new),
            #[cfg(test)]
            tokens_read: 0,
        })
    }

    /// Whether the context holds `block` at its start.
    pub(super) fn starts_with(&self, block: &[LlamaToken]) -> bool {
        self.batches.starts_with(&batches(&[block]))
    }

    /// Reads `blocks`, to the same bits as if the context had never read anything else.
    ///
    /// Rounding depends on which tokens share a batch, so only whole batches are reused.
    pub(super) fn read_exactly(&mut self, blocks: &[&[LlamaToken]]) -> Result<(), EngineError> {
        let wanted = batches(blocks);
        // The last batch is always read, for its logits.
        let reusable = &wanted[..wanted.len().saturating_sub(1)];
        let same = self.batches.iter().zip(reusable).take_while(|(old, new)| old == new);
        self.keep(same.map(|(batch, _)| batch.len()).sum());
        let mut end = 0;
        for block in blocks {
            end += block.len().div_ceil(BATCH);
            if let Some(unread @ [_, ..]) = wanted.get(self.batches.len()..end) {
                self.read(unread)?;
                self.take_snapshot();
            }
        }
        Ok(())
    }

    /// Reads `tokens`, from the first one that differs from what the context holds.
    pub(super) fn read_changes(&mut self, tokens: &[LlamaToken]) -> Result<(), EngineError> {
        let reusable = &tokens[..tokens.len().saturating_sub(1)];
        let same = self.batches.iter().flatten().zip(reusable).take_while(|(old, new)| old == new);
        self.keep(same.count());
        let settled = tokens.len().saturating_sub(UNSETTLED_TOKENS);
        if self.snapshots.is_some() && settled > self.len() {
            self.read(&batches(&[&tokens[self.len()..settled]]))?;
            self.take_snapshot();
        }
        self.read(&batches(&[&tokens[self.len()..]]))
    }

    /// Reads `batches` after what the context holds.
    pub(super) fn read(&mut self, batches: &[Vec<LlamaToken>]) -> Result<(), EngineError> {
        for (index, tokens) in batches.iter().enumerate() {
            let mut batch = LlamaBatch::new(tokens.len(), 1);
            let (start, end) = (self.len(), self.len() + tokens.len());
            for (position, &token) in (start..).zip(tokens) {
                let wants_logits = index + 1 == batches.len() && position + 1 == end;
                batch.add(token, position as i32, &[0], wants_logits).map_err(failed)?;
            }
            if let Err(error) = self.inner.decode(&mut batch) {
                self.keep(0);
                return Err(failed(error));
            }
            self.batches.push(tokens.clone());
            #[cfg(test)]
            {
                self.tokens_read += tokens.len();
            }
        }
        Ok(())
    }

    /// llama.cpp's context, whose last logits are those of the token after what was read.
    pub(super) fn inner(&self) -> &LlamaContext<'static> {
        &self.inner
    }

    fn len(&self) -> usize {
        self.batches.iter().map(Vec::len).sum()
    }

    /// Forgets all but the first `count` tokens, or more if the model cannot go back to just there.
    fn keep(&mut self, count: usize) {
        if let Some(snapshots) = &mut self.snapshots {
            snapshots.retain(|(length, _)| *length <= count);
        }
        let kept = match count > 0 && self.forget_from(count) {
            true => Some(count),
            false => self.return_to_snapshot(),
        };
        let count = kept.unwrap_or_else(|| {
            self.inner.clear_kv_cache();
            self.snapshots.iter_mut().for_each(Vec::clear);
            0
        });
        let mut left = count;
        self.batches.retain_mut(|batch| {
            batch.truncate(left);
            left -= batch.len();
            !batch.is_empty()
        });
    }

    fn forget_from(&mut self, position: usize) -> bool {
        self.inner.kv_cache_seq_rm(0, Some(position as u32), None).is_ok()
    }

    /// The first snapshot is of the fixed prefix, and so is the last to go.
    fn take_snapshot(&mut self) {
        let Some(mut snapshots) = self.snapshots.take() else { return };
        if snapshots.len() == MOST_SNAPSHOTS {
            snapshots.remove(1);
        }
        snapshots.push((self.len(), self.save(LlamaStateSeqFlags::PARTIAL_ONLY)));
        self.snapshots = Some(snapshots);
    }

    /// Goes back to the last snapshot, and gives its count of tokens.
    fn return_to_snapshot(&mut self) -> Option<usize> {
        let (length, state) = self.snapshots.as_ref()?.last()?.clone();
        let is_back = load(&mut self.inner, &state, LlamaStateSeqFlags::PARTIAL_ONLY)
            && self.forget_from(length);
        is_back.then_some(length)
    }

    /// All that the context holds, for [`Self::restore_block`].
    pub(super) fn state(&self) -> Vec<u8> {
        self.save(LlamaStateSeqFlags::empty())
    }

    /// Takes up the `state` of a context that had read just `block`. False if it does not fit.
    pub(super) fn restore_block(&mut self, state: &[u8], block: &[LlamaToken]) -> bool {
        self.restore(state, batches(&[block]))
    }

    fn restore(&mut self, state: &[u8], batches: Vec<Vec<LlamaToken>>) -> bool {
        self.keep(0);
        self.batches = batches;
        let is_whole = load(&mut self.inner, state, LlamaStateSeqFlags::empty())
            && self.inner.kv_cache_seq_pos_max(0) + 1 == self.len() as i32
            // A saved state lacks what has left a sliding window, which going back would need.
            && (self.snapshots.is_some() || self.inner.kv_cache_seq_pos_min(0) == 0);
        if is_whole {
            self.take_snapshot()
        } else {
            self.keep(0)
        }
        is_whole
    }

    #[allow(unsafe_code)]
    fn save(&self, flags: LlamaStateSeqFlags) -> Vec<u8> {
        let mut state = vec![0; self.inner.state_seq_get_size_ext(0, flags)];
        // SAFETY: the buffer has the size that llama.cpp has just asked for.
        let written = unsafe { self.inner.state_seq_get_data_ext(state.as_mut_ptr(), 0, flags) };
        state.truncate(written);
        state
    }
}

pub(super) fn parameters(threads: usize, size: usize) -> LlamaContextParams {
    LlamaContextParams::default()
        .with_n_ctx(NonZeroU32::new(size as u32))
        .with_n_batch(BATCH as u32)
        .with_n_ubatch(BATCH as u32)
        .with_n_threads(threads as i32)
        .with_n_threads_batch(threads as i32)
        // On two cores it made reading and writing slower, at any length of context.
        .with_flash_attention_policy(llama_cpp_sys_2::LLAMA_FLASH_ATTN_TYPE_DISABLED)
}

pub(super) fn open(
    model: &'static LlamaModel,
    parameters: LlamaContextParams,
) -> Result<LlamaContext<'static>, EngineError> {
    model.new_context(ggml::started(), parameters).map_err(|_| {
        EngineError::Failed(format!("llama.cpp has no memory for a context{}", ggml::cause()))
    })
}

pub(super) fn failed(error: impl std::fmt::Display) -> EngineError {
    EngineError::Failed(format!("llama.cpp failed: {error}{}", ggml::cause()))
}

/// Puts a saved `state` in the first sequence of `context`.
#[allow(unsafe_code)]
pub(super) fn load(
    context: &mut LlamaContext<'_>,
    state: &[u8],
    flags: LlamaStateSeqFlags,
) -> bool {
    // SAFETY: llama.cpp reads within the slice's length, and checks each size that it finds there
    // against its own cache.
    unsafe { context.state_seq_set_data_ext(state, 0, flags) }
}

fn batches(blocks: &[&[LlamaToken]]) -> Vec<Vec<LlamaToken>> {
    blocks.iter().flat_map(|block| block.chunks(BATCH)).map(<[_]>::to_vec).collect()
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::engines::Backend;
    use crate::models::random::{self, Architecture};

    pub(in super::super) fn model(architecture: Architecture) -> &'static LlamaModel {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, random::gguf(architecture)).unwrap();
        let parameters = Backend::Cpu.llama_parameters().unwrap().with_use_mmap(false);
        Box::leak(Box::new(
            LlamaModel::load_from_file(ggml::started(), &file, &parameters).unwrap(),
        ))
    }

    pub(in super::super) fn tokens(count: usize, step: usize) -> Vec<LlamaToken> {
        (0..count).map(|index| LlamaToken((index * step % 200 + 3) as i32)).collect()
    }

    /// The logits after `blocks`, and how many tokens were read for them.
    pub(in super::super) fn after(
        slot: &mut Option<Context>,
        model: &'static LlamaModel,
        blocks: &[&[LlamaToken]],
    ) -> (Vec<f32>, usize) {
        let context = Context::with_room(slot, model, 1, blocks.concat().len()).unwrap();
        context.tokens_read = 0;
        context.read_exactly(blocks).unwrap();
        (context.inner().get_logits_ith(-1).to_vec(), context.tokens_read)
    }

    #[test]
    fn a_context_that_has_grown_answers_as_a_new_one_does() {
        let (prefix, first, long) = (tokens(100, 7), tokens(300, 11), tokens(GROWTH, 13));
        for architecture in [Architecture::SlidingWindow, Architecture::Hybrid] {
            let (model, mut slot) = (model(architecture), None);
            after(&mut slot, model, &[&prefix, &first]);
            for blocks in [[&prefix[..], &long], [&prefix, &first[..5]]] {
                let fresh = after(&mut None, model, &blocks).0;
                assert_eq!(after(&mut slot, model, &blocks).0, fresh, "{architecture:?}");
            }
        }
    }

    #[test]
    fn only_what_follows_the_last_shared_checkpoint_is_read() {
        let (prefix, call, other) = (tokens(300, 7), tokens(50, 11), tokens(40, 17));
        let (question, next) = (tokens(10, 13), tokens(12, 19));
        for architecture in [Architecture::SlidingWindow, Architecture::Hybrid] {
            let (model, mut slot) = (model(architecture), None);
            after(&mut slot, model, &[&prefix, &call, &question]);
            for (blocks, new) in [([&prefix[..], &call, &next], 12), ([&prefix, &other, &next], 52)]
            {
                let fresh = after(&mut None, model, &blocks).0;
                assert_eq!(after(&mut slot, model, &blocks), (fresh, new), "{architecture:?}");
            }
        }
    }

    #[test]
    fn a_hybrid_model_that_writes_goes_back_only_to_the_end_of_its_last_prompt() {
        let (model, mut slot) = (model(Architecture::Hybrid), None);
        let context = Context::with_room(&mut slot, model, 1, 500).unwrap();
        context.read_changes(&tokens(200, 7)).unwrap();
        context.tokens_read = 0;
        context.read_changes(&[tokens(196, 7), tokens(30, 11)].concat()).unwrap();
        assert_eq!(context.tokens_read, 30 + UNSETTLED_TOKENS - 4);
    }
}
