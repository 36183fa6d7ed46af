//! Compiles ggml's further back ends by CMakeLists.txt, from the source that llama.cpp brings.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=CMakeLists.txt");
    println!("cargo:rerun-if-changed=amx.h");
    println!("cargo:rustc-check-cfg=cfg(avx512, amx)");
    let source = ggml_source()?;
    let headers =
        [sha256(&source, "include/ggml.h")?, sha256(&source, "src/ggml-backend-impl.h")?].concat();
    println!("cargo:rustc-env=GGML_HEADERS={headers}");

    if env::var("CARGO_CFG_TARGET_ARCH")? == "x86_64" {
        for variant in ["avx512", "amx"] {
            // A compiler that is too old for a variant still makes a working binary.
            match build(variant, &source) {
                Ok(_) => println!("cargo:rustc-cfg={variant}"),
                Err(error) => println!("cargo:warning=the {variant} variant is left out: {error}"),
            }
        }
    }
    for gpu in ["cuda", "vulkan"] {
        if env::var_os(format!("CARGO_FEATURE_{}", gpu.to_uppercase())).is_some() {
            println!("cargo:rerun-if-env-changed=CUDAARCHS");
            let libraries = fs::read_to_string(build(gpu, &source)?.join("libraries.txt"))?;
            libraries.lines().map(Path::new).for_each(link);
        }
    }
    Ok(())
}

/// llama-cpp-sys-2 publishes only `OUT/lib/cmake`. Its build, in `OUT/build`, knows the source.
fn ggml_source() -> Result<PathBuf> {
    let cmake_dir = PathBuf::from(env::var("DEP_LLAMA_GGML_CMAKE_DIR")?);
    let out = cmake_dir.ancestors().nth(2).ok_or("ggml has no prefix")?;
    let cache = fs::read_to_string(out.join("build/CMakeCache.txt"))?;
    let source = cache.lines().find_map(|line| line.strip_prefix("ggml_SOURCE_DIR:STATIC="));
    Ok(source.ok_or("llama.cpp's build does not name ggml's source")?.into())
}

fn sha256(source: &Path, file: &str) -> Result<String> {
    let output = Command::new("cmake").args(["-E", "sha256sum"]).arg(source.join(file)).output()?;
    Ok(String::from_utf8(output.stdout)?.get(..64).ok_or("ggml lacks a header")?.into())
}

/// Builds and links `backend`, and gives its build folder.
fn build(backend: &str, source: &Path) -> Result<PathBuf> {
    let folder = Path::new(&env::var("OUT_DIR")?).join(backend);
    let settings = [format!("-DBACKEND={backend}"), format!("-DGGML_SOURCE={}", source.display())];
    // CMake itself reads the variable only the first time.
    let cards = env::var("CUDAARCHS").map(|cards| format!("-DCMAKE_CUDA_ARCHITECTURES={cards}"));
    run(Command::new("cmake").args(["-S", ".", "-B"]).arg(&folder).args(settings).args(cards))?;
    let goal = ["--target", "archive", "--parallel", &env::var("NUM_JOBS")?];
    run(Command::new("cmake").arg("--build").arg(&folder).args(goal))?;
    link(&folder.join(format!("libvoxcheck_{backend}.a")));
    Ok(folder)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} gave {status}").into()) }
}

fn link(library: &Path) {
    let (Some(folder), Some(name)) = (library.parent(), library.file_name()) else { return };
    let is_static = library.extension().is_some_and(|extension| extension == "a");
    let kind = if is_static { "static:-bundle," } else { "dylib:" };
    println!("cargo:rustc-link-search=native={}", folder.display());
    println!("cargo:rustc-link-lib={kind}+verbatim={}", name.display());
}
