//! The judge's two uses of a language model, each cached on disk by model and prompt.

use std::sync::atomic::{AtomicBool, Ordering};

use super::evidence::Scorer;
use super::prompt::{self, PromptOrder};
use crate::engines::llama::{Chat, LanguageModel};
use crate::engines::{DiskCache, EngineError, Engines, LanguageModelFile};

const MOST_REASON_TOKENS: usize = 48;
/// If the model puts less probability than this on yes and no, their ratio means nothing.
const LEAST_WEIGHT: f64 = 0.001;

pub(super) struct CachedModel {
    pub(super) file: LanguageModelFile,
    engine: LanguageModel,
    cache: Option<DiskCache>,
    pub(super) has_used_cache: AtomicBool,
}

impl CachedModel {
    pub(super) fn new(engines: &Engines, file: LanguageModelFile) -> Self {
        Self {
            engine: LanguageModel::new(engines, &file),
            cache: engines.cache("verdicts"),
            has_used_cache: AtomicBool::new(false),
            file,
        }
    }

    pub(super) fn prepare(&self) -> Result<(), EngineError> {
        self.engine.prepare(&prompt::asking(PromptOrder::QuestionAfter, "", ""))
    }

    /// The rest of the line that `chat` ends with.
    pub(super) fn finish_line(&self, chat: &Chat) -> Result<String, EngineError> {
        self.cached(chat, || self.engine.finish_line(chat, MOST_REASON_TOKENS))
    }

    fn cached<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        chat: &Chat,
        compute: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let Some(cache) = &self.cache else { return compute() };
        let key = format!("{} {} {chat:?}", self.file.fingerprint, self.file.backend);
        let kept = cache.get(key.as_bytes()).and_then(|json| serde_json::from_slice(&json).ok());
        if let Some(value) = kept {
            self.has_used_cache.store(true, Ordering::Relaxed);
            return Ok(value);
        }
        let value = compute()?;
        if let Ok(json) = serde_json::to_vec(&value) {
            cache.put(key.as_bytes(), &json);
        }
        Ok(value)
    }
}

impl Scorer for CachedModel {
    fn score(
        &self,
        order: PromptOrder,
        transcript: &str,
        question: &str,
    ) -> Result<f64, EngineError> {
        let chat = prompt::asking(order, transcript, question);
        self.cached(&chat, || {
            let weights = self.engine.weigh(&chat, &prompt::ANSWERS)?;
            if weights.iter().map(|weight| weight.exp()).sum::<f64>() < LEAST_WEIGHT {
                return Err(EngineError::Failed(format!(
                    "{} answered neither yes nor no; use a chat model that can turn its thinking off",
                    self.file.name
                )));
            }
            Ok(weights[0] - weights[1])
        })
    }
}
