//! The judge's uses of a language model, each cached on disk by model and prompt.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicBool, Ordering};

use super::criterion::Label;
use super::evidence::Reader;
use super::prompt::{self, Asked, Sheet};
use crate::engines::llama::{Chat, LanguageModel, Weigher};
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
        let [chat, _] = prompt::rehearsals();
        self.engine.prepare(&chat)?;
        if self.file.is_known {
            return Ok(());
        }
        self.odds_of_yes(&Weigher::new(&self.engine, true)?, &chat)
            .map(drop)
            .map_err(|error| EngineError::Unavailable(error.to_string()))
    }

    /// Begins a run of questions. Unless it `is_alone`, they may share batches with others.
    pub(super) fn sitting(&self, is_alone: bool) -> Sitting<'_> {
        Sitting {
            model: self,
            is_alone,
            weigher: OnceCell::new(),
            has_had_company: Cell::new(false),
        }
    }

    /// What the piece `next` of `criterion` is; part of its neighbour, if the model is in doubt.
    pub(super) fn label(
        &self,
        criterion: &str,
        labelled: &[(&str, Label)],
        next: &str,
    ) -> Result<Label, EngineError> {
        let chat = prompt::labelling(criterion, labelled, next);
        let weights =
            self.sitting(true).cached(&chat, "", |it| it.weigh(&chat, &prompt::LABEL_WORDS))?;
        let is_sure = |(label, weight): &(Label, f64)| {
            weight.exp() > if *label == Label::Demand { SURE_OF_DEMAND } else { SURE_OF_LABEL }
        };
        Ok(prompt::LABELS.into_iter().zip(weights).find(is_sure).map_or(Label::Same, |it| it.0))
    }

    fn odds_of_yes(&self, weigher: &Weigher<'_>, chat: &Chat) -> Result<f64, EngineError> {
        let weights = weigher.weigh(chat, &prompt::ANSWERS)?;
        if weights.iter().map(|weight| weight.exp()).sum::<f64>() < LEAST_WEIGHT {
            return Err(EngineError::Failed(format!(
                "{} answered neither yes nor no; use a chat model that can turn its thinking off",
                self.file.name
            )));
        }
        Ok(weights[0] - weights[1])
    }
}

/// The questions of one verdict.
pub(super) struct Sitting<'a> {
    model: &'a CachedModel,
    is_alone: bool,
    /// Made at the first question that the cache cannot answer.
    weigher: OnceCell<Result<Weigher<'a>, EngineError>>,
    /// Whether any answer was rounded as it was because of what else was being asked.
    pub(super) has_had_company: Cell<bool>,
}

impl Sitting<'_> {
    pub(super) fn odds_of_yes(&self, chat: &Chat) -> Result<f64, EngineError> {
        self.cached(chat, "", |weigher| self.model.odds_of_yes(weigher, chat))
    }

    fn cached<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        chat: &Chat,
        options: &str,
        compute: impl FnOnce(&Weigher<'_>) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        let CachedModel { engine, cache, has_used_cache, .. } = self.model;
        let key =
            |in_company: bool| format!("{} {in_company} {chat:?} {options}", engine.identity());
        let kept = |in_company| {
            let json = cache.as_ref()?.get(key(in_company).as_bytes())?;
            Some((serde_json::from_slice(&json).ok()?, in_company))
        };
        let (value, in_company) = match kept(false).or_else(|| kept(!self.is_alone)) {
            Some(kept) => {
                has_used_cache.store(true, Ordering::Relaxed);
                kept
            }
            None => {
                let weigher = self.weigher.get_or_init(|| Weigher::new(engine, self.is_alone));
                let weigher = weigher.as_ref().map_err(Clone::clone)?;
                let (value, in_company) = (compute(weigher)?, weigher.has_had_company());
                if let Some((cache, json)) = cache.as_ref().zip(serde_json::to_vec(&value).ok()) {
                    cache.put(key(in_company).as_bytes(), &json);
                }
                (value, in_company)
            }
        };
        self.has_had_company.set(self.has_had_company.get() || in_company);
        Ok(value)
    }
}

impl Reader for Sitting<'_> {
    fn odds(&self, sheet: Sheet<'_>, asked: Asked<'_>) -> Result<f64, EngineError> {
        self.odds_of_yes(&prompt::asking(sheet, asked))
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
            self.cached(&chat, &options.join("\n"), |weigher| weigher.choose(&chat, &options))?;
        Ok(Some(chosen).filter(|index| *index < sentences.len()))
    }
}
