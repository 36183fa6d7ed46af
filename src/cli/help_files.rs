//! `voxcheck help-files`: man pages and shell completions, made from the commands' own help.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::Command;
use clap_complete::Shell;

use super::{Exit, Refusal};

const MAN_PAGES: &str = "man/man1";
const COMPLETIONS: [(Shell, &str, &str); 3] = [
    (Shell::Bash, "bash-completion/completions", "voxcheck"),
    (Shell::Fish, "fish/vendor_completions.d", "voxcheck.fish"),
    (Shell::Zsh, "zsh/site-functions", "_voxcheck"),
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// A data folder, such as ~/.local/share
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(Args { folder }: Args, command: Command) -> Result<Exit, Refusal> {
    write_all(&folder, &command)
        .map_err(|error| Refusal::undecided(format!("cannot write in {folder:?}: {error}")))?;
    crate::report::print_line(&format!("wrote man pages and completions in {folder:?}"))?;
    Ok(Exit::Passed)
}

fn write_all(folder: &Path, command: &Command) -> io::Result<()> {
    let subfolder = |name| {
        let path = folder.join(name);
        fs::create_dir_all(&path).map(|()| path)
    };
    clap_mangen::generate_to(command.clone(), subfolder(MAN_PAGES)?)?;
    for (shell, place, name) in COMPLETIONS {
        // The generator panics if a write fails.
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command.clone(), "voxcheck", &mut script);
        fs::write(subfolder(place)?.join(name), script)?;
    }
    Ok(())
}
