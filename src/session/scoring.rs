//! Scores a call that was recorded elsewhere. Its files are read anew for each step, so that no
//! more than a minute of them is ever held.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use super::keeping::unsaved;
use super::observer::INTERRUPTED;
use super::off_thread::{harness_error, off_thread};
use super::verdict::{Unassessed, judge_or_error};
use crate::assess::{CallEnd, Rules};
use crate::audio::Side;
use crate::engines::{EngineError, Engines, Transcriber};
use crate::judge::{self, Judge};
use crate::listen::{RecordedItem, Vocabulary};
use crate::outcome::{Ending, EngineNames, Failure, Outcome, SimulationOutcome};
use crate::recorded::{Sides, Source, SourceError, SpeechFinder, Talk};
use crate::redact::{Redaction, Redactor};
use crate::scenario::Scenario;
use crate::store::CallWriter;
use crate::store::call_folder::Header;
use crate::timeline::{Entry, Timeline, Words};

/// What all the recordings of a plan are scored with.
pub(crate) struct Scorer {
    engines: Engines,
    transcriber: Option<Arc<dyn Transcriber>>,
    judge: Option<Arc<dyn Judge>>,
    redaction: Redaction,
    fail_when_unsure: bool,
    /// Each engine that stands in for one which the rubric names.
    pub(crate) stand_ins: Vec<String>,
}

/// Why a step did not come to its end.
#[derive(Debug, thiserror::Error)]
enum Halt {
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Engine(#[from] EngineError),
    #[error("{INTERRUPTED}")]
    Interrupted,
}

impl Scorer {
    /// Finds the engines that `scenario` needs, and loads none.
    pub(crate) fn new(
        scenario: &Scenario,
        engines: Engines,
        transcribes: bool,
        redaction: Redaction,
        fail_when_unsure: bool,
    ) -> Result<Self, EngineError> {
        engines.silero()?;
        let (criteria, mut stand_ins) = (scenario.criteria(), Vec::new());
        let needs_words = transcribes || scenario.scores_words() || !redaction.is_empty();
        let transcriber = needs_words.then(|| engines.transcriber(&scenario.judge.transcription));
        let transcriber =
            transcriber.transpose()?.map(|it| (stand_ins.extend(it.stand_in), it.engine).1);
        let judge =
            (!criteria.is_empty()).then(|| judge::local(&engines, &scenario.judge, &criteria));
        let judge = judge.transpose()?.map(|it| (stand_ins.extend(it.stand_in), it.engine).1);
        Ok(Self { engines, transcriber, judge, redaction, fail_when_unsure, stand_ins })
    }

    pub(crate) fn names(&self) -> EngineNames {
        EngineNames {
            transcription: self.transcriber.as_ref().map(|engine| engine.name()),
            judge: self.judge.as_ref().map(|engine| engine.name()),
            judge_fingerprint: self.judge.as_ref().map(|engine| engine.fingerprint()),
            ..EngineNames::default()
        }
    }

    /// Whatever goes wrong is a failure in the outcome. Only a whole verdict is saved in `folder`.
    pub(crate) async fn score(
        self: Arc<Self>,
        scenario: Arc<Scenario>,
        source: Source,
        folder: Option<PathBuf>,
        cancel: &CancellationToken,
    ) -> Outcome {
        let scored = self.clone().try_to_score(scenario.clone(), source, folder, cancel).await;
        scored.unwrap_or_else(|mut failure| {
            let redactor =
                self.redaction.of_call(&Timeline::default(), rules(&scenario).bot_locale);
            failure.reason = redactor.text(&failure.reason);
            Outcome {
                failures: vec![failure],
                engines: self.names(),
                ..Outcome::not_run(&scenario)
            }
        })
    }

    async fn try_to_score(
        self: Arc<Self>,
        scenario: Arc<Scenario>,
        source: Source,
        folder: Option<PathBuf>,
        cancel: &CancellationToken,
    ) -> Result<Outcome, Failure> {
        let (began, job) =
            (Instant::now(), (self.clone(), scenario.clone(), source.clone(), cancel.clone()));
        let heard =
            off_thread(move || Ok(job.0.listen(&job.1, &job.2, &job.3).map(|it| it.entries())));
        let mut entries = heard.await.map_err(harness_error)?.map_err(harness_error)?;
        let words = if self.transcriber.is_some() { Words::Heard } else { Words::Written };
        let rules = Rules { words, ..rules(&scenario) };
        let timeline = timeline_of(&entries);
        let redactor = (!self.redaction.is_empty())
            .then(|| self.redaction.of_call(&timeline, rules.bot_locale));
        let blank = SimulationOutcome::unfinished(0, scenario.success());
        let call = Unassessed {
            scenario: Scenario::clone(&scenario),
            rules,
            timeline,
            end: CallEnd::Completed,
            simulated: Some(SimulationOutcome { ended_by: Ending::Recording, ..blank }),
            judge: judge_or_error(self.judge.clone()),
            saved: Vec::new(),
            fail_when_unsure: self.fail_when_unsure,
        };
        let mut outcome = Outcome { engines: self.names(), ..call.assess(cancel).await };
        if cancel.is_cancelled() {
            return Err(harness_error(INTERRUPTED));
        }
        outcome.duration_ms = began.elapsed().as_millis() as u64;
        let mut header =
            Header::new(Scenario::clone(&scenario), rules.default_timeout, rules.settle);
        if let Some(redactor) = &redactor {
            outcome = redactor.value(&outcome).map_err(harness_error)?;
            header = header.redacted(redactor, &mut entries).map_err(harness_error)?;
        }
        let Some(folder) = folder else { return Ok(outcome) };
        let saved = off_thread(move || {
            Ok(save(&folder, &header, entries, &source, redactor.as_ref(), &outcome)
                .map(|()| outcome))
        });
        saved.await.map_err(unsaved)?
    }

    fn listen(
        &self,
        scenario: &Scenario,
        source: &Source,
        cancel: &CancellationToken,
    ) -> Result<Talk, Halt> {
        let go_on = || if cancel.is_cancelled() { Err(Halt::Interrupted) } else { Ok(()) };
        let mut sides = Sides::open(source)?;
        let mut finder = SpeechFinder::new(sides.rate, self.engines.silero()?.detector());
        while let Some([caller, bot]) = sides.next_second()? {
            go_on()?;
            finder.push([&caller.samples, &bot.samples])?;
        }
        if finder.is_one_channel() {
            return Err(SourceError::Mixed(source.files[0].clone()).into());
        }
        let (speech, length) = finder.finish()?;
        let mut talk = Talk::new(speech, length);
        let Some(transcriber) = &self.transcriber else { return Ok(talk) };

        let watchlist = Vocabulary::of(scenario).throughout();
        let wanted = Vec::from_iter(talk.parts.iter().map(|part| (part.side, part.surroundings())));
        Sides::open(source)?.excerpts(&wanted, |place, mut audio| {
            go_on()?;
            let part = &mut talk.parts[place];
            part.isolate(&mut audio);
            let text = transcriber.transcribe(&audio)?;
            if part.side == Side::Bot {
                part.finds = watchlist.look(&**transcriber, &audio, &text)?;
            }
            part.text = Some(text);
            Ok::<_, Halt>(())
        })?;
        Ok(talk)
    }
}

/// No deadline and no wait for quiet bears on a call that is over.
fn rules(scenario: &Scenario) -> Rules {
    Rules::new(scenario, Duration::ZERO, Duration::ZERO)
}

fn timeline_of(entries: &[Entry]) -> Timeline {
    let mut timeline = Timeline::default();
    entries.iter().for_each(|entry| timeline.push(entry.clone()));
    timeline
}

fn save(
    folder: &std::path::Path,
    header: &Header,
    entries: Vec<Entry>,
    source: &Source,
    redactor: Option<&Redactor>,
    outcome: &Outcome,
) -> Result<(), Failure> {
    let (mut sides, mut at) = (Sides::open(source).map_err(unsaved)?, Duration::ZERO);
    let mut writer = CallWriter::create(folder, header, Some(sides.rate)).map_err(unsaved)?;
    entries.into_iter().try_for_each(|it| writer.add(RecordedItem::Entry(it))).map_err(unsaved)?;
    while let Some(second) = sides.next_second().map_err(unsaved)? {
        for (side, mut pcm) in [Side::Caller, Side::Bot].into_iter().zip(second) {
            redactor.inspect(|redactor| redactor.audio(side, at, &mut pcm));
            writer.add(RecordedItem::Audio(side, at, pcm)).map_err(unsaved)?;
        }
        at += Duration::from_secs(1);
    }
    writer.finish(outcome).map_err(unsaved)
}
