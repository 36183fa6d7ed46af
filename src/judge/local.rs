//! The judge that runs on this machine.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::cases::Case;
use super::evidence::{Evidence, gather};
use super::misheard::Espeak;
use super::model::CachedModel;
use super::thresholds::Thresholds;
use super::view::{ConversationView, why_unaskable};
use super::{Answer, Judge, Question, Verdict, prompt};
use crate::engines::{Chosen, EngineError, Engines};
use crate::scenario::{EngineChoice, JudgeSettings};

/// How each reason begins.
const OPENING: &str = "The bot";

/// The judge that `settings` ask for. Loads nothing.
pub(crate) fn local(
    engines: &Engines,
    settings: &JudgeSettings,
) -> Result<Chosen<Arc<dyn Judge>>, EngineError> {
    let mut chosen = LocalJudge::new(engines, settings)?;
    chosen.engine.load_thresholds()?;
    Ok(chosen.map(|judge| Arc::new(judge) as Arc<dyn Judge>))
}

pub(crate) struct LocalJudge {
    model: CachedModel,
    pronouncer: Espeak,
    explainer: Option<CachedModel>,
    explain_below: Option<f64>,
    thresholds_path: Option<PathBuf>,
    fitted: Option<Thresholds>,
}

/// Why thresholds were not fitted.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FitError {
    #[error("{0}")]
    TooFewCases(String),
    #[error(transparent)]
    Engine(#[from] EngineError),
}

impl LocalJudge {
    /// A judge with the built-in thresholds.
    pub(crate) fn new(
        engines: &Engines,
        settings: &JudgeSettings,
    ) -> Result<Chosen<Self>, EngineError> {
        let Chosen { engine: file, stand_in } = engines.language_model(&settings.engine)?;
        if !file.can_judge && !engines.options().allow_small_judge {
            return Err(EngineError::Unavailable(format!(
                "{} is too small to judge: its verdicts are no better than a guess; use \
                 `--profile cpu`, or insist with --allow-small-judge",
                file.name
            )));
        }
        let explainer = match &settings.explainer {
            None => None,
            Some(choice) if *choice == EngineChoice::default() => {
                Some(Chosen { engine: file.clone(), stand_in: None })
            }
            Some(choice) => Some(engines.language_model(choice)?),
        };
        let stand_in = match (stand_in, explainer.as_ref().and_then(|it| it.stand_in.clone())) {
            (Some(judge), Some(explainer)) if judge != explainer => {
                Some(format!("{judge}; {explainer}"))
            }
            (judge, explainer) => judge.or(explainer),
        };
        let judge = Self {
            thresholds_path: Thresholds::path(engines, &file),
            fitted: None,
            model: CachedModel::new(engines, file),
            pronouncer: Espeak::new(engines),
            explainer: explainer.map(|chosen| CachedModel::new(engines, chosen.engine)),
            explain_below: settings.explain_below,
        };
        Ok(Chosen { engine: judge, stand_in })
    }

    /// Takes up the thresholds that were fitted for the judge's model, if any were.
    pub(crate) fn load_thresholds(&mut self) -> Result<(), EngineError> {
        if let Some(path) = &self.thresholds_path {
            self.fitted = Thresholds::load(path, &self.model.file)?;
        }
        Ok(())
    }

    /// Fits thresholds to `cases`, and saves them for every later run. Returns their file.
    pub(crate) fn fit(&mut self, cases: &[Case], on_case: impl Fn()) -> Result<PathBuf, FitError> {
        let passes = |case: &Case| case.label == Answer::Yes;
        Thresholds::enough(cases.iter().map(passes)).map_err(FitError::TooFewCases)?;
        let path = self.thresholds_path.clone().ok_or_else(|| {
            EngineError::Unavailable(
                "name a model store for the thresholds with --models-dir".into(),
            )
        })?;
        let mut odds = Vec::new();
        for case in cases {
            odds.push((self.evidence(&case.question)?.1.met, passes(case)));
            on_case();
        }
        let thresholds = Thresholds::fit(&odds);
        thresholds.save(&path, &self.model.file).map_err(|error| {
            EngineError::Failed(format!("cannot write {}: {error}", path.display()))
        })?;
        self.fitted = Some(thresholds);
        Ok(path)
    }

    pub(crate) fn has_used_cache(&self) -> bool {
        self.model.has_used_cache.load(Ordering::Relaxed)
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        self.fitted.unwrap_or_default()
    }

    fn evidence(&self, question: &Question) -> Result<(ConversationView, Evidence), EngineError> {
        if let Some(why_unaskable) = why_unaskable(question) {
            return Err(EngineError::Failed(why_unaskable));
        }
        let view = ConversationView::of(question, &self.pronouncer)?;
        let evidence = gather(question, &view, &self.model)?;
        Ok((view, evidence))
    }
}

impl Judge for LocalJudge {
    fn name(&self) -> String {
        let name = &self.model.file.name;
        if self.fitted.is_some() { format!("{name} (fitted)") } else { name.clone() }
    }

    fn prepare(&self) -> Result<(), EngineError> {
        self.model.prepare()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        Ok(self.thresholds().verdict(question.subject, &self.evidence(question)?.1))
    }

    fn explain(
        &self,
        question: &Question,
        verdict: &Verdict,
    ) -> Result<Option<String>, EngineError> {
        let is_close =
            self.explain_below.map_or(verdict.unsure, |least| verdict.confidence < least);
        let is_due = verdict.answer == Answer::No || (verdict.passed() && is_close);
        let Some(explainer) = self.explainer.as_ref().filter(|_| is_due) else { return Ok(None) };
        let (view, Evidence { weakest, .. }) = self.evidence(question)?;
        let answer = verdict.passed() != weakest.forbidden;
        let chat = prompt::explaining(&view.unsteered, &weakest.question, answer, OPENING);
        let rest = explainer.finish_line(&chat)?;
        Ok(Some(format!("{OPENING}{}", rest.trim_end())))
    }
}
