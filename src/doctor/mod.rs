//! What this machine has for voxcheck to work with, and how well it keeps time.

mod self_test;

use std::num::NonZeroUsize;
use std::thread::available_parallelism;

use serde::Serialize;

use crate::bench::Statistic;
use crate::engines::Engines;
use crate::engines::backend::{self, CpuFeature, Gpu};
use crate::measure::{Clock, millis};
use crate::models::catalogue;
use crate::timeline::Lateness;
use self_test::{SelfTest, self_test};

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
    /// Looks at the store and the hardware, then places `calls` at once.
    pub(crate) async fn make(engines: &Engines, calls: usize) -> Self {
        let mut checkup = Self {
            version: env!("CARGO_PKG_VERSION"),
            profile: engines.options().profile.to_string(),
            store: None,
            models: Vec::new(),
            cores: available_parallelism().map_or(1, NonZeroUsize::get),
            cpu_features: backend::cpu_features(),
            gpu_build: backend::BUILT_FOR,
            gpus: backend::gpus(),
            backend: None,
            timing: None,
            problems: Vec::new(),
            warnings: Vec::new(),
        };
        checkup.look_at_models(engines);
        checkup.look_at_hardware(engines);
        match self_test(engines, calls).await {
            Ok(test) => checkup.note_timing(test),
            Err(why) => checkup.problems.push(format!("no call could be timed: {why}")),
        }
        checkup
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

    fn look_at_hardware(&mut self, engines: &Engines) {
        match engines.backend() {
            Ok(backend) => self.backend = Some(backend.to_string()),
            Err(error) => self.problems.push(error.to_string()),
        }
        for CpuFeature { name, .. } in self.cpu_features.iter().filter(|one| !one.in_build) {
            self.warnings.push(format!(
                "this build leaves the processor's {name} unused; build with GGML_{name}=ON"
            ));
        }
    }

    fn note_timing(&mut self, SelfTest { calls, errors, clock }: SelfTest) {
        let [error_p50_ms, error_p99_ms] = [Statistic::P50, Statistic::P99]
            .map(|statistic| (errors.get(statistic).unwrap_or(f64::NAN) * 10.0).round() / 10.0);
        let tolerated = millis(Lateness::TOLERATED);
        if !clock.trusted || error_p99_ms > tolerated {
            self.warnings.push(format!(
                "with {calls} calls at once, figures here can be off by over {tolerated} ms; \
                 stop other work on this machine, or place fewer calls at once"
            ));
        }
        let turns = errors.values().count();
        self.timing = Some(MeasuringError { calls, turns, error_p50_ms, error_p99_ms, clock });
    }
}
