//! Weighing options and writing text, on the ggml worker.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use llama_cpp_2::sampling::LlamaSampler;
use llama_cpp_2::token::LlamaToken;

use super::Sampling;
use super::chat::Chat;
use super::context::Context;
use super::weighing;
use super::weights::{Blocks, Weights};
use crate::caller::TextGenerator;
use crate::engines::worker::GGML;
use crate::engines::{Backend, DiskCache, EngineError, Engines, LanguageModelFile};

/// Changes when a saved prefix or result would no longer be what reading it gives.
const STATE_FORMAT: &str = "llama-cpp-2 0.1.161, 2";

/// A GGUF, loaded on first use. Cheap to clone.
#[derive(Clone)]
pub(crate) struct LanguageModel {
    path: PathBuf,
    fingerprint: String,
    backend: Backend,
    threads: usize,
    prefixes: Option<DiskCache>,
}

impl LanguageModel {
    pub(crate) fn new(engines: &Engines, file: &LanguageModelFile) -> Self {
        Self {
            path: file.path.clone(),
            fingerprint: file.fingerprint.clone(),
            backend: file.backend,
            threads: engines.threads(),
            prefixes: engines.cache("prefixes"),
        }
    }

    /// All but the prompt that decides a result.
    pub(crate) fn identity(&self) -> String {
        format!("{STATE_FORMAT} {} {}", self.fingerprint, self.backend)
    }

    /// The log-probability that each of `options` comes next in `chat`, by its first token.
    pub(crate) fn weigh(
        &self,
        chat: &Chat,
        options: &'static [&str],
    ) -> Result<Vec<f64>, EngineError> {
        self.after(chat, 0, |context, weights| weighing::weigh(context, weights, options))
    }

    /// Which of `options` the model would go on from `chat` with, if it could write nothing else.
    pub(crate) fn choose(&self, chat: &Chat, options: &[String]) -> Result<usize, EngineError> {
        let options = options.to_vec();
        self.after(chat, weighing::MOST_CHOICE_TOKENS, move |context, weights| {
            weighing::choose(context, weights, &options)
        })
    }

    /// Runs `job` once `chat` is read, with room for `extra` tokens. The result does not depend
    /// on what was asked before.
    fn after<T: Send + 'static>(
        &self,
        chat: &Chat,
        extra: usize,
        job: impl FnOnce(&mut Context, &Weights) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let chat = chat.clone();
        self.on_worker(move |model, weights| {
            let blocks = weights.tokenize(&chat)?;
            let mut slot = lock(&weights.shared_context);
            let context = model.primed(&mut slot, weights, &blocks, extra)?;
            context.read_exactly(&blocks.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
            job(context, weights)
        })
    }

    /// Loads the model and reads the fixed prefix of `chat`, ready for [`Self::weigh`].
    pub(crate) fn prepare(&self, chat: &Chat) -> Result<(), EngineError> {
        let chat = chat.clone();
        self.on_worker(move |model, weights| {
            let blocks = weights.tokenize(&chat)?;
            model.primed(&mut lock(&weights.shared_context), weights, &blocks, 0).map(drop)
        })
    }

    /// A writer with a context of its own, which lasts as long as it does.
    pub(crate) fn writer(&self) -> Writer {
        Writer { model: self.clone(), context: Arc::default() }
    }

    fn on_worker<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Self, &'static Weights) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let model = self.clone();
        GGML.run(move || {
            job(&model, Weights::shared(&model.path, &model.fingerprint, model.backend)?)
        })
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
        {
            let key = format!("{} {prefix:?}", self.identity());
            let saved = self.prefixes.as_ref().and_then(|cache| cache.get(key.as_bytes()));
            if !saved.is_some_and(|state| context.restore_block(&state, prefix)) {
                context.read_exactly(&[prefix])?;
                if let Some(cache) = &self.prefixes {
                    cache.put(key.as_bytes(), &context.state());
                }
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
fn lock(slot: &Mutex<Option<Context>>) -> MutexGuard<'_, Option<Context>> {
    let poisoned = slot.is_poisoned();
    slot.clear_poison();
    let mut guard = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if poisoned {
        *guard = None;
    }
    guard
}
