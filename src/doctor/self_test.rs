//! This machine's measuring error: calls to the built-in bot, whose delay is known.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;

use crate::audio::{Pcm, SampleRate};
use crate::bench::{Load, Measurements, Sample, Series, Workload};
use crate::demo::{self, Bot, DemoOptions};
use crate::engines::{EngineError, EngineOptions, Engines, Speech};
use crate::measure::{Clock, millis};
use crate::scenario::{Measure, Modality, Scenario, Turn};
use crate::session::Session;

const DELAY: Duration = Duration::from_millis(200);
const SETTLE: Duration = Duration::from_millis(50);
const RAMP: Duration = Duration::from_millis(500);
const TURNS: usize = 3;

pub(super) struct SelfTest {
    pub(super) calls: usize,
    /// How far each turn's `voice_to_voice_ms` was from the bot's delay, either way.
    pub(super) errors: Sample,
    pub(super) clock: Clock,
}

/// A voice that needs no model: it says the bot's own word.
struct RecordedVoice;

impl Speech for RecordedVoice {
    fn name(&self) -> String {
        "echo".into()
    }

    fn speak(&self, _: &str, rate: SampleRate) -> Result<Pcm, EngineError> {
        Ok(demo::okay().resampled(rate))
    }
}

/// Places `calls` at once. An error says why they could not be timed.
pub(super) async fn self_test(engines: &Engines, calls: usize) -> Result<SelfTest, String> {
    // These calls need no GPU, so a missing one must not stop them.
    let options = EngineOptions { gpu_device: None, gpu_layers: None, ..engines.options().clone() };
    let engines = Engines::new(options);
    let options = DemoOptions { port: 0, engines: engines.clone(), timing_only: Some(DELAY) };
    let bot = Bot::start(options).await.map_err(|error| error.to_string())?;
    let mut scenario = Scenario::scripted("doctor", vec![Turn::saying("Okay."); TURNS]);
    (scenario.user.modality, scenario.judge.modality) = (Modality::Audio, Modality::Audio);
    let load = Load {
        shard: None,
        calls,
        concurrency: calls,
        warmup: 0,
        ramp: RAMP,
        settle: SETTLE,
        verify: false,
    };
    let workload = Workload::new(scenario, load)?;

    let call = async |number: usize| {
        tokio::time::sleep(RAMP.mul_f64(number as f64 / calls as f64)).await;
        let session = Session::new(Scenario::clone(&workload.scenario), &bot.url());
        let session = session.map_err(|error| error.to_string())?.engines(engines.clone());
        let outcome =
            session.speech(Arc::new(RecordedVoice)).settle(SETTLE).timing_only(true).run().await;
        match outcome.failures.first() {
            Some(failure) => Err(failure.reason.clone()),
            None => Ok(outcome),
        }
    };
    let mut measurements = Measurements::default();
    for outcome in join_all((0..calls).map(call)).await {
        measurements.add(&workload, &outcome?);
    }
    let waits = Series::Turns(Measure::VoiceToVoice).sample(&measurements.calls);
    let errors = waits.values().map(|wait| (wait - millis(DELAY)).abs()).collect();
    Ok(SelfTest { calls, errors: Sample::new([errors]), clock: measurements.clock })
}
