//! `voxcheck init`: a small project that runs as it is.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::{Exit, Refusal};
use crate::report::{WriteError, print_line};
use crate::scenario;
use crate::text::printable;

const FILES: [(&str, &str); 5] = [
    ("scenarios/first.yaml", include_str!("starter/first.yaml")),
    ("simulations/traveller.yaml", include_str!("starter/traveller.yaml")),
    ("suite.yaml", include_str!("starter/suite.yaml")),
    ("bot.sh", include_str!("starter/bot.sh")),
    (".github/workflows/voice.yml", include_str!("starter/voice.yml")),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder to write into; no file in it is replaced
    #[arg(value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Prints the files as one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Refusal> {
    // The schemas are copied in, so that an editor with no network has them.
    let schemas = [
        (".voxcheck/scenario.schema.json", format!("{:#}\n", scenario::scenario_schema())),
        (".voxcheck/manifest.schema.json", format!("{:#}\n", scenario::manifest_schema())),
    ];
    let files = FILES.into_iter().map(|(name, text)| (name, text.to_owned())).chain(schemas);
    let files = Vec::from_iter(files.map(|(name, text)| (args.dir.join(name), text)));
    if let Some((taken, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Refusal::usage(format!(
            "{taken:?} exists, so nothing was written; name another folder"
        )));
    }
    for (path, text) in &files {
        fs::create_dir_all(path.parent().unwrap_or(&args.dir))
            .and_then(|()| File::create_new(path)?.write_all(text.as_bytes()))
            .map_err(WriteError::at(path))?;
    }
    let names = Vec::from_iter(files.iter().map(|(path, _)| printable(&path.to_string_lossy())));
    print_line(&match args.json {
        true => serde_json::json!({"files": names}).to_string(),
        false => format!("{}\n\nIn that folder, try: voxcheck suite suite.yaml", names.join("\n")),
    })?;
    Ok(Exit::Passed)
}
