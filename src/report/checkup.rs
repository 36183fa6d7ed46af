//! The findings of `doctor`.

use std::io;

use anstyle::AnsiColor;
use indicatif::DecimalBytes;

use super::explain::shown;
use super::terminal::{count, paint};
use super::{WriteError, print};
use crate::doctor::Checkup;

pub(crate) fn print_checkup(checkup: &Checkup, json: bool) -> Result<(), WriteError> {
    if json {
        return print(io::stdout().lock(), &format!("{}\n", serde_json::json!(checkup)));
    }
    let mut text = format!("voxcheck {}\n\n", checkup.version);
    for (title, lines) in [
        ("Models", models(checkup)),
        ("Processor", vec![processor(checkup)]),
        ("GPU", gpus(checkup)),
        ("Back ends", backends(checkup)),
        ("Engines", trials(checkup)),
        ("Timing", timing(checkup)),
    ] {
        for (place, line) in lines.iter().enumerate() {
            text += &format!("{:<11}{}\n", if place == 0 { title } else { "" }, shown(line));
        }
    }
    text.push('\n');
    for (label, color, findings) in [
        ("warning", AnsiColor::Yellow, &checkup.warnings),
        ("problem", AnsiColor::Red, &checkup.problems),
    ] {
        for finding in findings {
            text += &format!("{}: {}\n", paint(color, label), shown(finding));
        }
    }
    if checkup.problems.is_empty() {
        text += &(paint(AnsiColor::Green, "Ready") + "\n");
    }
    print(anstream::stdout().lock(), &text)
}

fn models(checkup: &Checkup) -> Vec<String> {
    let store = checkup.store.as_deref().unwrap_or("no store");
    let models = checkup.models.iter().map(|model| format!("{:<24}{}", model.name, model.state));
    [format!("the {} profile, in {store}", checkup.profile)].into_iter().chain(models).collect()
}

fn processor(checkup: &Checkup) -> String {
    let used = checkup.cpu_features.iter().filter(|one| one.in_build && one.in_processor);
    let parts = [count(checkup.cores, "core")].into_iter().chain(used.map(|one| one.name.into()));
    Vec::from_iter(parts).join(", ")
}

fn gpus(checkup: &Checkup) -> Vec<String> {
    if checkup.backends.iter().all(|backend| backend.kind != "gpu") {
        return vec!["no GPU back end is installed".into()];
    } else if checkup.gpus.is_empty() {
        return vec!["none was found".into()];
    }
    Vec::from_iter(checkup.gpus.iter().map(|gpu| {
        let Some(memory) = gpu.free_bytes.zip(gpu.total_bytes) else { return gpu.name.clone() };
        let [free, total] = [memory.0, memory.1].map(|n| DecimalBytes(n as u64));
        format!("{}: {free} free of {total}", gpu.name)
    }))
}

fn backends(checkup: &Checkup) -> Vec<String> {
    Vec::from_iter(checkup.backends.iter().map(|backend| {
        let state = match (&backend.problem, &checkup.backend) {
            (Some(problem), _) => problem.clone(),
            (None, Some(name)) if backend.serves => format!("serves, as {name}"),
            (None, _) => "ready".into(),
        };
        format!("{:<8}{state}", backend.name)
    }))
}

fn trials(checkup: &Checkup) -> Vec<String> {
    let mut lines = Vec::new();
    for trial in &checkup.engines {
        lines.push(format!("{}: {}", trial.name, if trial.passed { "ok" } else { "WRONG" }));
        lines.extend(trial.runs.iter().map(|run| {
            let time = run.ms.map(|ms| format!("{ms:.0} ms")).unwrap_or_default();
            let backend = run.backend.split(' ').next().unwrap_or_default();
            format!("  {backend:<9}{time:>9}  {}", run.result)
        }));
    }
    lines
}

fn timing(checkup: &Checkup) -> Vec<String> {
    let Some(timing) = &checkup.timing else { return vec!["not measured".into()] };
    let (p50, p99, clock) = (timing.error_p50_ms, timing.error_p99_ms, &timing.clock);
    let (turns, calls) = (count(timing.turns, "turn"), count(timing.calls, "call"));
    let mut lines = vec![
        format!("{turns} against a bot with a known delay, {calls} at once"),
        format!("measuring error: {p50:.1} ms median, {p99:.1} ms p99"),
    ];
    if let Some((p99, max)) = clock.mic_late_p99_ms.zip(clock.mic_late_max_ms) {
        lines.push(format!("microphone lateness: {p99:.1} ms p99, {max:.1} ms at most"));
    }
    lines.push(clock.cause.as_ref().map_or("trusted".into(), |why| format!("untrusted: {why}")));
    lines
}
