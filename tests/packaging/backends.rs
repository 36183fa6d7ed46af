//! A GPU back end's package, and what voxcheck does where it is installed and cannot serve.

use std::path::PathBuf;
use std::process::Command;

use super::{BINARY, VERSION, build, packed};
use crate::support::{Run, Sandbox, project_path};

/// A plugin that finds no card. It takes `symbol` from the binary, as a real one takes ggml.
pub(super) fn plugin(sandbox: &Sandbox, symbol: &str, headers: &str) -> PathBuf {
    let entry = format!("void {symbol}(void); void *start(void) {{ {symbol}(); return 0; }}");
    let file = sandbox.write("plugins/vulkan.so", "");
    let mut compile = Command::new("cc");
    compile.args(["-shared", "-fPIC", "-DENTRY=start", &format!("-DHEADERS={headers:?}"), "-o"]);
    compile.args([&file, &sandbox.write("entry.c", entry), &project_path("backends/plugin.c")]);
    Run::of(compile.args(["-Wl,--no-as-needed", "-lc"])).expect_exit(0);
    file
}

#[test]
fn a_back_end_that_cannot_serve_leaves_the_processor_to_it_unless_a_gpu_is_asked_for() {
    let sandbox = Sandbox::new();
    let hear = |flags: &[&str]| {
        let mut command = sandbox.command();
        command.arg("hear").arg(project_path("tests/bots/clock/reply.wav")).args(flags);
        Run::of(command.env("VOXCHECK_BACKENDS", sandbox.path("plugins")))
    };
    for (symbol, headers, cause) in [
        ("ggml_time_us", voxcheck_backends::GGML_HEADERS, "vulkan cannot serve: it finds no"),
        ("ggml_time_us", "older", "is for another version of voxcheck"),
        ("ggml_newer", voxcheck_backends::GGML_HEADERS, "undefined symbol: ggml_newer"),
    ] {
        plugin(&sandbox, symbol, headers);
        hear(&[]).expect_exit(0).expect_output("Berlin").expect_output(cause);
        hear(&["--gpu-device", "0"]).expect_exit(3).expect_output(cause);
    }
}

#[test]
fn a_plugin_that_needs_what_the_binary_lacks_is_not_packed() {
    let sandbox = Sandbox::new();
    let mut build = build("vulkan", BINARY, &sandbox.path("out"));
    Run::of(build.arg("--plugin").arg(plugin(&sandbox, "ggml_newer", "")))
        .expect_exit(2)
        .expect_output("lacks: ggml_newer");
    assert!(!sandbox.path("out").exists());
}

mod slow {
    use super::*;

    #[test]
    #[ignore = "slow"]
    fn the_package_needs_this_version_and_holds_its_plugin_where_the_binary_looks() {
        let deb = packed(&format!("voxcheck-vulkan_{VERSION}_amd64.deb"));
        let depends = Run::of(Command::new("dpkg-deb").arg("--field").arg(deb).arg("Depends"));
        depends.expect_output(&format!("voxcheck (= {VERSION}), libc6"));
        for prefix in ["deb/usr", "tarball"] {
            assert!(
                packed(prefix).join("lib/systemd/system/voxcheck.service.d/vulkan.conf").is_file()
            );
            let mut hear = Command::new(packed(prefix).join("bin/voxcheck"));
            hear.args(["hear", "--profile", "tiny", "--gpu-device", "0"]);
            Run::of(hear.arg(project_path("tests/bots/clock/reply.wav")))
                .expect_exit(3)
                .expect_output("vulkan cannot serve: it finds no");
        }
    }
}
