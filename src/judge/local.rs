//! The judge that runs on this machine.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use super::cases::Case;
use super::criterion::{self, Demand};
use super::evidence::{Evidence, gather};
use super::fitted::Fitted;
use super::misheard::Espeak;
use super::model::CachedModel;
use super::odds::SETTLED;
use super::thresholds::Thresholds;
use super::view::{ConversationView, one_line, why_no_criterion, why_unaskable, without_markup};
use super::{Answer, Finding, Judge, METHOD, Question, Subject, Verdict, order, prompt};
use crate::activity::Activity;
use crate::engines::{Backend, Chosen, EngineError, Engines, lock};
use crate::models::sha256_hex;
use crate::scenario::JudgeSettings;

/// Twice the most that sharing a batch has been seen to move Granite's log-odds.
const ROUNDING: f64 = 1.5;

/// The judge that `settings` ask for, which divides `criteria` as it is prepared. Loads nothing.
pub(crate) fn local(
    engines: &Engines,
    settings: &JudgeSettings,
    criteria: &[&str],
) -> Result<Chosen<Arc<dyn Judge>>, EngineError> {
    let mut chosen = LocalJudge::new(engines, settings, criteria)?;
    chosen.engine.load_thresholds()?;
    Ok(chosen.map(|judge| Arc::new(judge) as Arc<dyn Judge>))
}

pub(crate) struct LocalJudge {
    model: CachedModel,
    pronouncer: Espeak,
    expected: Vec<String>,
    divided: Mutex<HashMap<String, Vec<Demand>>>,
    thresholds_path: Option<PathBuf>,
    fitted: Option<Fitted>,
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
        criteria: &[&str],
    ) -> Result<Chosen<Self>, EngineError> {
        let chosen = engines.judge_model(&settings.engine)?;
        if !chosen.engine.can_judge && !engines.options().allow_small_judge {
            return Err(EngineError::Unavailable(format!(
                "{} is too small to judge: its verdicts are no better than a guess; use \
                 `--profile cpu`, or insist with --allow-small-judge",
                chosen.engine.name
            )));
        }
        Ok(chosen.map(|file| Self {
            thresholds_path: Fitted::path(engines, &file),
            fitted: None,
            model: CachedModel::new(engines, file),
            pronouncer: Espeak::new(engines),
            expected: criteria.iter().copied().map(Into::into).collect(),
            divided: Mutex::default(),
        }))
    }

    /// Takes up the thresholds that were fitted for the judge's model, if any were.
    pub(crate) fn load_thresholds(&mut self) -> Result<(), EngineError> {
        if let Some(path) = &self.thresholds_path {
            self.fitted = Fitted::load(path, &self.model.file)?;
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
        self.prepare()?;
        let mut odds = Vec::new();
        for case in cases {
            odds.push((self.evidence(&case.question)?.met.likely, passes(case)));
            on_case();
        }
        let fitted = Fitted::new(Thresholds::fit(&odds), &self.model.file);
        fitted.save(&path).map_err(|error| {
            EngineError::Failed(format!("cannot write {}: {error}", path.display()))
        })?;
        self.fitted = Some(fitted);
        Ok(path)
    }

    pub(crate) fn has_used_cache(&self) -> bool {
        self.model.has_used_cache.load(Ordering::Relaxed)
    }

    pub(crate) fn thresholds(&self) -> Thresholds {
        self.fitted.as_ref().map(|fitted| fitted.thresholds).unwrap_or_default()
    }

    /// The demands of `criterion`. The model is asked once.
    pub(crate) fn demands(&self, criterion: &str) -> Result<Vec<Demand>, EngineError> {
        if let Some(why) = why_no_criterion(criterion) {
            return Err(EngineError::Failed(why));
        } else if let Some(known) = lock(&self.divided).get(criterion) {
            return Ok(known.clone());
        }
        let _activity = Activity::begin("dividing the criteria into their demands");
        let text = without_markup(criterion);
        let demands = criterion::demands(&text, |done, next| self.model.label(&text, done, next))?;
        lock(&self.divided).insert(criterion.into(), demands.clone());
        Ok(demands)
    }

    fn evidence(&self, question: &Question) -> Result<Evidence, EngineError> {
        if let Some(why_unaskable) = why_unaskable(question) {
            return Err(EngineError::Failed(why_unaskable));
        }
        let view = ConversationView::of(question, &self.pronouncer)?;
        let demands = self.demands(&question.criterion)?;
        let _activity = Activity::begin("judging");
        // Order is checked through hard choices, any of which a batch's rounding could turn.
        let has_order = demands.iter().any(|demand| !order::steps(&demand.text).is_empty());
        // On the processor a batch saves less time than the close calls take to judge again.
        let is_on_gpu = matches!(self.model.file.backend, Backend::Gpu { layers: None, .. });
        let sitting = self.model.sitting(has_order || !is_on_gpu);
        let evidence = gather(question, &demands, &view, &sitting)?;
        // No verdict may depend on which other calls happened to be judged beside it.
        if !(sitting.has_had_company.get() && self.is_near_an_edge(question.subject, &evidence)) {
            return Ok(evidence);
        }
        drop(sitting);
        gather(question, &demands, &view, &self.model.sitting(true))
    }

    fn is_near_an_edge(&self, subject: Subject, evidence: &Evidence) -> bool {
        let moved_by = |shift: f64| {
            let mut moved = evidence.clone();
            moved.met = moved.met.shifted(shift);
            moved.inapplicable += shift;
            moved.filler =
                moved.filler.map(|odds| if odds == SETTLED { odds } else { odds + shift });
            let verdict = self.verdict(subject, &moved);
            (verdict.answer, verdict.unsure)
        };
        moved_by(-ROUNDING) != moved_by(ROUNDING)
    }

    fn verdict(&self, subject: Subject, evidence: &Evidence) -> Verdict {
        match &self.fitted {
            Some(fitted) => fitted.verdict(subject, evidence),
            None => self.thresholds().verdict(subject, evidence),
        }
    }
}

impl Judge for LocalJudge {
    fn odds_astray(&self, goal: &str, said: &[&str]) -> Result<Option<f64>, EngineError> {
        if !self.model.file.can_judge {
            return Ok(None);
        }
        let _activity = Activity::begin("checking the caller");
        let said = Vec::from_iter(said.iter().copied().map(one_line));
        let chat = prompt::keeping_to(&one_line(goal), &said);
        Ok(Some(-self.model.sitting(true).odds_of_yes(&chat)?))
    }

    fn name(&self) -> String {
        let name = &self.model.file.name;
        if self.fitted.is_some() { format!("{name} (fitted)") } else { name.clone() }
    }

    fn fingerprint(&self) -> String {
        let model = &self.model.file.fingerprint;
        let parts = (METHOD, model, prompt::wording(), Thresholds::default(), &self.fitted);
        sha256_hex(format!("{parts:?}").as_bytes())[..16].into()
    }

    fn prepare(&self) -> Result<(), EngineError> {
        // A criterion that cannot be asked fails where it is used.
        let askable = self.expected.iter().filter(|it| why_no_criterion(it).is_none());
        for criterion in askable {
            self.demands(criterion)?;
        }
        self.model.prepare()
    }

    fn judge(&self, question: &Question) -> Result<Verdict, EngineError> {
        Ok(self.examine(question)?.0)
    }

    fn examine(&self, question: &Question) -> Result<(Verdict, Vec<Finding>), EngineError> {
        let (evidence, thresholds) = (self.evidence(question)?, self.thresholds());
        let verdict = self.verdict(question.subject, &evidence);
        Ok((verdict, evidence.parts.into_iter().map(|part| thresholds.finding(part)).collect()))
    }
}

#[cfg(test)]
mod tests {
    mod cpu_profile {
        use std::thread;
        use std::time::Instant;

        use super::super::super::cases::read_cases;
        use super::super::*;
        use crate::engines::EngineOptions;
        use crate::models::Profile;

        #[test]
        #[ignore = "needs the cpu profile"]
        fn sharing_batches_moves_the_odds_by_less_than_is_allowed_for() {
            let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/judge-cases/quick.jsonl");
            let cases = read_cases(file.as_ref()).unwrap();
            let questions = cases.iter().map(|case| &case.question);
            let questions = Vec::from_iter(questions.step_by(3).take(8));
            let options =
                EngineOptions { profile: Profile::Cpu, no_cache: true, ..Default::default() };
            let criteria = Vec::from_iter(questions.iter().map(|it| &*it.criterion));
            let judge = LocalJudge::new(&Engines::new(options), &Default::default(), &criteria);
            let judge = &judge.unwrap().engine;
            judge.prepare().unwrap();
            let odds = |question: &Question, is_alone| {
                let view = ConversationView::of(question, &judge.pronouncer).unwrap();
                let demands = judge.demands(&question.criterion).unwrap();
                gather(question, &demands, &view, &judge.model.sitting(is_alone))
                    .unwrap()
                    .met
                    .likely
            };

            let start = Instant::now();
            let alone = Vec::from_iter(questions.iter().map(|question| odds(question, true)));
            let in_turn = start.elapsed();
            let together = thread::scope(|scope| {
                let threads = questions.iter().map(|it| scope.spawn(move || odds(it, false)));
                Vec::from_iter(Vec::from_iter(threads).into_iter().map(|it| it.join().unwrap()))
            });
            println!("in turn {in_turn:.1?}, at once {:.1?}", start.elapsed() - in_turn);
            let shifts = Vec::from_iter(alone.iter().zip(together).map(|(a, b)| (a - b).abs()));
            println!("{shifts:.2?}");
            assert!(shifts.iter().all(|&shift| shift < ROUNDING));
        }
    }
}
