//! What this machine has for voxcheck to work with, and how well it keeps time.

mod backends;
mod self_test;
mod trials;

use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use serde::Serialize;

use crate::activity::Activity;
use crate::bench::Statistic;
use crate::engines::backend::processor::{self, CpuFeature};
use crate::engines::backend::{Gpu, survey};
use crate::engines::{Backend, Engines, GpuDevice};
use crate::measure::{Clock, millis};
use crate::models::catalogue;
use crate::timeline::Lateness;
use backends::{BackendState, backends};
use self_test::{SelfTest, self_test};
use trials::{Trial, trials};

#[derive(Serialize)]
pub(crate) struct Checkup {
    pub(crate) version: &'static str,
    pub(crate) profile: String,
    pub(crate) store: Option<String>,
    pub(crate) models: Vec<ModelState>,
    pub(crate) cores: usize,
    pub(crate) cpu_features: Vec<CpuFeature>,
    /// The GPU back end that the binary was built with.
    pub(crate) gpu_build: Option<&'static str>,
    pub(crate) gpus: &'static [Gpu],
    /// Where Whisper and the language model would compute.
    pub(crate) backend: Option<String>,
    pub(crate) backends: Vec<BackendState>,
    /// The samples that `--engines` tried.
    pub(crate) engines: Vec<Trial>,
    pub(crate) timing: Option<MeasuringError>,
    /// What would stop a run, each with its fix.
    pub(crate) problems: Vec<String>,
    /// What would slow a run, or blur its figures.
    pub(crate) warnings: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct ModelState {
    pub(crate) name: &'static str,
    pub(crate) installed: bool,
    pub(crate) state: String,
}

/// How far `voice_to_voice_ms` was from a known delay.
#[derive(Serialize)]
pub(crate) struct MeasuringError {
    pub(crate) calls: usize,
    pub(crate) turns: usize,
    pub(crate) error_p50_ms: f64,
    pub(crate) error_p99_ms: f64,
    pub(crate) clock: Clock,
}

impl Checkup {
    /// Looks at the store and the hardware, places `calls` at once, and may try the engines.
    pub(crate) async fn make(engines: &Engines, calls: usize, tries_engines: bool) -> Self {
        let mut checkup = Self {
            version: env!("CARGO_PKG_VERSION"),
            profile: engines.options().profile.to_string(),
            store: None,
            models: Vec::new(),
            cores: available_parallelism().map_or(1, NonZeroUsize::get),
            cpu_features: processor::cpu_features(),
            gpu_build: voxcheck_backends::GPUS.first().map(|gpu| gpu.0),
            gpus: &[],
            backend: None,
            backends: Vec::new(),
            engines: Vec::new(),
            timing: None,
            problems: Vec::new(),
            warnings: Vec::new(),
        };
        checkup.look_at_models(engines);
        let serving = checkup.look_at_hardware(engines, tries_engines);
        let timing = Activity::begin("timing calls to the built-in bot");
        match self_test(engines, calls).await {
            Ok(test) => checkup.note_timing(test),
            Err(why) => checkup.problems.push(format!("no call could be timed: {why}")),
        }
        drop(timing);
        if let Some(serving) = serving.filter(|_| tries_engines) {
            checkup.try_engines(engines, serving);
        }
        checkup
    }

    fn try_engines(&mut self, engines: &Engines, serving: Backend) {
        let has_models = !self.models.is_empty() && self.models.iter().all(|model| model.installed);
        self.engines = trials(engines.options(), serving, has_models);
        self.problems.extend(self.engines.iter().filter_map(Trial::problem));
    }

    fn look_at_models(&mut self, engines: &Engines) {
        let options = engines.options();
        let store = match options.store() {
            Ok(store) => store,
            Err(error) => return self.problems.push(error.to_string()),
        };
        self.store = Some(store.folder().to_string_lossy().into_owned());
        for model in catalogue().of_profile(options.profile) {
            let absence = store.locate(model).err();
            let state = absence.as_ref().map_or("installed".into(), ToString::to_string);
            self.models.push(ModelState { name: &model.name, installed: absence.is_none(), state });
        }
        if self.models.iter().any(|model| !model.installed) {
            let fix = options.models_command(&format!("pull --profile {}", self.profile));
            self.problems.push(format!("the {} profile lacks models; run `{fix}`", self.profile));
        }
    }

    /// Gives the back end that serves. Every card is looked at, unless one is named or to be tried.
    fn look_at_hardware(&mut self, engines: &Engines, tries_engines: bool) -> Option<Backend> {
        let survey = survey(match engines.options().gpu_device {
            Some(GpuDevice::Number(number)) => Some(number),
            _ => tries_engines.then_some(0),
        });
        let serving = engines.backend().map_err(|error| self.problems.push(error.to_string())).ok();
        (self.gpus, self.backends) = (&survey.gpus, backends(survey, serving));
        self.backend = serving.map(|backend| backend.to_string());
        for CpuFeature { name, .. } in self.cpu_features.iter().filter(|one| !one.in_build) {
            self.warnings.push(format!(
                "this build leaves the processor's {name} unused; build with GGML_{name}=ON"
            ));
        }
        serving
    }

    fn note_timing(&mut self, SelfTest { calls, errors, clock }: SelfTest) {
        let [error_p50_ms, error_p99_ms] = [Statistic::P50, Statistic::P99]
            .map(|statistic| (errors.get(statistic).unwrap_or(f64::NAN) * 10.0).round() / 10.0);
        let tolerated = millis(Lateness::NEGLIGIBLE);
        if !clock.trusted || clock.error_ms.max(error_p99_ms) > tolerated {
            self.warnings.push(format!(
                "with {calls} calls at once, figures here can be off by over {tolerated} ms; \
                 stop other work on this machine, or place fewer calls at once"
            ));
        }
        let turns = errors.values().count();
        self.timing = Some(MeasuringError { calls, turns, error_p50_ms, error_p99_ms, clock });
    }
}
