//! Checks a request before anything acts on it. A request need not come from our own client.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::api::{ApiError, EngineChoices, PlanRequest, UNNAMED};
use crate::engines::{EngineOptions, Engines};
use crate::outcome::EngineNames;
use crate::report::metrics::check_name;
use crate::scenario::{Input, Part, Plot, Scenario};
use crate::suite::CallOptions;

/// Keeps every deadline within the clock's range.
const LONGEST_WAIT: Duration = Duration::from_hours(24);
/// The limit on one turn's pauses together, which are held in memory as silence.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MOST_AT_ONCE: usize = 10_000;

/// A plan that can be run.
pub(super) struct Accepted {
    pub(super) check: String,
    pub(super) scenarios: Vec<Arc<Scenario>>,
    pub(super) options: CallOptions,
    pub(super) engines: Vec<EngineNames>,
    pub(super) concurrency: usize,
    pub(super) alone: bool,
    /// Where each file that the scenarios name really is.
    pub(super) copies: Arc<HashMap<PathBuf, PathBuf>>,
    _folder: Option<TempDir>,
}

/// Settings that a scenario may hold, here as in its file, to no effect.
const WITHOUT_EFFECT: [&str; 2] = [".judge.explainer", ".judge.explain_below"];

/// An unknown field is refused: it may be a check, from a newer client, that would go unmade.
pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, ApiError> {
    let mut json = serde_json::Deserializer::from_slice(body);
    let mut unknown = None;
    let parsed = serde_ignored::deserialize(&mut json, |path| {
        let path = path.to_string();
        if !WITHOUT_EFFECT.iter().any(|field| path.ends_with(field)) {
            unknown.get_or_insert(path);
        }
    });
    let unread = |why: String| {
        let version = env!("CARGO_PKG_VERSION");
        ApiError::bad(format!("the daemon (voxcheck {version}) cannot read the request: {why}"))
    };
    let parsed = parsed.and_then(|parsed| json.end().map(|()| parsed));
    match (parsed, unknown) {
        (Err(error), _) => Err(unread(error.to_string())),
        (_, Some(field)) => Err(unread(format!("it does not know the field {field:?}"))),
        (Ok(parsed), None) => Ok(parsed),
    }
}

/// Files that came with the request are written under `scratch`.
pub(super) fn accept(
    request: PlanRequest,
    engines: &Engines,
    scratch: &Path,
) -> Result<Accepted, ApiError> {
    let PlanRequest { check, scenarios, files, mut options, concurrency, alone, .. } = request;
    let check = check_name(check.as_deref().unwrap_or(UNNAMED)).map_err(ApiError::bad)?;
    if scenarios.is_empty() {
        return Err(ApiError::bad("nothing to run: the plan has no scenario"));
    }
    let CallOptions { connect_timeout, ready_timeout, default_timeout, settle, .. } = options;
    within_limits([connect_timeout, ready_timeout, default_timeout, settle].into_iter().flatten())?;
    for scenario in &scenarios {
        check_scenario(scenario, &files)?;
    }
    options.engines = granted(engines, request.engines);
    let engines = scenarios.iter().map(|scenario| {
        let session = options.attempt(scenario, "ws://localhost/", 1, 0).map_err(ApiError::bad)?;
        let lacking = |error| ApiError(StatusCode::UNPROCESSABLE_ENTITY, format!("{error}"));
        session.check_engines().map_err(lacking)
    });
    let engines = engines.collect::<Result<_, _>>()?;
    let (folder, copies) = unpack(files, scratch)?;
    Ok(Accepted {
        check,
        scenarios,
        options,
        engines,
        concurrency: concurrency.clamp(1, MOST_AT_ONCE),
        alone,
        copies: Arc::new(copies),
        _folder: folder,
    })
}

fn granted(engines: &Engines, choices: EngineChoices) -> Engines {
    let EngineChoices { profile, no_cache, strict, allow_small_judge, any_sound } = choices;
    let own = engines.options().clone();
    let profile = profile.unwrap_or(own.profile);
    let options = EngineOptions { profile, no_cache, strict, allow_small_judge, any_sound, ..own };
    engines.with_options(options)
}

fn check_scenario(scenario: &Scenario, files: &BTreeMap<PathBuf, String>) -> Result<(), ApiError> {
    let mut named = scenario.clone();
    if let Some(path) = named.files_mut().into_iter().find(|path| !files.contains_key(*path)) {
        return Err(ApiError::bad(format!("{path:?} is not in `files`; the daemon opens no path")));
    }
    scenario.line.iter().try_for_each(|line| line.validate()).map_err(ApiError::bad)?;
    within_limits(scenario.session.results.iter().map(|tool| tool.delay))?;
    let script = match &scenario.plot {
        Plot::Script(script) => script,
        Plot::Simulation(it) if !it.behavior.is_valid() => {
            return Err(ApiError::bad("a chance is from 0 to 1"));
        }
        Plot::Simulation(it) => return within_limits([it.max_duration, it.max_silence]),
        Plot::Recording(_) => return Err(ApiError::bad("the daemon scores no recording")),
    };
    for turn in &script.turns {
        let deadlines = turn.expect.iter().filter_map(|expected| expected.within);
        within_limits(deadlines.chain(turn.send_after.as_ref().map(|after| after.delay)))?;
        let Some(Input::Words(parts)) = &turn.input else { continue };
        let pauses = parts.iter().map(|part| match part {
            Part::Pause(length) => *length,
            Part::Text(_) => Duration::ZERO,
        });
        if pauses.fold(Duration::ZERO, Duration::saturating_add) > LONGEST_PAUSE {
            return Err(ApiError::bad(format!("a turn pauses for over {LONGEST_PAUSE:?}")));
        }
    }
    Ok(())
}

fn within_limits(waits: impl IntoIterator<Item = Duration>) -> Result<(), ApiError> {
    match waits.into_iter().find(|wait| *wait > LONGEST_WAIT) {
        Some(wait) => Err(ApiError::bad(format!("a wait of {wait:?} is longer than a day"))),
        None => Ok(()),
    }
}

/// Each copy is named by a number. Only a plain extension is kept, which gives an image its type.
fn unpack(
    files: BTreeMap<PathBuf, String>,
    scratch: &Path,
) -> Result<(Option<TempDir>, HashMap<PathBuf, PathBuf>), ApiError> {
    let mut copies = HashMap::new();
    if files.is_empty() {
        return Ok((None, copies));
    }
    let unsaved = |error| ApiError::internal(format!("the daemon cannot keep a file: {error}"));
    let folder = TempDir::new_in(scratch).map_err(unsaved)?;
    for (number, (name, base64)) in files.into_iter().enumerate() {
        let bytes = BASE64_STANDARD.decode(base64);
        let bytes = bytes.map_err(|_| ApiError::bad(format!("{name:?} is not in Base64")))?;
        let is_plain = |it: &&str| it.len() <= 8 && it.bytes().all(|c| c.is_ascii_alphanumeric());
        let extension = name.extension().and_then(|it| it.to_str()).filter(is_plain);
        let copy = folder.path().join(format!("{number}.{}", extension.unwrap_or("bin")));
        fs::write(&copy, bytes).map_err(unsaved)?;
        copies.insert(name, copy);
    }
    Ok((Some(folder), copies))
}
