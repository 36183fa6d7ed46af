//! The recordings under some paths, each with the run that scores it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use walkdir::WalkDir;

use super::plan::MAX_RUNS;
use super::{RunId, Work};
use crate::audio::is_named_as_audio;
use crate::models::sha256_hex;
use crate::recorded::Source;
use crate::redact::Redaction;
use crate::scenario::Rubric;
use crate::session::Scorer;
use crate::store::call_folder::TIMELINE;
use crate::text::Locale;
use crate::timeline::Timeline;

/// What Asterisk puts after a call's name, for channels 1 and 2.
const SIDES: [&str; 2] = ["-in", "-out"];

/// Each call's name and files, in the order of their names, which every shard agrees on.
pub(crate) struct Recordings(Vec<(String, Vec<PathBuf>)>);

impl Recordings {
    /// With `is_pair`, `paths` are the two files of one call.
    pub(crate) fn find(paths: &[PathBuf], is_pair: bool) -> Result<Self, String> {
        match paths {
            [first, _] if is_pair => return Ok(Self(vec![(name_of(first, first), paths.into())])),
            _ if is_pair => return Err("--pair takes exactly two files".into()),
            _ => {}
        }
        let (mut files, mut seen) = (BTreeMap::new(), HashSet::new());
        for root in paths {
            for file in audio_under(root)? {
                if seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                    files.insert(file.clone(), name_of(&file, root));
                }
                if files.len() > MAX_RUNS {
                    return Err(format!(
                        "that is more than {MAX_RUNS} files; score a part at a time"
                    ));
                }
            }
        }
        let sides =
            HashMap::<_, _>::from_iter(files.keys().filter_map(|it| Some((side_of(it)?, it))));
        let mut calls = Vec::new();
        for (file, name) in &files {
            let partner =
                side_of(file).and_then(|(call, side)| Some((side, *sides.get(&(call, 1 - side))?)));
            match partner {
                Some((0, second)) => {
                    let name = name.replace(&format!("{}.", SIDES[0]), ".");
                    calls.push((name, vec![file.clone(), second.clone()]));
                }
                Some(_) => {}
                None => calls.push((name.clone(), vec![file.clone()])),
            }
        }
        calls.sort();
        if calls.is_empty() {
            Err("these folders hold no recording".into())
        } else {
            Ok(Self(calls))
        }
    }

    pub(crate) fn has_any_under(&self, dir: &Path) -> bool {
        let Ok(dir) = dir.canonicalize() else { return false };
        let mut files = self.0.iter().flat_map(|(_, files)| files);
        files.any(|file| file.canonicalize().is_ok_and(|file| file.starts_with(&dir)))
    }

    /// The call, if there is just one.
    pub(crate) fn only(&self) -> Option<Source> {
        let [(_, files)] = &self.0[..] else { return None };
        Some(Source { files: files.clone(), bot_channel: 1 })
    }

    /// `settings` are all that decides a result, beside the files. A name may hold a caller's
    /// number, so `redaction` covers it too.
    pub(crate) fn runs(
        self,
        rubric: &Rubric,
        scorer: Arc<Scorer>,
        bot_channel: usize,
        settings: &Value,
        redaction: &Redaction,
    ) -> Vec<(RunId, Work)> {
        let redactor = redaction.of_call(&Timeline::default(), Locale::default());
        let mut uses = BTreeMap::new();
        let run = |(place, (name, files)): (usize, (String, Vec<PathBuf>))| {
            let stamps = Vec::from_iter(
                files
                    .iter()
                    .map(|file| fs::metadata(file).ok().map(|it| (it.len(), it.modified().ok()))),
            );
            let fingerprint = sha256_hex(format!("{settings} {stamps:?}").as_bytes());
            let masked = redactor.text(&name);
            let name = if masked == name { name } else { format!("{masked} (call {place})") };
            let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let name = if count > 1 { format!("{name} ({count})") } else { name };
            let scenario = Arc::new(rubric.for_recording(name, fingerprint));
            let (id, source) =
                (RunId::only(&rubric.name, &scenario), Source { files, bot_channel });
            (id, Work::Score { scenario, source, scorer: scorer.clone() })
        };
        (1..).zip(self.0).map(run).collect()
    }
}

fn audio_under(root: &Path) -> Result<Vec<PathBuf>, String> {
    let is_shown = |it: &walkdir::DirEntry| {
        it.depth() == 0 || !it.file_name().to_string_lossy().starts_with('.')
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(root).follow_links(true).into_iter().filter_entry(is_shown) {
        match entry {
            Ok(it) if it.depth() == 0 && !it.file_type().is_dir() => found.push(it.into_path()),
            Ok(it) if it.file_type().is_file() && is_named_as_audio(it.path()) => {
                found.push(it.into_path())
            }
            Ok(_) => {}
            Err(error) => return Err(format!("cannot read the recordings: {error}")),
        }
    }
    // The results of an earlier scoring may lie among the recordings.
    let is_saved_call = |file: &PathBuf| file.with_file_name(TIMELINE).is_file();
    if !found.iter().all(is_saved_call) {
        found.retain(|file| !is_saved_call(file));
    }
    Ok(found)
}

/// The path of `file` below `root`, or as it was typed.
fn name_of(file: &Path, root: &Path) -> String {
    let below = file.strip_prefix(root).ok().filter(|it| !it.as_os_str().is_empty());
    below.unwrap_or(file).to_string_lossy().into_owned()
}

/// The call that `file` is named as one side of, and which side.
fn side_of(file: &Path) -> Option<(PathBuf, usize)> {
    let (stem, format) = (file.file_stem()?.to_str()?, file.extension()?.to_ascii_lowercase());
    let (call, ending) = stem.split_at(stem.rfind('-')?);
    let side = SIDES.iter().position(|side| side.eq_ignore_ascii_case(ending))?;
    Some((file.with_file_name(call).with_added_extension(format), side))
}
