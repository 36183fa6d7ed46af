//! Holds a simulated call: does what the caller asks, has the persona think meanwhile, and scores
//! the call afterwards.

use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::call::Call;
use super::cast::Cast;
use super::scripted::Told;
use super::{HARNESS, Progress, Session, engine_failure, off_thread};
use crate::audio::SampleRate;
use crate::conversation::Message;
use crate::engines::llama::LanguageModel;
use crate::engines::{EngineError, Speech};
use crate::measure::millis;
use crate::outcome::{Ending, Failure, FailureKind, Outcome, SimulationOutcome};
use crate::scenario::{Modality, Scenario, Simulation};
use crate::script::Rules;
use crate::simulation::{self, Caller, Drafted, Panel, Persona, Saying, Step, Voice};
use crate::store::call_folder::Recording;
use crate::timeline::{Timeline, Words};

type News = Result<Drafted, EngineError>;

impl Session {
    /// A failure that is returned ended the run before it could be scored.
    pub(super) async fn simulate(
        &self,
        simulation: &Simulation,
        recording: Option<&Recording>,
        outcome: &mut Outcome,
    ) -> Result<(), Failure> {
        let seed = self.seed.unwrap_or_else(rand::random);
        let mut simulated = SimulationOutcome::unfinished(seed, &simulation.success);
        outcome.simulation = Some(simulated.clone());
        let mut stand_ins = Vec::new();
        let cast = self.cast(&mut stand_ins)?;
        stand_ins.into_iter().for_each(|note| self.tell(Progress::StandIn(note)));
        outcome.engines = cast.names();
        self.tell(self.briefing(simulation, &cast));
        let mut mind = self.mind(simulation, &cast, seed);
        self.unless_cancelled(cast.load()).await??;
        self.unless_cancelled(mind.wake()).await?.map_err(engine_failure(FailureKind::Error))?;

        let (rules, mut told) = (self.rules(), Told::default());
        let mut call = self.place_call(&cast, &[], recording).await?;
        let mut caller = Caller::new(simulation, rules);
        let ended = match self.handshake(&mut call).await {
            Ok(()) => self.converse(&mut caller, &mut call, &mut mind, &mut told).await,
            Err(failure) => Err(failure),
        };
        mind.news = None;
        simulated.last_wait_ms = millis(caller.owed(call.now()));
        let timeline = call.hang_up(&self.cancellation).await;
        self.tell_heard(&mut told, &timeline);
        outcome.digest(&timeline, rules.words);

        simulated.ended_by = *ended.as_ref().unwrap_or(&Ending::Error);
        let (conversation, ending) = (outcome.conversation.clone(), simulated.ended_by);
        let views = mind.with(move |persona| {
            // The claim decides nothing, so the run stands without it.
            let claim = (ending == Ending::EndCall).then(|| persona.claim(&conversation).ok());
            Ok((claim.flatten(), persona.retries()))
        });
        if let Ok(Ok(views)) = self.unless_cancelled(views).await {
            (simulated.end_call, simulated.retries) = views;
        }
        drop(mind);
        outcome.simulation = Some(simulated.clone());

        let panel = Panel {
            judge: cast.judge.expect("a simulation's cast has a judge"),
            transcribed: rules.words == Words::Heard,
            fail_when_unsure: self.fail_when_unsure,
        };
        let scored = score(&self.scenario, simulation, rules, timeline, panel, simulated);
        let (simulated, failures) = self.unless_cancelled(scored).await??;
        outcome.simulation = Some(simulated);
        failures.into_iter().for_each(|failure| self.fail(outcome, failure));
        ended.map(drop)
    }

    async fn converse(
        &self,
        caller: &mut Caller<'_>,
        call: &mut Call,
        mind: &mut Mind,
        told: &mut Told,
    ) -> Result<Ending, Failure> {
        loop {
            self.tell_heard(told, call.timeline());
            match caller.poll(call.timeline(), call.now()) {
                Step::End(ending) => return Ok(ending),
                Step::Listen(heard) => mind.listen(heard),
                Step::Draft(heard) => mind.draft(heard),
                Step::Abandon => mind.news = None,
                Step::Say { turn, due, saying } => {
                    if let Saying::Typed(text) | Saying::Spoken { text, .. } = &saying {
                        self.tell(Progress::Said(text.clone()));
                    }
                    call.say(turn, due, saying);
                }
                Step::Wait(time) => tokio::select! {
                    waited = self.wait(call, Some(time)) => waited?,
                    news = mind.next() => {
                        caller.drafted(news.map_err(bad_caller)?);
                        // The bot may have begun again since the call last looked up.
                        self.wait(call, Some(Duration::ZERO)).await?;
                    }
                },
            }
        }
    }

    fn tell_heard(&self, told: &mut Told, timeline: &Timeline) {
        for text in told.news(timeline, self.rules().words) {
            self.tell(Progress::Heard(text));
        }
    }

    fn mind(&self, simulation: &Simulation, cast: &Cast, seed: u32) -> Mind {
        let file = cast.persona.as_ref().expect("a simulation's cast has a persona");
        let writer = LanguageModel::new(&self.engines, file).writer();
        let speech = &self.scenario.user.speech;
        let persona = Persona::new(writer, simulation, speech.language.as_deref(), seed);
        Mind {
            persona: Arc::new(Mutex::new(persona)),
            speech: cast.speech.clone().map(|voice| (voice, self.scenario.speech_rate())),
            news: None,
        }
    }

    fn briefing(&self, simulation: &Simulation, cast: &Cast) -> Progress {
        let (Scenario { user, judge, .. }, names) = (&self.scenario, cast.names());
        let side = |modality: Modality, engines: [(&str, &Option<String>); 2]| {
            let named = engines.map(|(role, name)| Some(format!(", {role} {}", name.as_ref()?)));
            format!("{modality}{}", String::from_iter(named.into_iter().flatten()))
        };
        Progress::Briefed {
            user: format!(
                "{}, max_turns {}, max_duration_s {}, max_silence_s {}",
                side(user.modality, [("speech", &names.speech), ("persona", &names.persona)]),
                simulation.max_turns,
                simulation.max_duration.as_secs_f64(),
                simulation.max_silence.as_secs_f64()
            ),
            judge: side(
                judge.modality,
                [("transcription", &names.transcription), ("eval", &names.judge)],
            ),
            goal: simulation.goal.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }
}

/// [`simulation::score_call`], off the async threads.
pub(super) async fn score(
    scenario: &Scenario,
    simulation: &Simulation,
    rules: Rules,
    timeline: Timeline,
    panel: Panel,
    mut simulated: SimulationOutcome,
) -> Result<(SimulationOutcome, Vec<Failure>), Failure> {
    let (scenario, simulation) = (scenario.clone(), simulation.clone());
    let scored = off_thread(move || {
        let failures = simulation::score_call(
            &scenario,
            &simulation,
            rules,
            &timeline,
            &panel,
            &mut simulated,
        );
        Ok((simulated, failures))
    });
    scored.await.map_err(engine_failure(FailureKind::Error))
}

fn bad_caller(error: EngineError) -> Failure {
    let hint =
        "this says nothing of the bot; a plainer goal or a larger `simulator` model may help";
    Failure {
        hint: Some(hint.into()),
        ..Failure::new(FailureKind::Error, HARNESS, error.to_string())
    }
}

/// The persona at work beside the call, on one task at a time.
struct Mind {
    persona: Arc<Mutex<Persona>>,
    speech: Option<(Arc<dyn Speech>, SampleRate)>,
    /// From its latest task, which stops when this is dropped.
    news: Option<UnboundedReceiver<News>>,
}

impl Mind {
    /// Loads the voice and the model, and reads the brief.
    async fn wake(&self) -> Result<(), EngineError> {
        let speech = self.speech.clone();
        self.with(move |persona| {
            speech.map_or(Ok(()), |(voice, _)| voice.prepare())?;
            persona.listen(&[])
        })
        .await
    }

    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Persona) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let persona = self.persona.clone();
        off_thread(move || work(&mut lock(&persona))).await
    }

    fn listen(&mut self, heard: Vec<Message>) {
        self.start(move |persona, _| persona.listen(&heard));
    }

    fn draft(&mut self, heard: Vec<Message>) {
        let speech = self.speech.clone();
        self.start(move |persona, to| {
            let mut mouth = Mouth { speech, to: to.clone(), typed: Vec::new() };
            let hangs_up = persona.take_turn(&heard, &mut mouth)?;
            mouth.finish(hangs_up);
            Ok(())
        });
    }

    fn start(
        &mut self,
        task: impl FnOnce(&mut Persona, &UnboundedSender<News>) -> Result<(), EngineError>
        + Send
        + 'static,
    ) {
        let (to, news) = mpsc::unbounded_channel();
        self.news = Some(news);
        let persona = self.persona.clone();
        let errors = to.clone();
        let work = off_thread(move || {
            let mut persona = lock(&persona);
            if to.is_closed() { Ok(()) } else { task(&mut persona, &to) }
        });
        tokio::spawn(async move {
            if let Err(error) = work.await {
                let _ = errors.send(Err(error));
            }
        });
    }

    /// Never ready once the task has told all.
    async fn next(&mut self) -> News {
        let Some(news) = &mut self.news else { return pending().await };
        let Some(next) = news.recv().await else { return pending().await };
        next
    }
}

fn lock(persona: &Mutex<Persona>) -> MutexGuard<'_, Persona> {
    persona.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes speech on sentence by sentence, and typed words all at once.
struct Mouth {
    speech: Option<(Arc<dyn Speech>, SampleRate)>,
    to: UnboundedSender<News>,
    typed: Vec<String>,
}

impl Mouth {
    fn send(&self, news: News) {
        // Nobody listens to a draft that was dropped.
        let _ = self.to.send(news);
    }

    fn finish(self, hangs_up: bool) {
        if !self.typed.is_empty() {
            self.send(Ok(Drafted::Part(Saying::Typed(self.typed.join(" ")))));
        }
        self.send(Ok(Drafted::Done { hangs_up }));
    }
}

impl Voice for Mouth {
    /// The model waits meanwhile, so that the first sound has every core.
    fn say(&mut self, words: &str) {
        let Some((voice, rate)) = &self.speech else { return self.typed.push(words.into()) };
        self.send(voice.speak(words, *rate).map(|audio| {
            let audio = Arc::new(audio.resampled(*rate));
            Drafted::Part(Saying::Spoken { text: words.into(), audio })
        }));
    }

    fn is_wanted(&self) -> bool {
        !self.to.is_closed()
    }
}
