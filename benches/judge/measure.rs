//! Times `voxcheck calibrate` and llama.cpp on the same cases.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use etcetera::BaseStrategy;
use etcetera::base_strategy::Xdg;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use serde_json::{Value, json};

const CASES: &str = include_str!("../../tests/judge-cases/near-misses.jsonl");
/// What Granite's template puts between any question and its answer.
const TURN_END: &str = "<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>";

/// Where the store has the catalogue's `model`.
pub fn model_file(model: &str) -> PathBuf {
    let default = || Xdg::new().unwrap().data_dir().join("voxcheck/models");
    let store = env::var_os("VOXCHECK_MODELS").map_or_else(default, PathBuf::from);
    store.join(model).join(format!("{model}.gguf"))
}

/// The figures for every `step`th case.
pub fn run(model: &str, threads: usize, step: usize) -> Value {
    let folder = tempfile::tempdir().unwrap();
    // The seconds of each verdict, and those that the process spent on anything else.
    let calibrate = |cases: &[&str]| {
        fs::write(folder.path().join("cases.jsonl"), cases.join("\n")).unwrap();
        let start = Instant::now();
        let output = Command::new(env!("CARGO_BIN_EXE_voxcheck"))
            .args(["calibrate", "cases.jsonl", "--json", "--allow-small-judge"])
            .args(["--cache-dir", "cache", "--model", model, "--threads", &threads.to_string()])
            .current_dir(folder.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        let verdicts = summary["verdicts"].as_array().unwrap().iter();
        let seconds: Vec<f64> = verdicts.map(|one| one["seconds"].as_f64().unwrap()).collect();
        (start.elapsed().as_secs_f64() - seconds.iter().sum::<f64>(), seconds)
    };
    let cases: Vec<&str> = CASES.lines().step_by(step).collect();
    let (first_start, _) = calibrate(&[CASES.lines().last().unwrap()]);
    let (later_start, verdicts) = calibrate(&cases);

    let words: Vec<String> = cases.iter().map(|case| own_words(case)).collect();
    let turns: Vec<String> = words.iter().map(|words| format!("{words}{TURN_END}")).collect();
    let (load, [words, turns]) = prefill(&model_file(model), threads, [words, turns]);
    let mean = verdicts.iter().sum::<f64>() / verdicts.len() as f64;
    let [verdict, words, turn] = [verdicts, words, turns].map(median);
    json!({
        "cases": cases.len(),
        "threads": threads,
        "median_verdict_s": verdict,
        "mean_verdict_s": mean,
        "median_prefill_of_turn_s": turn,
        "median_prefill_of_words_s": words,
        "verdict_over_turn": verdict / turn,
        "verdict_over_words": verdict / words,
        "first_start_s": first_start,
        "later_start_s": later_start,
        "bare_load_s": load,
    })
}

/// The conversation and the criterion, and no instruction.
fn own_words(case: &str) -> String {
    let case: Value = serde_json::from_str(case).unwrap();
    let line = |message: &Value| match (message["role"].as_str(), message["content"].as_str()) {
        (Some("user"), Some(words)) => format!("User: {words}\n"),
        (_, Some(words)) => format!("Bot: {words}\n"),
        _ => format!("Bot calls {} {}\n", message["name"], message["arguments"]),
    };
    let lines: String = case["conversation"].as_array().unwrap().iter().map(line).collect();
    lines + case["criterion"].as_str().unwrap()
}

/// The seconds to load `file`, and to read each text in one batch into an empty context.
fn prefill(file: &Path, threads: usize, groups: [Vec<String>; 2]) -> (f64, [Vec<f64>; 2]) {
    let mut backend = LlamaBackend::init().unwrap();
    backend.void_logs();
    let start = Instant::now();
    let parameters = LlamaModelParams::default().with_use_mmap(false);
    let model = LlamaModel::load_from_file(&backend, file, &parameters).unwrap();
    let parameters = LlamaContextParams::default().with_n_threads_batch(threads as i32);
    let mut context = model.new_context(&backend, parameters).unwrap();
    let load = start.elapsed().as_secs_f64();

    let mut time = |text: &String| {
        let tokens = model.vocab().tokenize(text.as_bytes(), false, true);
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        batch.add_sequence(&tokens, 0, false).unwrap();
        context.clear_kv_cache();
        let start = Instant::now();
        context.decode(&mut batch).unwrap();
        start.elapsed().as_secs_f64()
    };
    (load, groups.map(|texts| texts.iter().map(&mut time).collect()))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
