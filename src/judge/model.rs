//! The judge's uses of a language model, each cached on disk by model and prompt.

use std::sync::atomic::{AtomicBool, Ordering};

use super::criterion::Label;
use super::evidence::Reader;
use super::prompt::{self, Asked, Sheet, Transcript};
use crate::engines::llama::{Chat, LanguageModel};
use crate::engines::{DiskCache, EngineError, Engines, LanguageModelFile};

/// If the model puts less probability than this on all the options, their ratio means nothing.
const LEAST_WEIGHT: f64 = 0.001;
/// The least probability at which a piece is taken for a demand, and for any other thing.
const SURE_OF_DEMAND: f64 = 0.5;
const SURE_OF_LABEL: f64 = 0.8;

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

    /// Loads the model, and refuses one that gives no answer.
    pub(super) fn prepare(&self) -> Result<(), EngineError> {
        let transcript = Transcript { latest: "Agent: Hi.".into(), ..Transcript::default() };
        let sheet = Sheet { criterion: "greets", transcript: &transcript, is_shared: false };
        let chat = prompt::asking(sheet, Asked::Demand("greets"));
        self.engine.prepare(&chat)?;
        if self.file.is_known {
            return Ok(());
        }
        self.odds_of_yes(&chat)
            .map(drop)
            .map_err(|error| EngineError::Unavailable(error.to_string()))
    }

    /// What the piece `next` of `criterion` is; part of its neighbour, if the model is in doubt.
    pub(super) fn label(
        &self,
        criterion: &str,
        labelled: &[(&str, Label)],
        next: &str,
    ) -> Result<Label, EngineError> {
        let chat = prompt::labelling(criterion, labelled, next);
        let weights = self.cached(&chat, "", || self.engine.weigh(&chat, &prompt::LABEL_WORDS))?;
        let is_sure = |(label, weight): &(Label, f64)| {
            weight.exp() > if *label == Label::Demand { SURE_OF_DEMAND } else { SURE_OF_LABEL }
        };
        Ok(prompt::LABELS.into_iter().zip(weights).find(is_sure).map_or(Label::Same, |it| it.0))
    }

    fn odds_of_yes(&self, chat: &Chat) -> Result<f64, EngineError> {
        let weights = self.engine.weigh(chat, &prompt::ANSWERS)?;
        if weights.iter().map(|weight| weight.exp()).sum::<f64>() < LEAST_WEIGHT {
            return Err(EngineError::Failed(format!(
                "{} answered neither yes nor no; use a chat model that can turn its thinking off",
                self.file.name
            )));
        }
        Ok(weights[0] - weights[1])
    }

    fn cached<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        chat: &Chat,
        options: &str,
        compute: impl FnOnce() -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let Some(cache) = &self.cache else { return compute() };
        let key = format!("{} {chat:?} {options}", self.engine.identity());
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

impl Reader for CachedModel {
    fn odds(&self, sheet: Sheet<'_>, asked: Asked<'_>) -> Result<f64, EngineError> {
        let chat = prompt::asking(sheet, asked);
        self.cached(&chat, "", || self.odds_of_yes(&chat))
    }

    fn quote(
        &self,
        sheet: Sheet<'_>,
        asked: Asked<'_>,
        answer: bool,
        sentences: &[&str],
    ) -> Result<Option<usize>, EngineError> {
        let chat = prompt::quoting(sheet, asked, answer);
        let options = sentences.iter().chain([&prompt::NOTHING]);
        let options = Vec::from_iter(options.map(|words| format!("{words}\"")));
        let chosen =
            self.cached(&chat, &options.join("\n"), || self.engine.choose(&chat, &options))?;
        Ok(Some(chosen).filter(|index| *index < sentences.len()))
    }
}
