//! Exports ggml from the binary, for the GPU plugins that it loads.

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rustc-link-arg=-Wl,--export-dynamic-symbol=ggml_*");
}
