//! The compute back ends that this machine has, and which one serves.

use serde::Serialize;

use crate::engines::Backend;
use crate::engines::backend::{Survey, processor};

#[derive(Serialize)]
pub(crate) struct BackendState {
    pub(crate) name: &'static str,
    /// `cpu` or `gpu`.
    pub(crate) kind: &'static str,
    /// Its plugin, unless it is built in.
    pub(crate) file: Option<String>,
    pub(crate) serves: bool,
    /// Why it cannot be used here.
    pub(crate) problem: Option<String>,
}

pub(super) fn backends(survey: &Survey, serving: Option<Backend>) -> Vec<BackendState> {
    let gpus = survey.backends.iter().map(|backend| BackendState {
        name: backend.name,
        kind: "gpu",
        file: backend.file.as_ref().map(|file| file.to_string_lossy().into()),
        serves: backend.problem.is_none() && matches!(serving, Some(Backend::Gpu { .. })),
        problem: backend.problem.clone(),
    });
    let variants = processor::variants().map(|(name, lacking)| BackendState {
        name,
        kind: "cpu",
        file: None,
        serves: serving == Some(Backend::Cpu) && processor::variant() == Ok(name),
        problem: lacking.map(|lacking| format!("this processor lacks {lacking}")),
    });
    gpus.chain(variants).collect()
}
