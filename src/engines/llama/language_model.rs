//! A language model at work on the ggml worker: reading prompts, and writing text.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use llama_cpp_2::sampling::LlamaSampler;
use llama_cpp_2::token::LlamaToken;

use super::Sampling;
use super::chat::Chat;
use super::context::Context;
use super::lanes::{LanePrompt, Lanes};
use super::weights::{Blocks, Weights};
use crate::activity::Activity;
use crate::caller::TextGenerator;
use crate::engines::worker::GGML;
use crate::engines::{DiskCache, EngineError, Engines, LanguageModelFile};

/// Changes when a saved prefix or result would no longer be what reading it gives.
const STATE_FORMAT: &str = "llama-cpp-2 0.1.161, 2";

/// A GGUF, loaded on first use. Cheap to clone.
#[derive(Clone)]
pub(crate) struct LanguageModel {
    file: LanguageModelFile,
    threads: usize,
    /// The states after fixed prefixes: those that came with the model, and those of earlier runs.
    stored_prefixes: Option<DiskCache>,
    cached_prefixes: Option<DiskCache>,
}

impl LanguageModel {
    pub(crate) fn new(engines: &Engines, file: &LanguageModelFile) -> Self {
        Self {
            file: file.clone(),
            threads: engines.threads(),
            stored_prefixes: engines.options().store().ok().map(|it| DiskCache::in_store(&it)),
            cached_prefixes: engines.cache("prefixes"),
        }
    }

    /// All but the prompt that decides a result.
    pub(crate) fn identity(&self) -> String {
        format!("{STATE_FORMAT} {} {}", self.file.fingerprint, self.file.backend.identity())
    }

    /// Loads the model and reads the fixed prefix of `chat`.
    pub(crate) fn prepare(&self, chat: &Chat) -> Result<(), EngineError> {
        let blocks = self.weights()?.tokenize(chat)?;
        self.on_worker(move |model, weights| {
            model.primed(&mut lock(&weights.shared_context), weights, &blocks, 0).map(drop)
        })
    }

    /// Keeps the state after the fixed prefix of `chat` in the model store, for every later run.
    pub(crate) fn store_prefix(&self, chat: &Chat) -> Result<(), EngineError> {
        let blocks = self.weights()?.tokenize(chat)?;
        let model = Self { cached_prefixes: self.stored_prefixes.clone(), ..self.clone() };
        model
            .on_worker(move |model, weights| model.primed(&mut None, weights, &blocks, 0).map(drop))
    }

    /// A writer with a context of its own, which lasts as long as it does.
    pub(crate) fn writer(&self) -> Writer {
        Writer { model: self.clone(), context: Arc::default() }
    }

    pub(super) fn weights(&self) -> Result<&'static Weights, EngineError> {
        Weights::shared(&self.file)
    }

    /// The logits after `blocks`, which do not depend on what was read before.
    pub(super) fn read_alone(&self, blocks: Blocks) -> Result<Vec<f32>, EngineError> {
        self.on_worker(move |model, weights| {
            let mut slot = lock(&weights.shared_context);
            let context = model.primed(&mut slot, weights, &blocks, 0)?;
            context.read_exactly(&blocks.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
            Ok(context.inner().get_logits_ith(-1).to_vec())
        })
    }

    /// The logits after each of `prompts`, which begin with `prefix`.
    pub(super) fn read_together(
        &self,
        prefix: Vec<LlamaToken>,
        prompts: Vec<LanePrompt>,
    ) -> Result<Vec<Vec<f32>>, EngineError> {
        self.on_worker(move |model, weights| {
            let mut slot = lock(&weights.lanes);
            // Out of their slot meanwhile, so that lanes which fail are dropped.
            let mut lanes = match slot.take().filter(|lanes| lanes.begin_with(&prefix)) {
                Some(lanes) => lanes,
                None => {
                    let state = model.saved_state(&prefix);
                    Lanes::new(&weights.model, model.threads, &prefix, state.as_deref())?
                }
            };
            let logits = lanes.read(&prompts)?;
            *slot = Some(lanes);
            Ok(logits)
        })
    }

    pub(super) fn on_worker<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self, &'static Weights) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let (model, weights) = (self.clone(), self.weights()?);
        GGML.run(move || job(&model, weights))
    }

    pub(super) fn threads(&self) -> usize {
        self.threads
    }

    fn key_of(&self, prefix: &[LlamaToken]) -> Vec<u8> {
        format!("{} {prefix:?}", self.identity()).into()
    }

    fn saved_state(&self, prefix: &[LlamaToken]) -> Option<Vec<u8>> {
        let mut places = self.stored_prefixes.iter().chain(&self.cached_prefixes);
        places.find_map(|place| place.get(&self.key_of(prefix)))
    }

    /// The context in `slot`, with room for `blocks` and `extra` tokens, and the fixed prefix read.
    fn primed<'a>(
        &self,
        slot: &'a mut Option<Context>,
        weights: &'static Weights,
        blocks: &Blocks,
        extra: usize,
    ) -> Result<&'a mut Context, EngineError> {
        let tokens = blocks.iter().map(Vec::len).sum::<usize>() + extra;
        let context = Context::with_room(slot, &weights.model, self.threads, tokens)?;
        if let [prefix, _, ..] = blocks.as_slice()
            && !context.starts_with(prefix)
            && !self.saved_state(prefix).is_some_and(|state| context.restore_block(&state, prefix))
        {
            let _activity = Activity::begin(format!("warming {} up", self.file.name));
            context.read_exactly(&[prefix])?;
            if let Some(cache) = &self.cached_prefixes {
                cache.put(&self.key_of(prefix), &context.state());
            }
        }
        Ok(context)
    }
}

/// Writes the assistant's turns of a chat, reading only what has changed since its last.
pub(crate) struct Writer {
    model: LanguageModel,
    context: Arc<Mutex<Option<Context>>>,
}

impl Writer {
    /// Writes until the turn ends, `sampling.max_tokens` are spent, or `watch` breaks.
    ///
    /// `watch` is shown all the text so far, in whole characters, on the calling thread. Other
    /// work can take its turn on the worker between tokens.
    pub(crate) fn write(
        &mut self,
        chat: &Chat,
        sampling: Sampling,
        mut watch: impl FnMut(&str) -> ControlFlow<()>,
    ) -> Result<String, EngineError> {
        let (chat, slot) = (chat.clone(), self.context.clone());
        let mut next = self.model.on_worker(move |model, weights| {
            let blocks = weights.tokenize(&chat)?;
            let mut slot = lock(&slot);
            let context = model.primed(&mut slot, weights, &blocks, sampling.max_tokens)?;
            context.read_changes(&blocks.concat())?;
            Ok(NextToken::sample(sampler(sampling), context, weights))
        })?;

        let (mut bytes, mut text) = (Vec::new(), String::new());
        for written in 1..=sampling.max_tokens {
            let Some(NextToken { sampler, token, piece }) = next else { break };
            bytes.extend(piece);
            // A token may end inside a character.
            text = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
            if watch(&text).is_break() || written == sampling.max_tokens {
                break;
            }
            let slot = self.context.clone();
            next = self.model.on_worker(move |_, weights| {
                let mut slot = lock(&slot);
                let context = slot.as_mut().expect("the prompt has been read");
                context.read(&[vec![token]])?;
                Ok(NextToken::sample(sampler, context, weights))
            })?;
        }
        Ok(text)
    }
}

/// A token that has been chosen and not yet read.
struct NextToken {
    sampler: LlamaSampler,
    token: LlamaToken,
    piece: Vec<u8>,
}

impl NextToken {
    /// Chooses the next token, unless the turn is over.
    fn sample(mut sampler: LlamaSampler, context: &Context, weights: &Weights) -> Option<Self> {
        let token = sampler.sample(context.inner(), -1);
        let vocab = weights.model.vocab();
        let piece = vocab.token_to_piece(token, false, None);
        (!vocab.is_eog(token)).then_some(Self { sampler, token, piece })
    }
}

impl TextGenerator for Writer {
    fn write(
        &mut self,
        chat: &Chat,
        sampling: Sampling,
        watch: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<String, EngineError> {
        Writer::write(self, chat, sampling, watch)
    }
}

fn sampler(sampling: Sampling) -> LlamaSampler {
    LlamaSampler::chain_simple([
        LlamaSampler::top_k(40),
        LlamaSampler::min_p(0.05, 1),
        LlamaSampler::temp(sampling.temperature),
        // llama.cpp takes the largest seed to mean a random one.
        LlamaSampler::dist(sampling.seed % u32::MAX),
    ])
}

/// Locks `slot`. A context that a panic has touched is dropped, since what it holds is unknown.
fn lock<T>(slot: &Mutex<Option<T>>) -> MutexGuard<'_, Option<T>> {
    let poisoned = slot.is_poisoned();
    slot.clear_poison();
    let mut guard = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if poisoned {
        *guard = None;
    }
    guard
}
