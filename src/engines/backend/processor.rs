//! Which of ggml's variants for the processor computes.

#![expect(unsafe_code, reason = "no wrapper has ggml's registry, or all of its answers")]

use std::env;
use std::sync::LazyLock;

use llama_cpp_sys_2 as ggml;
use voxcheck_backends::VARIANTS;

const VARIABLE: &str = "VOXCHECK_CPU_VARIANT";
/// The variant that llama.cpp itself builds.
const PLAIN: &str = if cfg!(target_arch = "x86_64") { "avx2" } else { "plain" };

/// No processor has run this variant yet, so it serves only when it is named.
const UNPROVEN: &str = "amx";

/// An instruction set that the plain variant's speed depends on.
#[derive(Debug, serde::Serialize)]
pub(crate) struct CpuFeature {
    pub(crate) name: &'static str,
    pub(crate) in_build: bool,
    pub(crate) in_processor: bool,
}

/// This build's variants, best first, each with an instruction set that it needs and lacks here.
pub(crate) fn variants() -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
    let lacking = cpu_features().into_iter().find(|one| one.in_build && !one.in_processor);
    let lacking = lacking.map(|feature| feature.name);
    let further = VARIANTS.iter().map(move |&(name, _)| (name, lacking.or(lacked_by(name))));
    further.chain([(PLAIN, lacking)])
}

/// The variant that the environment names, or else the best that this processor can run.
pub(crate) fn variant() -> Result<&'static str, String> {
    static VARIANT: LazyLock<Result<&str, String>> = LazyLock::new(|| {
        let asked = env::var(VARIABLE).ok().filter(|name| !name.is_empty());
        choose(&Vec::from_iter(variants()), asked.as_deref())
    });
    VARIANT.clone()
}

fn choose(
    variants: &[(&'static str, Option<&str>)],
    asked: Option<&str>,
) -> Result<&'static str, String> {
    let found = match asked {
        Some(asked) => variants.iter().find(|(name, _)| name.eq_ignore_ascii_case(asked)),
        None => (variants.iter().find(|(name, lacking)| lacking.is_none() && *name != UNPROVEN))
            .or(variants.last()),
    };
    match found {
        Some((name, None)) => Ok(name),
        // ggml would die of an illegal instruction.
        Some((name, Some(lacking))) => {
            let needer =
                if asked.is_some() { format!("{VARIABLE}={name}") } else { "this build".into() };
            Err(format!("{needer} needs {lacking}, which this processor lacks"))
        }
        None => {
            let names = Vec::from_iter(variants.iter().map(|variant| variant.0)).join(", ");
            Err(format!("{VARIABLE} is {:?}; choose from {names}", asked.unwrap_or_default()))
        }
    }
}

/// Puts the chosen variant in the plain one's place, before any engine has looked for either.
pub(super) fn install_variant() {
    if let Some((_, entry)) = VARIANTS.iter().find(|(name, _)| variant() == Ok(name)) {
        // SAFETY: the processor has all that the variant needs, and no model is loaded yet.
        unsafe {
            ggml::ggml_backend_unload(ggml::ggml_backend_cpu_reg());
            ggml::ggml_backend_register(entry());
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn lacked_by(variant: &str) -> Option<&'static str> {
    use std::is_x86_feature_detected as has;

    // Rust cannot yet name AMX's tiles and 8-bit products, which are these two bits.
    const AMX: u32 = 0b11 << 24;
    let has_amx = || std::arch::x86_64::__cpuid_count(7, 0).edx & AMX == AMX;
    let has_avx512 = has!("avx512f") && has!("avx512cd") && has!("avx512vl") && has!("avx512dq");
    if !(has_avx512 && has!("avx512bw") && has!("avx512vnni")) {
        Some("AVX-512 with VNNI")
    } else if variant == "amx" && !(has!("avx512vbmi") && has!("avx512bf16") && has_amx()) {
        Some("AMX")
    } else {
        None
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn lacked_by(_: &str) -> Option<&'static str> {
    Some("x86-64")
}

/// The features that the plain variant uses, and those of a portable build that it leaves unused.
#[cfg(target_arch = "x86_64")]
pub(crate) fn cpu_features() -> Vec<CpuFeature> {
    use std::is_x86_feature_detected as has;

    // SAFETY: each of these functions takes nothing and returns a constant.
    let uses = |answer: unsafe extern "C" fn() -> i32| unsafe { answer() } != 0;
    let portable = [
        ("AVX", uses(ggml::ggml_cpu_has_avx), has!("avx")),
        ("AVX2", uses(ggml::ggml_cpu_has_avx2), has!("avx2")),
        ("BMI2", uses(ggml::ggml_cpu_has_bmi2), has!("bmi2")),
        ("FMA", uses(ggml::ggml_cpu_has_fma), has!("fma")),
        ("F16C", uses(ggml::ggml_cpu_has_f16c), has!("f16c")),
    ];
    // Signs of a build for one kind of processor.
    let further = [
        ("ADX", cfg!(target_feature = "adx"), has!("adx")),
        ("AVX_VNNI", uses(ggml::ggml_cpu_has_avx_vnni), has!("avxvnni")),
        ("AVX512", uses(ggml::ggml_cpu_has_avx512), has!("avx512f")),
    ];
    (portable.into_iter().filter(|&(_, in_build, in_processor)| in_build || in_processor))
        .chain(further.into_iter().filter(|&(_, in_build, _)| in_build))
        .map(|(name, in_build, in_processor)| CpuFeature { name, in_build, in_processor })
        .collect()
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn cpu_features() -> Vec<CpuFeature> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_variant_that_can_run_serves_unless_another_is_named() {
        let variants = [("amx", Some("AMX")), ("avx512", None), ("avx2", None)];
        assert_eq!(choose(&variants, None), Ok("avx512"));
        assert_eq!(choose(&variants, Some("AVX2")), Ok("avx2"));
        assert!(choose(&variants, Some("amx")).unwrap_err().contains("=amx needs AMX"));
        assert!(choose(&variants, Some("sse")).unwrap_err().contains("from amx, avx512, avx2"));
        let with_amx = [("amx", None), ("avx512", None)];
        assert_eq!([None, Some("amx")].map(|it| choose(&with_amx, it)), [Ok("avx512"), Ok("amx")]);
        let too_old = choose(&[("avx512", Some("AVX")), ("avx2", Some("AVX"))], None);
        assert!(too_old.unwrap_err().starts_with("this build needs AVX,"));
    }
}
