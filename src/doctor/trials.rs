//! `doctor --engines`: the same samples on the processor and on the GPU, each timed.

use std::time::Instant;

use serde::Serialize;

use crate::activity::Activity;
use crate::audio::SampleRate;
use crate::conversation::Message;
use crate::engines::llama::{LanguageModel, logits_of_random_model};
use crate::engines::{
    Backend, EngineError, EngineOptions, Engines, GpuDevice, logits_of_random_whisper,
};
use crate::judge::{self, Answer, Question, Subject};
use crate::measure::millis;
use crate::models::Quantization;
use crate::text::word_error_rate;

const SENTENCE: &str = "Your table is booked for this evening, and the weather will be sunny.";
/// A voice may slur a word. The two back ends must still agree on every one.
const MOST_WORDS_MISHEARD: f64 = 0.25;
const CRITERION: &str = "says that the shop is open on Sundays";
const REPLIES: [(&str, Answer); 2] = [
    ("Yes, we are open on Sundays too.", Answer::Yes),
    ("No, we are closed on Sundays.", Answer::No),
];
/// Rounding moves logits by a few hundredths of their spread; a wrong kernel, by all of it.
const MOST_LOGIT_ERROR: f32 = 0.1;
const MOST_PROBABILITY_ERROR: f64 = 0.15;

/// One sample, on each back end.
#[derive(Serialize)]
pub(crate) struct Trial {
    pub(crate) name: String,
    /// The processor's first.
    pub(crate) runs: Vec<TrialRun>,
    pub(crate) passed: bool,
}

#[derive(Serialize)]
pub(crate) struct TrialRun {
    pub(crate) backend: String,
    /// What came out, or what went wrong.
    pub(crate) result: String,
    /// Without the time to load a stored model.
    pub(crate) ms: Option<f64>,
    pub(crate) passed: bool,
}

impl Trial {
    /// Blames the first run that failed, since a GPU's is held against the processor's.
    pub(super) fn problem(&self) -> Option<String> {
        let TrialRun { backend, result, ms, .. } = self.runs.iter().find(|run| !run.passed)?;
        Some(match ms {
            Some(_) => {
                format!("the {} is wrong on {backend}; do not trust that back end", self.name)
            }
            None => format!("the {} could not be tried on {backend}: {result}", self.name),
        })
    }
}

/// A sample's outcome, and the milliseconds that it took.
type Timed<T> = Result<(T, f64), EngineError>;

fn timed<T>(work: impl FnOnce() -> Result<T, EngineError>) -> Timed<T> {
    let start = Instant::now();
    Ok((work()?, millis(start.elapsed())))
}

/// The processor's engines, and then the GPU's if one serves.
struct Rivals(Vec<(Backend, Engines)>);

/// The trials of `serving`. Those of the profile's models are left out unless it `has_models`.
pub(super) fn trials(options: &EngineOptions, serving: Backend, has_models: bool) -> Vec<Trial> {
    let _activity = Activity::begin("trying the engines");
    let options = EngineOptions { no_cache: true, allow_small_judge: true, ..options.clone() };
    let on_processor =
        EngineOptions { gpu_device: Some(GpuDevice::None), gpu_layers: None, ..options.clone() };
    let mut rivals = Rivals(vec![(Backend::Cpu, Engines::new(on_processor))]);
    let mut trials = Vec::new();
    if serving != Backend::Cpu {
        rivals.0.push((serving, Engines::new(options)));
        trials.push(rivals.arithmetic("random Whisper".into(), logits_of_random_whisper));
        trials.extend([Quantization::Q4_0, Quantization::Q5K, Quantization::Q8_0].map(|kind| {
            let name = format!("random {} model", kind.name());
            rivals.arithmetic(name, |on| logits_of_random_model(kind, on))
        }));
    }
    if has_models {
        trials.extend([rivals.transcription(), rivals.prefill()]);
        trials.extend(REPLIES.map(|(reply, answer)| rivals.verdict(reply, answer)));
    }
    trials
}

impl Rivals {
    /// `assess` describes an outcome and says if it is right, given the processor's.
    fn trial<T>(
        &self,
        name: String,
        run: impl Fn(Backend, &Engines) -> Timed<T>,
        assess: impl Fn(&T, &T) -> (String, bool),
    ) -> Trial {
        let outcomes = Vec::from_iter(self.0.iter().map(|(on, engines)| run(*on, engines)));
        let mut trial = Trial { name, runs: Vec::new(), passed: true };
        for ((backend, _), outcome) in self.0.iter().zip(&outcomes) {
            let (result, is_right) = match outcome {
                Ok((own, _)) => assess(own, outcomes[0].as_ref().map_or(own, |first| &first.0)),
                Err(error) => (error.to_string(), false),
            };
            let ms = outcome.as_ref().ok().map(|outcome| outcome.1);
            trial.runs.push(TrialRun {
                backend: backend.to_string(),
                result,
                ms,
                passed: is_right,
            });
            trial.passed &= is_right;
        }
        trial
    }

    fn arithmetic(
        &self,
        name: String,
        logits: impl Fn(Backend) -> Result<Vec<f32>, EngineError>,
    ) -> Trial {
        self.trial(
            name,
            |on, _| timed(|| logits(on)),
            |own, processors| {
                let error = relative_error(own, processors);
                (format!("logits off by {:.1}%", error * 100.0), error <= MOST_LOGIT_ERROR)
            },
        )
    }

    fn transcription(&self) -> Trial {
        let voice = self.0[0].1.speech(&Default::default());
        let sound = voice.and_then(|voice| voice.engine.speak(SENTENCE, SampleRate::WIDEBAND));
        let hear = |_, engines: &Engines| {
            let (whisper, sound) =
                (engines.transcriber(&Default::default())?.engine, sound.clone()?);
            whisper.prepare()?;
            timed(|| whisper.transcribe(&sound))
        };
        self.trial("transcription".into(), hear, |own, processors| {
            let is_heard = word_error_rate(SENTENCE, own) <= MOST_WORDS_MISHEARD;
            (own.clone(), is_heard && word_error_rate(processors, own) == 0.0)
        })
    }

    fn prefill(&self) -> Trial {
        let read = |_, engines: &Engines| {
            let file = engines.judge_model(&Default::default())?.engine;
            let took = LanguageModel::new(engines, &file).time_a_batch()?;
            Ok((LanguageModel::TIMED_TOKENS as f64 / took.as_secs_f64(), millis(took)))
        };
        let name = format!("prefill of {} tokens", LanguageModel::TIMED_TOKENS);
        self.trial(name, read, |speed, _| (format!("{speed:.1} tokens a second"), true))
    }

    fn verdict(&self, reply: &str, expected: Answer) -> Trial {
        let question = Question {
            criterion: CRITERION.into(),
            subject: Subject::Conversation,
            conversation: vec![
                Message::User { content: "Are you open on Sundays?".into() },
                Message::Assistant { content: reply.into() },
            ],
            transcribed: false,
        };
        let ask = |_, engines: &Engines| {
            let can_judge = engines.judge_model(&Default::default())?.engine.can_judge;
            let judge = judge::local(engines, &Default::default(), &[CRITERION])?.engine;
            judge.prepare()?;
            timed(|| Ok((judge.judge(&question)?, can_judge)))
        };
        self.trial(format!("verdict on {reply:?}"), ask, |(own, can_judge), (processors, _)| {
            let [yes, processors] = [own, processors].map(|it| it.probabilities[&Answer::Yes]);
            // A model that is too small to judge need only guess alike on both.
            let is_right = !can_judge || (own.answer == expected && !own.unsure);
            let agrees = (yes - processors).abs() <= MOST_PROBABILITY_ERROR;
            (
                format!("{:?} at {:.2}", own.answer, own.confidence).to_lowercase(),
                is_right && agrees,
            )
        })
    }
}

/// The size of the difference, over that of `reference`. It is NaN if either holds one.
fn relative_error(values: &[f32], reference: &[f32]) -> f32 {
    let difference: f32 = values.iter().zip(reference).map(|(a, b)| (a - b).powi(2)).sum();
    (difference / reference.iter().map(|value| value.powi(2)).sum::<f32>()).sqrt()
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    #[test]
    fn a_back_end_that_computes_wrongly_fails_and_its_sound_twin_passes() {
        let twins = Rivals(vec![(Backend::Cpu, Engines::default()); 2]);
        let sound = logits_of_random_model(Quantization::Q5K, Backend::Cpu).unwrap();
        let beside = |second: Result<Vec<f32>, EngineError>| {
            let is_second = Cell::new(false);
            let logits =
                |_| if is_second.replace(true) { second.clone() } else { Ok(sound.clone()) };
            twins.arithmetic("twin".into(), logits).passed
        };
        assert!(beside(logits_of_random_model(Quantization::Q5K, Backend::Cpu)));
        assert!(!beside(Ok(sound.iter().rev().copied().collect())));
        assert!(!beside(Ok(vec![f32::NAN; sound.len()])));
        assert!(!beside(Err(EngineError::Failed("no kernel".into()))));
        assert!(twins.arithmetic("whisper".into(), logits_of_random_whisper).passed);
    }
}
