//! Compiles whisper.cpp against llama.cpp's ggml, so that the process holds one ggml.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;

const WHISPER_VERSION: &str = "1.8.3";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo:rerun-if-changed=source/Cargo.lock");
    let source = whisper_source()?;
    let ggml_headers = ggml_headers()?;

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(3)
        .warnings(false)
        .define("NDEBUG", None)
        // All that this does is pad the decoder's cache on a GPU, as CUDA's fast attention needs.
        .define("GGML_USE_CUDA", None)
        .define("WHISPER_VERSION", format!("{WHISPER_VERSION:?}").as_str())
        .includes([&ggml_headers, &source.join("include")])
        .file(source.join("src/whisper.cpp"))
        .try_compile("whisper")?;

    bindgen::Builder::default()
        .header(source.join("include/whisper.h").to_string_lossy())
        .clang_arg(format!("-I{}", ggml_headers.display()))
        .allowlist_item("(whisper|WHISPER|ggml)_.*")
        .generate()?
        .write_to_file(Path::new(&env::var("OUT_DIR")?).join("bindings.rs"))?;

    // whisper-rs's own build script reads this.
    println!("cargo:WHISPER_CPP_VERSION={WHISPER_VERSION}");
    Ok(())
}

/// whisper.cpp inside the published `whisper-rs-sys`, wherever Cargo keeps that crate.
fn whisper_source() -> Result<PathBuf> {
    let output = Command::new(env::var("CARGO")?)
        .args(["metadata", "--locked", "--format-version=1"])
        .arg("--manifest-path=source/Cargo.toml")
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let manifest = metadata["packages"]
        .as_array()
        .and_then(|all| all.iter().find(|one| one["name"] == "whisper-rs-sys"))
        .and_then(|package| package["manifest_path"].as_str())
        .ok_or("source/Cargo.lock does not list whisper-rs-sys")?;
    Ok(Path::new(manifest).with_file_name("whisper.cpp"))
}

/// llama-cpp-sys-2 publishes only `PREFIX/lib/cmake`; the headers are in `PREFIX/include`.
fn ggml_headers() -> Result<PathBuf> {
    let cmake_dir = PathBuf::from(env::var("DEP_LLAMA_GGML_CMAKE_DIR")?);
    let prefix = cmake_dir.ancestors().nth(2).ok_or("ggml has no prefix")?;
    Ok(prefix.join("include"))
}
