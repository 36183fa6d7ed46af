//! systemd's own opinion of the units.

use std::process::Command;

use walkdir::WalkDir;

use super::{packed, read};
use crate::support::{Run, Sandbox};

const UNITS: [&str; 5] = [
    "voxcheck.service",
    "voxcheck.socket",
    "voxcheck-check@shop.service",
    "voxcheck-check@shop.timer",
    "voxcheck-alert@shop.service",
];

/// A package's units, aimed at its programs where they lie unpacked.
fn units_of(unpacked: &str, prefix: &str) -> Sandbox {
    let (sandbox, unpacked) = (Sandbox::new(), packed(unpacked));
    for file in WalkDir::new(unpacked.join("lib/systemd/system")).min_depth(1).max_depth(1) {
        let file = file.unwrap();
        if file.file_type().is_dir() {
            continue;
        }
        let unit = read(file.path());
        let unit = unit.replace(&format!("={prefix}/"), &format!("={}/", unpacked.display()));
        sandbox.write(file.file_name().to_str().unwrap(), unit);
    }
    add_example(&sandbox, "", "voxcheck-alert@.service");
    sandbox
}

fn add_example(units: &Sandbox, folder: &str, name: &str) {
    units.write(&format!("{folder}{name}"), read(packed("tarball/share/voxcheck").join(name)));
}

fn add_drop_ins(units: &Sandbox) {
    add_example(units, "voxcheck.service.d/", "gpu.conf");
    add_example(units, "voxcheck-check@.service.d/", "on-failure.conf");
}

fn analyze(units: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = Command::new("systemd-analyze");
    command.current_dir(units.dir()).env("MANPATH", packed("tarball/share/man"));
    Run::of(command.args(arguments))
}

#[test]
fn verify_has_nothing_to_say_with_or_without_the_drop_ins() {
    let verify = |units: &Sandbox| {
        let run = analyze(units, &[&["verify"][..], &UNITS].concat());
        assert!(run.expect_exit(0).stdout.is_empty() && run.stderr.is_empty(), "{run}");
    };
    for units in [units_of("deb/usr", "/usr"), units_of("tarball", "/usr/local")] {
        verify(&units);
        add_drop_ins(&units);
        verify(&units);
    }
}

#[test]
fn security_rates_the_daemon_and_a_check_at_most_2_5_even_with_a_gpu() {
    let units = units_of("deb/usr", "/usr");
    let rate = |unit| {
        let run = analyze(&units, &["security", "--offline=true", "--threshold=25", unit]);
        run.expect_exit(0).expect_output("Overall exposure level");
        run.stdout
    };
    rate("./voxcheck-check@.service");
    let without_gpu = rate("./voxcheck.service");
    add_drop_ins(&units);
    assert_ne!(rate("./voxcheck.service"), without_gpu, "the drop-in was not read");
}
