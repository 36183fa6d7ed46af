//! ONNX Runtime, loaded from the model store on first need.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ort::environment::Environment;
use ort::ep::CPU;
use ort::logging::LogLevel;
use ort::session::Session;

use super::choice::{ModelFile, installed};
use super::{EngineError, EngineOptions, lock};
use crate::models::{ONNX_RUNTIME, catalogue};

/// The library's place. Finding it does not load it.
#[derive(Debug, Clone)]
struct Runtime(PathBuf);

impl Runtime {
    fn find(options: &EngineOptions) -> Result<Self, EngineError> {
        Ok(Self(installed(options, catalogue().known(ONNX_RUNTIME))?.file))
    }

    fn open(&self, model: &ModelFile, threads: usize) -> Result<Session, EngineError> {
        let environment = self.environment().map_err(|error| {
            EngineError::Unavailable(format!(
                "could not load ONNX Runtime: {error}; `voxcheck models verify` checks the store"
            ))
        })?;
        session(&environment, &model.path, threads).map_err(|error| model.unloadable(error))
    }

    /// The environment of ONNX Runtime. A process can have only one, ever.
    fn environment(&self) -> Result<Environment, Box<dyn std::error::Error>> {
        static ENVIRONMENT: Mutex<Option<Environment>> = Mutex::new(None);
        let mut slot = lock(&ENVIRONMENT);
        if let Some(environment) = &*slot {
            return Ok(environment.clone());
        }
        // ort looks for a relative path beside the executable.
        let library = std::path::absolute(&self.0)?;
        let environment = ort::init_from(library)?.with_telemetry(false).build()?;
        environment.set_log_level(LogLevel::Fatal);
        Ok(slot.insert(environment).clone())
    }
}

/// A model that loads when it is first run.
pub(super) struct LazyModel {
    file: ModelFile,
    runtime: Runtime,
    threads: usize,
    session: Mutex<Option<Session>>,
}

impl LazyModel {
    pub(super) fn new(
        file: ModelFile,
        options: &EngineOptions,
        threads: usize,
    ) -> Result<Self, EngineError> {
        Ok(Self { file, runtime: Runtime::find(options)?, threads, session: Mutex::new(None) })
    }

    pub(super) fn file(&self) -> &ModelFile {
        &self.file
    }

    pub(super) fn run<T>(
        &self,
        infer: impl FnOnce(&mut Session) -> ort::Result<T>,
    ) -> Result<T, EngineError> {
        let mut slot = lock(&self.session);
        let session = match &mut *slot {
            Some(session) => session,
            None => slot.insert(self.runtime.open(&self.file, self.threads)?),
        };
        infer(session)
            .map_err(|error| EngineError::Failed(format!("{} failed: {error}", self.file.name)))
    }
}

/// Opens `model`. A call may be under way, so between runs the session's threads sleep and its
/// working memory is returned.
fn session(environment: &Environment, model: &Path, threads: usize) -> ort::Result<Session> {
    Session::builder(environment)?
        .with_execution_providers([CPU::default().with_arena_allocator(false).build()])?
        .with_memory_pattern(false)?
        .with_intra_threads(threads)?
        .with_intra_op_spinning(false)?
        .commit_from_file(model)
}
