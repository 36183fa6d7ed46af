//! A judge's agreement with labelled cases.

use std::path::Path;

use serde_json::json;

use crate::conversation::Message;
use crate::engines::Backend;
use crate::judge::{Agreement, Answer, Judge, JudgedCase, LocalJudge};
use crate::text::printable;

/// What `calibrate --json` prints.
pub(crate) fn summary(
    judge: &LocalJudge,
    backend: Backend,
    judged: &[JudgedCase],
) -> serde_json::Value {
    let wrong =
        judged.iter().filter(|one| !one.is_right()).map(|JudgedCase { case, verdict, .. }| {
            json!({
                "line": case.line,
                "tag": case.tag,
                "criterion": case.question.criterion,
                "label": case.label,
                "verdict": verdict,
            })
        });
    let mut summary = json!(Agreement::of(judged));
    summary["schema"] = json!(1);
    summary["judge"] = json!(judge.name());
    summary["fingerprint"] = json!(judge.fingerprint());
    summary["backend"] = json!(backend.to_string());
    summary["thresholds"] = json!(judge.thresholds());
    summary["by_tag"] = json!(Agreement::by_tag(judged));
    summary["verdicts"] = judged
        .iter()
        .map(|JudgedCase { case, verdict, findings, took }| {
            let seconds = took.as_secs_f64();
            json!({"line": case.line, "verdict": verdict, "findings": findings, "seconds": seconds})
        })
        .collect();
    summary["wrong"] = wrong.collect();
    summary
}

/// Each wrong case of the file `path`, and the figures by tag.
pub(crate) fn tables(path: &Path, judge: &LocalJudge, judged: &[JudgedCase]) -> String {
    let mut lines = Vec::new();
    for JudgedCase { case, verdict, findings, .. } in judged.iter().filter(|one| !one.is_right()) {
        let doubt = if verdict.unsure { ", unsure" } else { "" };
        let (label, answer) = (word(case.label), word(verdict.answer));
        let place = format!("{}:{}", path.display(), case.line);
        lines.push(format!(
            "{place}: labelled {label}, judged {answer} ({:.2}{doubt})",
            verdict.confidence
        ));
        lines.push(format!("  criterion: {}", printable(&case.question.criterion)));
        lines.extend(findings.iter().map(|it| format!("  {}", printable(&it.to_string()))));
        let last = match case.question.conversation.last() {
            Some(Message::User { content } | Message::Assistant { content }) => content.clone(),
            Some(Message::ToolCall { name, arguments, .. }) => {
                format!("{name} {}", json!(arguments))
            }
            None => String::new(),
        };
        lines.push(format!("  ends with: {}\n", printable(&last)));
    }

    let by_tag =
        Agreement::by_tag(judged).into_iter().map(|(tag, figures)| (printable(tag), figures));
    let rows: Vec<_> = by_tag.chain([("all".into(), Agreement::of(judged))]).collect();
    let width = rows.iter().map(|(tag, _)| tag.chars().count()).max().unwrap_or_default();
    let percent =
        |rate: Option<f64>| rate.map_or("-".into(), |rate| format!("{:.1}%", rate * 100.0));
    lines.push(format!("Judged by {}", printable(&judge.name())));
    lines.push(format!(
        "{:width$}  cases   right  false passes  as sure  false fails  unsure  right if sure  s/case",
        "tag"
    ));
    for (tag, row) in rows {
        lines.push(format!(
            "{tag:width$}  {:5}  {:>6}  {:>12}  {:>7}  {:>11}  {:>6}  {:>13}  {:6.2}",
            row.cases,
            percent(row.accuracy),
            format!("{} {:>6}", row.false_passes, percent(row.false_pass_rate)),
            percent(row.sure_false_pass_rate),
            format!("{} {:>6}", row.false_fails, percent(row.false_fail_rate)),
            percent(row.unsure_rate),
            percent(row.sure_accuracy),
            row.seconds_per_case,
        ));
    }
    lines.join("\n")
}

fn word(answer: Answer) -> &'static str {
    match answer {
        Answer::Yes => "yes",
        Answer::No => "no",
        Answer::Continue => "continue",
        Answer::NotApplicable => "not applicable",
    }
}
