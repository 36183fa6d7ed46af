//! Reads a suite's manifest, and the scenario files that it names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::field::Field;
use super::format::MANIFEST;
use super::limits::MAX_SUITE_WEIGHT;
use super::loader::Loader;
use super::node::Node;
use super::place::{folder_of, identity};
use super::problem::{nearest, quoted};
use super::survey::is_yaml;
use crate::scenario::{Manifest, ManifestFolders, RunnerBody, Scenario, SuiteEntry, WireKind};

const DEFAULT_CONCURRENCY: usize = 4;

impl Loader {
    pub(super) fn manifest(
        &mut self,
        path: &Path,
        root: &Node,
        folders: &ManifestFolders,
        wire: WireKind,
    ) -> Manifest {
        let file = MANIFEST.read_root(root, &mut self.problems);
        let base = folder_of(path);
        let folder = |given: &Option<PathBuf>, key, default: &str| {
            given.clone().unwrap_or_else(|| base.join(file.text(key).as_deref().unwrap_or(default)))
        };
        let bots_dir = folder(&folders.bots_dir, "bots_dir", "");
        let scenarios_dir = folder(&folders.scenarios_dir, "scenarios_dir", "scenarios");
        let (mut entries, mut runs, mut weight) = (Vec::new(), HashSet::new(), 0);
        'entries: for map in file.items("suite") {
            let bot = map.text("bot").unwrap_or_default();
            let url = map.get("url").and_then(|url| self.bot_url(url));
            let implied = wire.implied_by(url.as_deref().unwrap_or_default());
            let wire = map.choice("wire").unwrap_or(implied);
            let mut entry = SuiteEntry {
                bot_path: identity(&bots_dir.join(&bot)),
                bot,
                name: map.text("name"),
                url: url.unwrap_or_else(|| wire.capabilities().local_url.into()),
                usual_spawn: wire.capabilities().spawn,
                runner_body: map.get("runner_body").and_then(|body| self.runner_body(body, base)),
                concurrency: map.count("concurrency"),
                files: Vec::new(),
            };
            for listed in map.items("scenarios") {
                let Some(path) = self.listed(listed, base, &scenarios_dir) else { continue };
                let contents = self.file(&path, None);
                weight += contents.weight + contents.scenarios.len() * entry.label().len();
                if weight > MAX_SUITE_WEIGHT {
                    let message =
                        format!("this suite's scenarios pass {} MiB", MAX_SUITE_WEIGHT >> 20);
                    self.problems.error(&listed.place, message, "split the manifest");
                    break 'entries;
                }
                let scenarios = &contents.scenarios;
                let label = entry.label();
                let is_new = |one: &&Scenario| runs.insert((label.to_owned(), one.name.clone()));
                if scenarios.iter().filter(is_new).count() < scenarios.len() {
                    let message = format!(
                        "{} already runs a scenario of the same name as this",
                        quoted(label)
                    );
                    self.problems.error(
                        &listed.place,
                        message,
                        "remove it, or give the entry a `name:` of its own",
                    );
                    continue;
                }
                entry.files.push((identity(&path), self.over(wire, scenarios)));
            }
            entries.push(entry);
        }
        if runs.is_empty() && !self.problems.has_errors() {
            self.problems.error(&file.place, "this suite has nothing to run", RUBRICS_ARE_JUDGED);
        }
        Manifest {
            entries,
            spawn: file.get("spawn").and_then(|spawn| self.spawn(spawn)),
            python: file.text("python"),
            concurrency: file.count("concurrency").unwrap_or(DEFAULT_CONCURRENCY),
            repeat: file.count("repeat"),
            base_port: file.number("base_port").map(|port| port as u16),
            runs_dir: file.text("runs_dir").map(|dir| identity(&base.join(dir))),
            record: file.flag("record").unwrap_or(false),
            // Alone among the paths, Pipecat takes this one from the working folder.
            cache_dir: file.text("cache_dir").map(|dir| identity(Path::new(&dir))),
            warnings: Vec::new(),
        }
    }

    fn listed(&mut self, item: &Field, base: &Path, folder: &Path) -> Option<PathBuf> {
        let name = item.as_text()?;
        let path = if is_yaml(Path::new(name)) {
            base.join(name)
        } else {
            folder.join(format!("{name}.yaml"))
        };
        if !path.is_file() {
            let help = sibling_like(&path).map_or_else(
                || {
                    "a name is found under `scenarios_dir`; a path with `.yaml`, from the manifest"
                        .into()
                },
                |sibling| format!("did you mean the file {} beside it?", quoted(&sibling)),
            );
            self.problems.error(
                &item.place,
                format!("there is no scenario file {}", path.display()),
                help,
            );
            return None;
        }
        Some(path)
    }

    fn bot_url(&mut self, field: &Field) -> Option<String> {
        let url = field.as_text()?;
        if !url.contains("{port}") {
            let help =
                "each run's bot has a port of its own: write it like ws://localhost:{port}/ws";
            self.problems.error(&field.place, "`url` has no {port}", help);
        }
        Some(url.to_owned())
    }

    fn runner_body(&mut self, body: &Field, base: &Path) -> Option<RunnerBody> {
        if body.as_text().is_none() && !body.is_invalid() && body.has("path") == body.has("data") {
            let message = "`runner_body` needs exactly one of `path` and `data`";
            self.problems.error(
                &body.key,
                message,
                "name a file with `path:`, or write it under `data:`",
            );
        }
        if let Some(data) = body.data("data") {
            return Some(RunnerBody::Data(data));
        }
        let field = body.get("path").unwrap_or(body);
        let path = base.join(field.as_text()?);
        if !path.is_file() {
            let message = format!("there is no runner body {}", path.display());
            self.problems.error(
                &field.place,
                message,
                "the path starts from the manifest's folder",
            );
        }
        Some(RunnerBody::Path(identity(&path)))
    }

    fn spawn(&mut self, field: &Field) -> Option<String> {
        let command = field.as_text()?;
        let known = ["{{", "}}", "{python}", "{bot}", "{port}"];
        let unknown = known.iter().fold(command.to_owned(), |rest, known| rest.replace(known, ""));
        if shlex::split(command).is_none() {
            self.problems.error(&field.place, "`spawn` has an unclosed quote", "close it");
        } else if unknown.contains('{') {
            let help = "use {python}, {bot} and {port}; write a brace itself twice";
            self.problems.error(&field.place, "`spawn` has an unknown placeholder", help);
        }
        Some(command.to_owned())
    }
}

pub(super) const RUBRICS_ARE_JUDGED: &str =
    "a rubric is not run: give it to `voxcheck judge` or `voxcheck score`";

/// The YAML file in `path`'s folder that `path` is most likely a slip for.
fn sibling_like(path: &Path) -> Option<String> {
    let siblings =
        folder_of(&identity(path)).read_dir().ok()?.flatten().map(|entry| entry.file_name());
    let names: Vec<_> = siblings.filter_map(|name| name.into_string().ok()).collect();
    let names: Vec<_> =
        names.iter().map(String::as_str).filter(|name| is_yaml(Path::new(name))).collect();
    nearest(path.file_name()?.to_str()?, &names).map(str::to_owned)
}
