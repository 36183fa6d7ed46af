//! A benchmark for a person to read.

use anstyle::AnsiColor;

use super::BenchReport;
use super::histogram::histogram;
use crate::bench::{Change, Distribution, FEWEST_CALLS, Interval, Series, Statistic};
use crate::report::explain::{headline, shown};
use crate::report::terminal::{count, paint};
use crate::suite::Conclusion;

impl BenchReport<'_> {
    pub(super) fn text(&self, all: &[(Series, Distribution)]) -> String {
        let mut sections = vec![self.counts(), figures(all)];
        sections.extend(Series::REPLIES.map(|series| {
            let values = Vec::from_iter(series.sample(&self.measurements.calls).values());
            under(series.to_string(), histogram(&values))
        }));
        sections.extend([self.changes(), self.limits(), self.failures(), self.last_lines()]);
        sections.retain(|lines| !lines.is_empty());
        Vec::from_iter(sections.iter().map(|lines| lines.join("\n") + "\n")).join("\n")
    }

    fn counts(&self) -> Vec<String> {
        let (answered, turns) = self.measurements.answered_turns();
        let counts = format!(
            "{} against {}: {}, {} at a time; {answered} of {} answered",
            shown(self.scenario),
            shown(self.bot),
            count(self.measurements.calls.len(), "call"),
            self.settings["concurrency"],
            count(turns, "turn"),
        );
        let notes = self.measurements.stand_ins.iter().map(|note| format!("note: {}", shown(note)));
        notes.chain([counts]).collect()
    }

    fn changes(&self) -> Vec<String> {
        let Some(baseline) = &self.gates.baseline else { return Vec::new() };
        // A stage is shown where it has surely moved, to say where the time went.
        let is_shown = |change: &&Change| {
            let [least, most] = change.interval;
            match change.series.is_stage() {
                true => change.statistic == Statistic::P50 && (least > 1.0 || most < -1.0),
                false => change.before > 0.0 || change.now > 0.0,
            }
        };
        let rows = self.verdict.changes.iter().filter(is_shown).map(|change| {
            let [least, most] = change.interval.map(signed);
            let remark = remark(change.conclusion, "", "regressed");
            vec![
                figure_name(change.series, change.statistic),
                millis(change.before),
                millis(change.now),
                signed(change.rise),
                format!("[{least}, {most}]"),
                remark,
            ]
        });
        let mut lines = table(&["", "baseline", "now", "change", "99% interval", ""], rows);
        lines.extend(self.verdict.lost.iter().map(|series| {
            caution(&format!("{series} is not compared: under {FEWEST_CALLS} calls gave it"))
        }));
        lines.extend(self.unlike.iter().map(|it| caution(&format!("unlike: {}", shown(it)))));
        let (calls, tolerance) = (count(baseline.len(), "call"), self.gates.tolerance);
        under(format!("Against a baseline of {calls}, with a tolerance of {tolerance}"), lines)
    }

    fn limits(&self) -> Vec<String> {
        let rows = self.verdict.limits.iter().map(|&(limit, figure, conclusion)| {
            vec![
                figure_name(limit.series, limit.statistic),
                limit.most_ms.to_string(),
                figure.map_or("not measured".into(), millis),
                remark(conclusion, "ok", "failed"),
            ]
        });
        table(&["", "limit", "now", ""], rows)
    }

    fn failures(&self) -> Vec<String> {
        let lines = self.measurements.failures.values().flat_map(|(calls, first)| {
            let hint = first.hint.as_ref().map(|hint| format!("  hint: {}", shown(hint)));
            [format!("{}: {}", count(*calls, "call"), headline(first))].into_iter().chain(hint)
        });
        lines.collect()
    }

    fn last_lines(&self) -> Vec<String> {
        let (clock, untrusted) = (&self.measurements.clock, self.measurements.untrusted_calls);
        let clock = match (&clock.cause, clock.mic_late_max_ms) {
            (Some(cause), _) => Some(caution(&format!(
                "{} had an untrusted clock, such as: {}",
                count(untrusted, "call"),
                shown(cause)
            ))),
            (None, late) => late.map(|_| "The clock was trusted on every call".into()),
        };
        let word = match self.verdict.conclusion {
            Conclusion::Passed => paint(AnsiColor::Green, "PASS"),
            Conclusion::Failed => paint(AnsiColor::Red, "FAIL"),
            Conclusion::Interrupted => caution("INTERRUPTED"),
            Conclusion::Undecided | Conclusion::NothingRan => caution("UNDECIDED"),
        };
        clock.into_iter().chain([word]).collect()
    }
}

fn figures(all: &[(Series, Distribution)]) -> Vec<String> {
    let rows = all.iter().filter(|(_, it)| it.count > 0).map(|(series, distribution)| {
        let name = match series {
            Series::Turns(stage) | Series::ToolTurns(stage) if series.is_stage() => {
                format!("  {stage}")
            }
            _ => series.to_string(),
        };
        let figures = distribution.figures.iter().flat_map(|(_, figure, interval)| {
            [figure.map(millis).unwrap_or_default(), interval.map(range).unwrap_or_default()]
        });
        [name, distribution.count.to_string()].into_iter().chain(figures).collect()
    });
    let mut lines = table(&["", "count", "p50", "", "p95", "", "p99", "", "max", ""], rows);
    if lines.iter().any(|line| line.contains('[')) {
        lines.push("In brackets: 95% intervals, resampled by call".into());
    }
    lines
}

/// Names to the left and all else to the right; nothing if there are no rows.
pub(crate) fn table(head: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let mut rows = Vec::from_iter(rows);
    if rows.is_empty() {
        return Vec::new();
    }
    rows.insert(0, head.iter().map(|&title| title.into()).collect());
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..head.len() {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(rows.iter().map(|row| &row[column])) {
            *line += &match column {
                0 => format!("{cell:<width$}"),
                _ if width == 0 => String::new(),
                _ if head[column].is_empty() => format!(" {cell:<width$}"),
                _ => format!("  {cell:>width$}"),
            };
        }
    }
    lines.iter().map(|line| line.trim_end().into()).collect()
}

fn under(heading: String, mut lines: Vec<String>) -> Vec<String> {
    if !lines.is_empty() {
        lines.insert(0, heading);
    }
    lines
}

fn figure_name(series: Series, statistic: Statistic) -> String {
    format!("{series}.{}", statistic.name())
}

fn remark(conclusion: Conclusion, passed: &str, failed: &str) -> String {
    match conclusion {
        Conclusion::Passed => format!(" {passed}"),
        Conclusion::Failed => format!(" {}", paint(AnsiColor::Red, failed)),
        _ => format!(" {}", caution("undecided: voxcheck's own lateness could account for it")),
    }
}

fn caution(text: &str) -> String {
    paint(AnsiColor::Yellow, text)
}

fn millis(ms: f64) -> String {
    if ms.is_finite() { format!("{ms:.1}") } else { "never".into() }
}

fn signed(ms: f64) -> String {
    format!("{ms:+.1}")
}

/// Rounded outwards, so that it still holds its figure.
fn range([low, high]: Interval) -> String {
    let whole = |ms: f64| if ms.is_finite() { ms.to_string() } else { millis(ms) };
    format!("[{}, {}]", whole(low.floor()), whole(high.ceil()))
}
