//! A benchmark on the page: its figures, gates and distributions.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::chart;
use crate::bench::{Sample, Series, Statistic};
use crate::report::bench::round_width;
use crate::report::results::masked_if_url;
use crate::store::bench::CallFigures;
use crate::suite::Conclusion;

const MOST_BINS: f64 = 40.0;
const FEWEST_BINS: usize = 16;
const MOST_LABELS: usize = 6;

/// A benchmark, as read from its summary object, where a figure that never ended is null.
#[derive(Deserialize, Serialize)]
pub(super) struct BenchView {
    #[serde(deserialize_with = "masked_if_url")]
    bot: String,
    scenario: String,
    conclusion: Conclusion,
    calls: usize,
    turns: usize,
    turns_answered: usize,
    failures: Vec<FailureCount>,
    limits: Vec<Limit>,
    baseline: Option<Baseline>,
    settings: serde_json::Map<String, Value>,
    #[serde(skip_deserializing)]
    rows: Vec<Row>,
    #[serde(skip_deserializing)]
    histograms: Vec<Histogram>,
}

#[derive(Deserialize, Serialize)]
struct FailureCount {
    kind: String,
    calls: usize,
    reason: String,
}

#[derive(Deserialize, Serialize)]
struct Limit {
    measure: String,
    statistic: String,
    max: f64,
    value: Option<f64>,
    conclusion: Conclusion,
}

#[derive(Deserialize, Serialize)]
struct Baseline {
    calls: usize,
    tolerance: String,
    unlike: Vec<String>,
    changes: Vec<Change>,
    not_compared: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Change {
    measure: String,
    statistic: String,
    baseline: Option<f64>,
    value: Option<f64>,
    change: Option<f64>,
    interval: [Option<f64>; 2],
    conclusion: Conclusion,
}

#[derive(Serialize)]
struct Row {
    name: String,
    is_stage: bool,
    count: u64,
    figures: [Estimate; 4],
}

/// A figure, and its interval.
type Estimate = (Option<f64>, Option<[Option<f64>; 2]>);

#[derive(Serialize)]
struct Histogram {
    name: String,
    count: usize,
    unanswered: usize,
    bins: Vec<Bin>,
    markers: Vec<Marker>,
}

#[derive(Serialize)]
struct Bin {
    from: f64,
    until: f64,
    count: usize,
    x: f64,
    width: f64,
    height: f64,
    is_labelled: bool,
}

#[derive(Serialize)]
struct Marker {
    name: &'static str,
    ms: f64,
    x: f64,
}

impl BenchView {
    pub(super) fn new(summary: &Value, calls: &[CallFigures]) -> Result<Self, String> {
        let mut view = Self::deserialize(summary)
            .map_err(|error| format!("its benchmark is damaged: {error}"))?;
        view.rows = Series::all().filter_map(|series| row(series, summary)).collect();
        let wholes = Series::all().filter(|series| !series.is_stage());
        view.histograms = wholes.filter_map(|it| histogram(it, &it.sample(calls))).collect();
        if let Some(baseline) = &mut view.baseline {
            baseline.changes.retain(Change::is_worth_showing);
        }
        Ok(view)
    }
}

impl Change {
    /// Shows what the terminal does: a stage that has surely moved, and any other figure above zero.
    fn is_worth_showing(&self) -> bool {
        let [least, most] = self.interval.map(|end| end.unwrap_or(0.0));
        match self.measure.parse().is_ok_and(Series::is_stage) {
            true => self.statistic == Statistic::P50.name() && (least > 1.0 || most < -1.0),
            false => [self.baseline, self.value] != [Some(0.0); 2],
        }
    }
}

fn row(series: Series, summary: &Value) -> Option<Row> {
    let name = series.to_string();
    let object = name.split('.').fold(summary, |object, key| &object[key]);
    let count = object["count"].as_u64().filter(|&count| count > 0)?;
    let figures = Statistic::ALL.map(Statistic::name).map(|statistic| {
        let interval = Deserialize::deserialize(&object["intervals"][statistic]).ok();
        (object[statistic].as_f64(), interval)
    });
    Some(Row { name, is_stage: series.is_stage(), count, figures })
}

/// The histogram of `sample`, unless that is empty or all zeros.
fn histogram(series: Series, sample: &Sample) -> Option<Histogram> {
    let answered = Vec::from_iter(sample.values().filter(|ms| ms.is_finite()));
    let (lowest, highest) = (*answered.first()?, *answered.last().filter(|&&ms| ms > 0.0)?);
    let wanted = (3.0 * (answered.len() as f64).sqrt()).min(MOST_BINS);
    let width = round_width((highest - lowest) / wanted);
    // Empty bins on each side keep the markers off the edge, and a few bars from filling the chart.
    let margin = ((FEWEST_BINS as f64 - (highest - lowest) / width) / 2.0).floor().max(1.0);
    let start = ((lowest / width).floor() - margin).max(0.0) * width;
    let bin_of = |ms: f64| (((ms - start) / width) as usize).min(MOST_BINS as usize + 2);
    let mut counts = vec![0; FEWEST_BINS.max(bin_of(highest) + 2)];
    answered.iter().for_each(|&ms| counts[bin_of(ms)] += 1);

    let (most, length) = (counts.iter().copied().max()?, counts.len() as f64 * width);
    let bins = counts.iter().enumerate().map(|(index, &count)| {
        let offset = index as f64 * width;
        Bin {
            from: start + offset,
            until: start + offset + width,
            count,
            x: chart::place(offset, length),
            width: chart::place(width, length),
            height: chart::place(count as f64, most as f64),
            is_labelled: index % counts.len().div_ceil(MOST_LABELS) == 0,
        }
    });
    let markers = [Statistic::P50, Statistic::P95].into_iter().filter_map(|statistic| {
        let ms = sample.get(statistic).filter(|ms| ms.is_finite())?;
        Some(Marker { name: statistic.name(), ms, x: chart::place(ms - start, length) })
    });
    let count = sample.values().count();
    Some(Histogram {
        name: series.to_string(),
        count,
        unanswered: count - answered.len(),
        bins: bins.collect(),
        markers: markers.collect(),
    })
}
