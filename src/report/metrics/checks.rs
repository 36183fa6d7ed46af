//! Each check's figures in Prometheus's text format, which is also how they are kept.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::outcome::{Outcome, Status};
use crate::scenario::Measure;
use crate::suite::Conclusion;
use crate::text::printable;

const MEASURES: [Measure; 3] = [Measure::VoiceToVoice, Measure::Answer, Measure::BargeInStop];
const BUCKET_SECONDS: [f64; 13] =
    [0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0, 5.0, 10.0];
/// How many of one check's scenarios get a series. Those that did not pass come first.
const MOST_SCENARIOS: usize = 200;
const MOST_LABEL_BYTES: usize = 200;

/// A metric's name, type and help.
#[derive(Clone, Copy)]
pub(crate) struct Family(pub(crate) &'static str, pub(crate) &'static str, pub(crate) &'static str);

const UP: Family = Family("voxcheck_check_up", "gauge", "1 if the check last passed, else 0.");
const LAST_RUN: Family =
    Family("voxcheck_check_last_run_timestamp_seconds", "gauge", "When the check last ended.");
const LAST_SUCCESS: Family = Family(
    "voxcheck_check_last_success_timestamp_seconds",
    "gauge",
    "When the check last passed; 0 if it never has.",
);
const DURATION: Family =
    Family("voxcheck_check_duration_seconds", "gauge", "How long the check last took.");
const RESULTS: Family =
    Family("voxcheck_check_results_total", "counter", "Times that the check ended, by how.");
const RUNS: Family = Family("voxcheck_runs_total", "counter", "The check's calls, by status.");
const SCENARIO_UP: Family =
    Family("voxcheck_scenario_up", "gauge", "1 if each of the scenario's last calls passed.");
const LATENCY: Family =
    Family("voxcheck_latency_seconds", "histogram", "The bot's latency in each turn, by measure.");
const FAMILIES: [Family; 8] =
    [UP, LAST_RUN, LAST_SUCCESS, DURATION, RESULTS, RUNS, SCENARIO_UP, LATENCY];

impl Family {
    pub(crate) fn heading(self) -> String {
        let Self(name, kind, help) = self;
        format!("# HELP {name} {help}\n# TYPE {name} {kind}\n")
    }

    fn holds(self, series: &str) -> bool {
        let Some(rest) = series.strip_prefix(self.0) else { return false };
        ["{", "_bucket{", "_sum{", "_count{"].iter().any(|start| rest.starts_with(start))
    }
}

/// What the metrics take from one run.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RunDigest {
    pub(crate) scenario: String,
    pub(crate) status: Status,
    latencies_ms: Vec<(Measure, f64)>,
}

impl RunDigest {
    pub(crate) fn new(outcome: &Outcome) -> Self {
        let taken = outcome.timings.iter().flat_map(|timing| {
            MEASURES.into_iter().filter_map(|measure| Some((measure, timing.get(measure)?)))
        });
        Self {
            scenario: outcome.scenario.clone(),
            status: outcome.status(),
            latencies_ms: taken.collect(),
        }
    }

    pub(crate) fn values_ms(&self, measure: Measure) -> impl Iterator<Item = f64> {
        self.latencies_ms.iter().filter(move |(of, _)| *of == measure).map(|(_, ms)| *ms)
    }
}

/// One time that a check ran, or tried to.
pub(crate) struct CheckResult<'a> {
    pub(crate) check: &'a str,
    pub(crate) conclusion: Conclusion,
    pub(crate) ended_at: Timestamp,
    pub(crate) duration: Duration,
    pub(crate) runs: &'a [RunDigest],
}

/// A check's latest result, as its metrics give it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Standing {
    pub(crate) is_up: bool,
    pub(crate) last_run: Timestamp,
    pub(crate) last_success: Option<Timestamp>,
}

/// Series, each with its labels written out, and their values.
#[derive(Default)]
pub(crate) struct Metrics(Vec<(String, f64)>);

impl FromIterator<Self> for Metrics {
    /// Joins the series of different checks.
    fn from_iter<T: IntoIterator<Item = Self>>(checks: T) -> Self {
        Self(checks.into_iter().flat_map(|check| check.0).collect())
    }
}

impl Metrics {
    /// Takes in what [`Self::render`] wrote. An error is the number of a line that it did not.
    pub(crate) fn read(&mut self, text: &str) -> Result<(), usize> {
        for (line, number) in text.lines().zip(1_usize..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let (series, value) = line.rsplit_once(' ').ok_or(number)?;
            FAMILIES.iter().find(|family| family.holds(series)).ok_or(number)?;
            self.0.push((series.to_owned(), value.parse().map_err(|_| number)?));
        }
        Ok(())
    }

    pub(crate) fn render(&self) -> String {
        let of_family = |family: Family| {
            let series = self.0.iter().filter(|(series, _)| family.holds(series));
            let lines: String = series.map(|(name, value)| format!("{name} {value}\n")).collect();
            if lines.is_empty() { lines } else { family.heading() + &lines }
        };
        FAMILIES.map(of_family).concat()
    }

    pub(crate) fn standing(&self, check: &str) -> Standing {
        let value = |family: Family| {
            let series = format!("{}{{{}}}", family.0, label("check", check));
            self.0.iter().find(|(known, _)| *known == series).map_or(0.0, |(_, value)| *value)
        };
        let time = |family| {
            let ms = (value(family) * 1000.0).round() as i64;
            Timestamp::from_millisecond(ms).ok().filter(|_| ms > 0)
        };
        Standing {
            is_up: value(UP) == 1.0,
            last_run: time(LAST_RUN).unwrap_or_default(),
            last_success: time(LAST_SUCCESS),
        }
    }

    pub(crate) fn add(&mut self, result: &CheckResult) {
        let CheckResult { conclusion, runs, .. } = *result;
        let check = label("check", result.check);
        let passed = conclusion == Conclusion::Passed;
        let now = result.ended_at.as_millisecond() as f64 / 1000.0;
        *self.value(UP.0, &check) = passed.into();
        *self.value(LAST_RUN.0, &check) = now;
        let last_success = self.value(LAST_SUCCESS.0, &check);
        if passed {
            *last_success = now;
        }
        *self.value(DURATION.0, &check) = result.duration.as_millis() as f64 / 1000.0;

        // Each counter is there from the start, so that its first rise is seen as one.
        for (name, is_it) in [
            ("passed", passed),
            ("failed", conclusion == Conclusion::Failed),
            ("undecided", !passed && conclusion != Conclusion::Failed),
        ] {
            let labels = format!("{check},{}", label("result", name));
            *self.value(RESULTS.0, &labels) += f64::from(is_it);
        }
        for &status in Status::ALL {
            let labels = format!("{check},{}", label("status", status.name()));
            let count = runs.iter().filter(|run| run.status == status).count();
            *self.value(RUNS.0, &labels) += count as f64;
        }
        self.set_scenarios(&check, runs);
        for measure in MEASURES {
            let values = runs.iter().flat_map(|run| run.values_ms(measure)).map(|ms| ms / 1000.0);
            let name = label("measure", measure.name().trim_end_matches("_ms"));
            self.observe(&format!("{check},{name}"), &Vec::from_iter(values));
        }
    }

    fn set_scenarios(&mut self, check: &str, runs: &[RunDigest]) {
        let earlier = format!("{}{{{check},", SCENARIO_UP.0);
        self.0.retain(|(series, _)| !series.starts_with(&earlier));
        let mut passing = BTreeMap::new();
        for run in runs.iter().filter(|run| run.status != Status::Skipped) {
            *passing.entry(label("scenario", &run.scenario)).or_insert(true) &=
                run.status == Status::Passed;
        }
        let mut passing = Vec::from_iter(passing);
        passing.sort_by_key(|(_, passed)| *passed);
        for (scenario, passed) in passing.into_iter().take(MOST_SCENARIOS) {
            *self.value(SCENARIO_UP.0, &format!("{check},{scenario}")) = passed.into();
        }
    }

    fn observe(&mut self, labels: &str, seconds: &[f64]) {
        if seconds.is_empty() {
            return;
        }
        let [bucket, sum, count] =
            ["bucket", "sum", "count"].map(|it| format!("{}_{it}", LATENCY.0));
        for bound in BUCKET_SECONDS {
            let within = seconds.iter().filter(|value| **value <= bound).count();
            *self.value(&bucket, &format!("{labels},le=\"{bound:?}\"")) += within as f64;
        }
        *self.value(&bucket, &format!("{labels},le=\"+Inf\"")) += seconds.len() as f64;
        *self.value(&sum, labels) += seconds.iter().sum::<f64>();
        *self.value(&count, labels) += seconds.len() as f64;
    }

    fn value(&mut self, name: &str, labels: &str) -> &mut f64 {
        let series = format!("{name}{{{labels}}}");
        let place = self.0.iter().position(|(known, _)| *known == series).unwrap_or_else(|| {
            self.0.push((series, 0.0));
            self.0.len() - 1
        });
        &mut self.0[place].1
    }
}

/// Refuses a name that a label could not hold as it is, so that no two checks share a series.
pub(crate) fn check_name(name: &str) -> Result<String, String> {
    let is_fit = (1..=MOST_LABEL_BYTES).contains(&name.len()) && printable(name) == name;
    is_fit.then(|| name.to_owned()).ok_or_else(|| {
        format!("a check's name is one line of 1 to {MOST_LABEL_BYTES} bytes, all printable")
    })
}

/// `name="value"`, with the value cut short and escaped.
pub(crate) fn label(name: &str, value: &str) -> String {
    let value = &value[..value.floor_char_boundary(MOST_LABEL_BYTES)];
    let escape = |line| printable(line).replace('\\', "\\\\").replace('"', "\\\"");
    format!("{name}=\"{}\"", Vec::from_iter(value.split('\n').map(escape)).join("\\n"))
}
