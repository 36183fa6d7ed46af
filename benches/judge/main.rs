//! The time of a verdict, beside llama.cpp's bare prefill of the same words.
//!
//! `cargo bench --bench judge` needs the `cpu` profile and an idle machine.

mod measure;

use std::thread::available_parallelism;

fn main() {
    let threads = available_parallelism().map_or(1, usize::from).min(8);
    let figures = measure::run("granite-3.3-8b", threads, 6);
    println!("{figures:#}");
}
