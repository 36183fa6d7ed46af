//! A package runs on any x86-64 with AVX2, at full speed, and says so on an older one.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::json;

use super::{VERSION, build, packed};
use crate::support::{Run, Sandbox, project_path};

#[test]
fn a_binary_that_is_slow_or_tied_to_one_processor_is_not_packed() {
    let sandbox = Sandbox::new();
    let all = ["amx", "avx512", "avx2"];
    let portable = ["AVX", "AVX2", "BMI2", "FMA", "F16C"];
    let tied = [&portable[..], &["AVX512"]].concat();
    for (variants, features) in [(&all[..], &[][..]), (&all, &tied), (&all[2..], &portable)] {
        let variants = Vec::from_iter(variants.iter().map(|name| json!({"name": name})));
        let features = features.iter().map(|name| json!({"name": name, "in_build": true}));
        let findings = json!({"version": VERSION, "cpu_features": Vec::from_iter(features),
            "backends": variants});
        let binary = sandbox.write("voxcheck", format!("#!/bin/sh\necho '{findings}'"));
        fs::set_permissions(&binary, Permissions::from_mode(0o755)).unwrap();
        Run::of(&mut build("cpu", binary, &sandbox.path("out")))
            .expect_exit(2)
            .expect_output("no target-cpu");
    }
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

#[test]
fn a_variant_that_the_processor_cannot_run_is_passed_over_or_refused() {
    let on_haswell = |variant: &str, arguments: &[&str]| {
        let mut emulated = Command::new("qemu-x86_64");
        emulated.args(["-cpu", "Haswell"]).arg(packed("tarball/bin/voxcheck")).args(arguments);
        Run::of(emulated.args(["--profile", "tiny"]).env("VOXCHECK_CPU_VARIANT", variant))
    };
    let reply = project_path("tests/bots/clock/reply.wav");
    on_haswell("avx512", &["hear", reply.to_str().unwrap()])
        .expect_exit(3)
        .expect_output("avx512 needs AVX-512");
    let findings = on_haswell("", &["doctor", "--json", "--concurrency", "1"]).json();
    let backends = findings["backends"].as_array().unwrap().iter();
    let serving = backends.filter(|backend| backend["serves"] == true);
    assert_eq!(Vec::from_iter(serving.map(|backend| &backend["name"])), ["avx2"]);
}
