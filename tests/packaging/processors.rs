//! A package runs on any x86-64 with AVX2, at full speed, and says so on an older one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::{BINARY, VERSION, pack, packed};
use crate::support::{Run, Sandbox, project_path};

#[test]
fn a_binary_that_is_slow_or_tied_to_one_processor_or_of_another_back_end_is_not_packed() {
    let sandbox = Sandbox::new();
    for features in [&[][..], &["AVX", "AVX2", "AVX512", "BMI2", "FMA", "F16C"]] {
        let features = features.iter().map(|name| json!({"name": name, "in_build": true}));
        let findings = json!({"version": VERSION, "cpu_features": Vec::from_iter(features)});
        let binary = sandbox.write("voxcheck", format!("#!/bin/sh\necho '{findings}'"));
        fs::set_permissions(&binary, Permissions::from_mode(0o755)).unwrap();
        pack("cpu", binary, &sandbox.path("out")).expect_exit(2).expect_output("no target-cpu");
    }
    let as_cuda = pack("cuda", BINARY, &sandbox.path("out"));
    as_cuda.expect_exit(2).expect_output("cpu AVX AVX2 BMI2 F16C FMA");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_processor_without_avx2_gets_a_message_and_no_illegal_instruction() {
    for (processor, lacking) in [("Nehalem", "AVX,"), ("IvyBridge", "AVX2,")] {
        let mut emulated = Command::new("qemu-x86_64");
        emulated.args(["-cpu", processor]).arg(packed("tarball/bin/voxcheck"));
        emulated
            .args(["hear", "--profile", "tiny"])
            .arg(project_path("tests/bots/clock/reply.wav"));
        Run::of(&mut emulated).expect_exit(3).expect_output(&format!("needs {lacking}"));
    }
}
