//! The tarball and the `.deb`, the units in them, and the processors that they run on.
//! `benches/air_gap/run.sh` puts the same units under a real systemd.

mod backends;
mod checks;
mod contents;
mod processors;
mod units;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Run, Sandbox, project_path};

const BINARY: &str = env!("CARGO_BIN_EXE_voxcheck");
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn build(flavour: &str, binary: impl AsRef<Path>, out: &Path) -> Command {
    let mut build = Command::new(project_path("packaging/build"));
    build.arg(flavour).arg("--binary").arg(binary.as_ref()).arg("--out").arg(out);
    build.env("DEBEMAIL", "Ada O'Neil & co/op <ada@example.org>").env_remove("DEBFULLNAME");
    build
}

/// A path among the packages of the binary under test. They are unpacked in `deb` and `tarball`.
fn packed(relative: &str) -> PathBuf {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages");
        let _ = fs::remove_dir_all(&folder);
        let sandbox = Sandbox::new();
        let plugin = backends::plugin(&sandbox, "ggml_time_us", voxcheck_backends::GGML_HEADERS);
        Run::of(build("vulkan", BINARY, &folder).arg("--plugin").arg(plugin)).expect_exit(0);
        let unpack = "dpkg-deb --raw-extract voxcheck_*.deb deb \
                      && dpkg-deb --extract voxcheck-vulkan_*.deb deb && mkdir tarball \
                      && tar -xf *.tar.gz -C tarball --strip-components 1";
        Run::of(Command::new("sh").args(["-c", unpack]).current_dir(&folder)).expect_exit(0);
        folder
    });
    FOLDER.join(relative)
}

#[track_caller]
fn read(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}
