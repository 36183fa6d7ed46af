//! Reads scenario files and manifests, and reports everything that is wrong with them at once.
//!
//! A file goes through three steps. `yaml` builds a tree with spans. `shape` checks the tree
//! against the tables of `format`. Then `file` or `manifest` builds plain data from what fitted,
//! and checks what depends on more than one key.

mod expectation;
mod field;
mod file;
mod format;
mod limits;
mod line;
mod loader;
mod manifest;
mod matrix;
mod node;
mod place;
mod problem;
mod reader;
mod schema;
mod session;
mod settings;
mod shape;
mod sheet;
mod simulation;
mod survey;
#[cfg(test)]
mod tests;
mod turn;
mod yaml;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{JudgeSettings, Manifest, ManifestFolders, Plot, Rubric, Scenario, WireKind};
use loader::Loader;
use manifest::RUBRICS_ARE_JUDGED;
pub use place::identity;
use problem::quoted;
use survey::survey;
use yaml::Document;

pub use problem::LoadError;
pub use problem::Problem;
pub use schema::{manifest_schema, scenario_schema};

const LOOK_ELSEWHERE: &str = "name a scenario file, or a folder with some in `.yaml` or `.yml`";

impl Scenario {
    /// Reads the scripted scenarios and simulations of a file, in order. There is at least one.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, LoadError> {
        let (path, mut loader) = (path.as_ref(), Loader::default());
        let scenarios = loader.file(path, None).scenarios.clone();
        loader.require(!scenarios.is_empty(), path, "nothing to run", RUBRICS_ARE_JUDGED);
        loader.finish().map(|_| scenarios)
    }
}

impl Rubric {
    /// Reads the rubrics of a file, and then that of each of its simulations. There is
    /// at least one.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, LoadError> {
        let (path, mut loader) = (path.as_ref(), Loader::default());
        let contents = loader.file(path, None);
        let of_simulations = contents.scenarios.iter().filter_map(Self::of);
        let rubrics: Vec<_> = contents.rubrics.iter().cloned().chain(of_simulations).collect();
        loader.require(
            !rubrics.is_empty(),
            path,
            "nothing to judge by",
            "add an entry with `success:`",
        );
        loader.finish().map(|_| rubrics)
    }

    fn of(scenario: &Scenario) -> Option<Self> {
        let Plot::Simulation(simulation) = &scenario.plot else { return None };
        Some(Self {
            name: scenario.name.clone(),
            success: simulation.success.clone(),
            metrics: simulation.metrics.clone(),
            budgets: scenario.budgets.clone(),
            is_borrowed: true,
            judge: scenario.judge.clone(),
            location: scenario.location.clone(),
        })
    }
}

impl Manifest {
    /// Reads a manifest and its scenario files. Its bots need not exist. `wire` is for the
    /// entries that name none.
    pub fn load_with(
        path: &Path,
        folders: &ManifestFolders,
        wire: WireKind,
    ) -> Result<Self, LoadError> {
        let mut loader = Loader::default();
        let root = loader.open(Document::read(path));
        let manifest = root.map(|root| loader.manifest(path, &root, folders, wire));
        let warnings = loader.finish()?;
        Ok(Self { warnings, ..manifest.expect("a file with no root has an error") })
    }
}

/// The scenarios under some paths.
#[derive(Debug)]
pub struct Loaded {
    /// Each file that holds something to run. There is at least one.
    pub files: Vec<(PathBuf, Vec<Scenario>)>,
    /// Ready to print after `warning: `.
    pub warnings: Vec<String>,
}

/// Reads files, and folders with all that is under them, for a run over `wire`.
pub fn load_paths(paths: &[PathBuf], wire: WireKind) -> Result<Loaded, LoadError> {
    load_with(Loader::default(), paths, wire)
}

/// As [`load_paths`], for calls that are only timed, whose scripts need no check.
pub fn load_paths_unchecked(paths: &[PathBuf], wire: WireKind) -> Result<Loaded, LoadError> {
    load_with(Loader { allows_no_check: true, ..Loader::default() }, paths, wire)
}

fn load_with(mut loader: Loader, paths: &[PathBuf], wire: WireKind) -> Result<Loaded, LoadError> {
    let (mut files, mut names) = (Vec::new(), HashMap::new());
    for found in survey(paths, &mut loader.problems) {
        if found.is_manifest && !found.is_named {
            continue;
        }
        let contents = loader.file(&found.path, Some(found.document));
        let scenarios = loader.over(wire, &contents.scenarios);
        for Scenario { name, .. } in &scenarios {
            let first = names.entry(name.clone()).or_insert_with(|| found.path.clone());
            if *first != found.path {
                let message = format!("{} is also a scenario of {}", quoted(name), first.display());
                loader.problems.file_warning(
                    &found.path,
                    message,
                    "rename one, to tell their results apart",
                );
            }
        }
        if !scenarios.is_empty() {
            files.push((found.path, scenarios));
        } else if found.is_named && !loader.problems.has_errors() {
            loader.problems.file_warning(
                &found.path,
                "passed over a file of rubrics",
                RUBRICS_ARE_JUDGED,
            );
        }
    }
    for path in paths.iter().filter(|path| path.is_dir()) {
        let folder = path.canonicalize().unwrap_or_else(|_| path.clone());
        let holds = |(file, _): &(PathBuf, _)| {
            file.starts_with(path) || identity(file).starts_with(&folder)
        };
        loader.require(
            files.iter().any(holds),
            path,
            "nothing to run in this folder",
            LOOK_ELSEWHERE,
        );
    }
    let first = paths.first().map_or(Path::new("."), PathBuf::as_path);
    loader.require(!files.is_empty(), first, "nothing to run", RUBRICS_ARE_JUDGED);
    loader.finish().map(|warnings| Loaded { files, warnings })
}

/// What `check` found.
#[derive(Debug)]
pub struct Checked {
    pub scenario_files: usize,
    pub scenarios: usize,
    pub rubrics: usize,
    pub manifests: usize,
    /// What each scenario and rubric asks of its judge, by name.
    pub criteria: Vec<JudgedBy>,
    pub error: Option<LoadError>,
    pub warnings: Vec<Problem>,
}

/// The criteria of one scenario or rubric.
#[derive(Debug)]
pub struct JudgedBy {
    pub name: String,
    pub judge: JudgeSettings,
    pub criteria: Vec<String>,
}

/// Reads every scenario file and manifest under `paths`, and all that they name. With no `wire`,
/// a scenario must suit the first that has all its events.
pub fn check_paths(paths: &[PathBuf], wire: Option<WireKind>) -> Checked {
    let mut loader = Loader::default();
    let mut manifests = 0;
    for found in survey(paths, &mut loader.problems) {
        if !found.is_manifest {
            let contents = loader.file(&found.path, Some(found.document));
            for scenario in contents.scenarios.chunks(1) {
                loader.over(wire.unwrap_or_else(|| scenario[0].likeliest_wire()), scenario);
            }
        } else if let Some(root) = loader.open(found.document) {
            let wire = wire.unwrap_or_default();
            let manifest = loader.manifest(&found.path, &root, &ManifestFolders::default(), wire);
            loader.warn_of_absent_bots(&found.path, &manifest);
            manifests += 1;
        }
    }
    let first = paths.first().map_or(Path::new("."), PathBuf::as_path);
    loader.require(!loader.files.is_empty(), first, "nothing to check", LOOK_ELSEWHERE);
    let (error, warnings) = loader.problems.finish();
    let mut criteria = Vec::new();
    for contents in loader.files.values() {
        let scenarios = contents.scenarios.iter().map(|it| (&it.name, &it.judge, it.criteria()));
        let rubrics = contents.rubrics.iter().map(|it| (&it.name, &it.judge, it.criteria()));
        criteria.extend(scenarios.chain(rubrics).map(|(name, judge, criteria)| JudgedBy {
            name: name.clone(),
            judge: judge.clone(),
            criteria: criteria.into_iter().map(Into::into).collect(),
        }));
    }
    criteria.sort_by(|a, b| (&a.name, &a.criteria).cmp(&(&b.name, &b.criteria)));
    Checked {
        criteria,
        scenario_files: loader.files.len(),
        scenarios: loader.files.values().map(|contents| contents.scenarios.len()).sum(),
        rubrics: loader.files.values().map(|contents| contents.rubrics.len()).sum(),
        manifests,
        error,
        warnings,
    }
}
