//! The criteria that a scenario or a rubric gives the judge.

use super::{Metric, Plot, Rubric, Scenario, Scoring};

impl Scenario {
    /// Each `eval`, or `success` and each judged metric's criterion.
    #[doc(hidden)]
    pub fn criteria(&self) -> Vec<&str> {
        match &self.plot {
            Plot::Script(script) => {
                script.expectations().filter_map(|it| it.eval.as_deref()).collect()
            }
            Plot::Simulation(simulation) => scored(&simulation.success, &simulation.metrics),
        }
    }
}

impl Rubric {
    /// `success`, and each metric's criterion.
    pub fn criteria(&self) -> Vec<&str> {
        scored(&self.success, &self.metrics)
    }
}

fn scored<'a>(success: &'a str, metrics: &'a [Metric]) -> Vec<&'a str> {
    let judged = metrics.iter().filter_map(|metric| match &metric.scoring {
        Scoring::Judged { criterion, .. } => Some(criterion.as_str()),
        _ => None,
    });
    [success].into_iter().chain(judged).collect()
}
