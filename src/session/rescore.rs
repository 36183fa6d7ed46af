//! Scores a saved simulated call again.

use std::sync::Arc;

use super::simulated::score;
use crate::engines::EngineError;
use crate::judge::Judge;
use crate::outcome::{Ending, Failure, FailureKind, Outcome};
use crate::scenario::{Plot, Scenario, Simulation};
use crate::script::Rules;
use crate::simulation::{Panel, Remembered};
use crate::timeline::{Timeline, Words};

pub(super) struct SavedCall {
    pub(super) scenario: Scenario,
    pub(super) timeline: Timeline,
    pub(super) outcome: Outcome,
    pub(super) rules: Rules,
}

impl SavedCall {
    /// Its outcome under `scenario`, whose plot is `simulation`.
    pub(super) async fn rescore(
        self,
        scenario: &Scenario,
        simulation: &Simulation,
        judge: Result<Arc<dyn Judge>, EngineError>,
        fail_when_unsure: bool,
    ) -> Outcome {
        let fits = self.fits(scenario, simulation);
        let Self { timeline, mut outcome, rules, .. } = self;
        outcome.scenario.clone_from(&scenario.name);
        let Some(simulated) = outcome.simulation.take().filter(|_| fits) else {
            let reason =
                "the saved call was made with another persona, goal, backstop, line or modality";
            outcome.failures = vec![Failure::new(FailureKind::Error, "replay", reason)];
            return outcome;
        };
        if simulated.ended_by == Ending::Error {
            return Outcome { simulation: Some(simulated), ..outcome };
        }

        let saved_name = outcome.engines.judge.take().unwrap_or_default();
        let name = judge.as_ref().map_or(saved_name.clone(), |judge| judge.name());
        let saved = simulated.assessment.judgements().filter(|_| name == saved_name).cloned();
        let judge = Arc::new(Remembered { saved: saved.collect(), name, judge });
        outcome.engines.judge = Some(judge.name());
        let panel = Panel { judge, transcribed: rules.words == Words::Heard, fail_when_unsure };
        (outcome.simulation, outcome.failures) =
            match score(scenario, simulation, rules, timeline, panel, simulated).await {
                Ok((simulated, failures)) => (Some(simulated), failures),
                Err(failure) => (None, vec![failure]),
            };
        outcome
    }

    /// Whether `scenario` would have made this call: it differs at most in how the call is scored.
    fn fits(&self, scenario: &Scenario, simulation: &Simulation) -> bool {
        let making = |scenario: &Scenario, it: &Simulation| {
            let modalities = (scenario.user.modality, scenario.judge.modality);
            let backstops = (it.max_turns, it.max_duration, it.max_silence);
            (modalities, scenario.line.clone(), it.persona.clone(), it.goal.clone(), backstops)
        };
        matches!(&self.scenario.plot, Plot::Simulation(saved)
            if making(&self.scenario, saved) == making(scenario, simulation))
    }
}
