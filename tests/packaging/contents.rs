//! What a user finds once a package is installed.

use std::process::Command;

use super::{VERSION, packed, read};
use crate::support::{Run, Sandbox, real_time};

const PREFIXES: [&str; 2] = ["deb/usr", "tarball"];

#[test]
fn the_deb_names_its_builder_and_what_it_links_and_keeps_an_edited_config() {
    let deb = packed(&format!("voxcheck_{VERSION}_amd64.deb"));
    let depends = Run::of(Command::new("dpkg-deb").arg("--field").arg(deb).arg("Depends"));
    depends.expect_exit(0).expect_output("libc6 (>= ").expect_output("libstdc++6");
    let control = read(packed("deb/DEBIAN/control"));
    assert!(control.contains("\nMaintainer: Ada O'Neil & co/op <ada@example.org>\n"), "{control}");
    assert!(packed(&format!("deb{}", read(packed("deb/DEBIAN/conffiles")).trim())).is_file());
}

#[test]
fn the_debs_starter_runs_with_voxcheck_on_no_path() {
    let (_alone, sandbox) = (real_time(), Sandbox::new());
    let usual = sandbox.command();
    for words in ["init .", "check .", "suite suite.yaml -s capital"] {
        let mut installed = Command::new(packed("deb/usr/bin/voxcheck"));
        installed.current_dir(sandbox.dir()).env_clear();
        installed.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Run::of(installed.env("PATH", "/usr/bin:/bin").args(words.split(' '))).expect_exit(0);
    }
}

#[test]
fn every_command_has_a_man_page() {
    for prefix in PREFIXES {
        let help = Run::of(Command::new(packed(prefix).join("bin/voxcheck")).arg("--help")).stdout;
        let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let names = Vec::from_iter(names.take_while(|name| *name != "help"));
        assert!(names.contains(&"run"), "{help}");

        let man = |arguments: &[String]| {
            let pages = packed(prefix).join("share/man");
            Run::of(Command::new("man").env("MANPATH", pages).args(arguments))
        };
        let pages = names.iter().filter(|name| !name.is_empty()).map(|n| format!("voxcheck-{n}"));
        man(&Vec::from_iter(["-w".into()].into_iter().chain(pages))).expect_exit(0);
        man(&["voxcheck-run".into()]).expect_exit(0).expect_output("--bot-url <URL>");
    }
}

#[test]
fn bash_completes_a_flag_and_the_other_shells_have_their_files() {
    let script = r#"source "$0"; COMP_WORDS=(voxcheck run --bot-u); COMP_CWORD=2
                    _voxcheck voxcheck --bot-u run; echo "${COMPREPLY[@]}""#;
    let file = packed("deb/usr/share/bash-completion/completions/voxcheck");
    assert_eq!(Run::of(Command::new("bash").args(["-c", script]).arg(file)).stdout, "--bot-url\n");
    for file in ["fish/vendor_completions.d/voxcheck.fish", "zsh/vendor-completions/_voxcheck"] {
        assert!(read(packed("deb/usr/share").join(file)).contains("bot-url"), "{file}");
    }
}

#[test]
fn the_notices_cover_the_crates_and_the_native_code_inside_them() {
    for prefix in PREFIXES {
        let notices = read(packed(prefix).join("share/doc/voxcheck/copyright"));
        for holder in
            ["The ggml authors", "whisper-rs-sys 0.", "espeak-ng 0.", "Tokio Contributors"]
        {
            assert!(notices.contains(holder), "{holder}");
        }
        assert!(!notices.contains("\nproptest "), "a test's crate is not in the binary");
    }
}
