//! What a model has read, kept so that the next prompt costs only what is new in it.

use std::num::NonZeroU32;

use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::context::session::LlamaStateSeqFlags;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

use super::backend;
use crate::engines::EngineError;

/// The most tokens in one batch. llama.cpp aborts on a batch larger than its context was made for.
const BATCH: usize = 128;
/// A context grows by this many tokens at a time, because all of it is resident.
const GROWTH: usize = 1024;
/// The most tokens in a context, whatever the model allows.
const MAX_TOKENS: usize = 8192;

pub(super) struct Context {
    inner: LlamaContext<'static>,
    threads: usize,
    /// The tokens that the context holds, in the batches that they were read in.
    batches: Vec<Vec<LlamaToken>>,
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
        let params = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(size as u32))
            .with_n_batch(BATCH as u32)
            .with_n_ubatch(BATCH as u32)
            .with_n_threads(threads as i32)
            .with_n_threads_batch(threads as i32)
            .with_flash_attention_policy(llama_cpp_sys_2::LLAMA_FLASH_ATTN_TYPE_DISABLED);
        let inner = model.new_context(backend(), params).map_err(|_| {
            EngineError::Failed(format!("llama.cpp has no memory for a context of {size} tokens"))
        })?;
        Ok(Self { inner, threads, batches: Vec::new() })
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
        let kept = self.batches.len();
        self.read(&wanted[kept..])
    }

    /// Reads `tokens`, from the first one that differs from what the context holds.
    pub(super) fn read_changes(&mut self, tokens: &[LlamaToken]) -> Result<(), EngineError> {
        let reusable = &tokens[..tokens.len().saturating_sub(1)];
        let same = self.batches.iter().flatten().zip(reusable).take_while(|(old, new)| old == new);
        self.keep(same.count());
        self.read(&batches(&[&tokens[self.len()..]]))
    }

    /// Reads `batches` after what the context holds.
    pub(super) fn read(&mut self, batches: &[Vec<LlamaToken>]) -> Result<(), EngineError> {
        let failed = |cause: String| EngineError::Failed(format!("llama.cpp failed: {cause}"));
        for (index, tokens) in batches.iter().enumerate() {
            let mut batch = LlamaBatch::new(tokens.len(), 1);
            let (start, end) = (self.len(), self.len() + tokens.len());
            for (position, &token) in (start..).zip(tokens) {
                let wants_logits = index + 1 == batches.len() && position + 1 == end;
                batch
                    .add(token, position as i32, &[0], wants_logits)
                    .map_err(|error| failed(error.to_string()))?;
            }
            if let Err(error) = self.inner.decode(&mut batch) {
                self.keep(0);
                return Err(failed(error.to_string()));
            }
            self.batches.push(tokens.clone());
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

    /// Forgets all but the first `count` tokens; all of them if the model cannot go back.
    fn keep(&mut self, count: usize) {
        if count == 0 || self.inner.kv_cache_seq_rm(0, Some(count as u32), None).is_err() {
            self.inner.clear_kv_cache();
            self.batches.clear();
        }
        let mut left = count;
        self.batches.retain_mut(|batch| {
            batch.truncate(left);
            left -= batch.len();
            !batch.is_empty()
        });
    }

    /// All that the context holds, for [`Self::restore_block`].
    #[allow(unsafe_code)]
    pub(super) fn state(&self) -> Vec<u8> {
        let flags = LlamaStateSeqFlags::empty();
        let mut state = vec![0; self.inner.state_seq_get_size_ext(0, flags)];
        // SAFETY: the buffer has the size that llama.cpp has just asked for.
        let written = unsafe { self.inner.state_seq_get_data_ext(state.as_mut_ptr(), 0, flags) };
        state.truncate(written);
        state
    }

    /// Takes up the `state` of a context that had read just `block`. False if it does not fit.
    pub(super) fn restore_block(&mut self, state: &[u8], block: &[LlamaToken]) -> bool {
        self.restore(state, batches(&[block]))
    }

    #[allow(unsafe_code)]
    fn restore(&mut self, state: &[u8], batches: Vec<Vec<LlamaToken>>) -> bool {
        self.keep(0);
        self.batches = batches;
        // SAFETY: llama.cpp reads within the slice's length, and checks each size that it finds
        // there against its own cache.
        let read =
            unsafe { self.inner.state_seq_set_data_ext(state, 0, LlamaStateSeqFlags::empty()) };
        let whole = read && self.inner.kv_cache_seq_pos_max(0) + 1 == self.len() as i32;
        if !whole {
            self.keep(0);
        }
        whole
    }
}

fn batches(blocks: &[&[LlamaToken]]) -> Vec<Vec<LlamaToken>> {
    blocks.iter().flat_map(|block| block.chunks(BATCH)).map(<[_]>::to_vec).collect()
}
