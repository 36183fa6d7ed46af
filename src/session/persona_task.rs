//! Runs a simulated caller's language model and voice beside the call.

use std::future::pending;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::off_thread::off_thread;
use crate::audio::{Pcm, SampleRate};
use crate::caller::{
    Drafted, HESITATION, HESITATION_MARK, Persona, ReadyInput, SentenceSink, halves,
};
use crate::conversation::Message;
use crate::engines::{EngineError, Speech};

type DraftNews = Result<Drafted, EngineError>;

/// The persona at work beside the call, on one task at a time.
pub(super) struct PersonaTask {
    persona: Arc<Mutex<Persona>>,
    speech: Option<(Arc<dyn Speech>, SampleRate)>,
    /// From the latest task, which stops when this is dropped.
    news: Option<UnboundedReceiver<DraftNews>>,
}

impl PersonaTask {
    pub(super) fn new(persona: Persona, speech: Option<(Arc<dyn Speech>, SampleRate)>) -> Self {
        Self { persona: Arc::new(Mutex::new(persona)), speech, news: None }
    }

    /// Stops the task under way, if there is one.
    pub(super) fn abandon(&mut self) {
        self.news = None;
    }

    /// Loads the voice and the model, and reads the brief.
    pub(super) async fn prepare(&self) -> Result<(), EngineError> {
        let speech = self.speech.clone();
        self.with(move |persona| {
            speech.map_or(Ok(()), |(voice, _)| voice.prepare())?;
            persona.listen(&[])
        })
        .await
    }

    pub(super) async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Persona) -> Result<T, EngineError> + Send + 'static,
    ) -> Result<T, EngineError> {
        let persona = self.persona.clone();
        off_thread(move || work(&mut lock(&persona))).await
    }

    pub(super) fn listen(&mut self, heard: Vec<Message>) {
        self.start(move |persona, _| persona.listen(&heard));
    }

    pub(super) fn draft(&mut self, heard: Vec<Message>, hesitates: bool) {
        let speech = self.speech.clone();
        self.start(move |persona, to| {
            let mut sender = DraftSender { speech, to: to.clone(), typed: Vec::new(), hesitates };
            let hangs_up = persona.take_turn(&heard, &mut sender)?;
            sender.finish(hangs_up);
            Ok(())
        });
    }

    fn start(
        &mut self,
        task: impl FnOnce(&mut Persona, &UnboundedSender<DraftNews>) -> Result<(), EngineError>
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
    pub(super) async fn next(&mut self) -> DraftNews {
        let Some(news) = &mut self.news else { return pending().await };
        let Some(next) = news.recv().await else { return pending().await };
        next
    }
}

fn lock(persona: &Mutex<Persona>) -> MutexGuard<'_, Persona> {
    persona.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes speech on sentence by sentence, and typed words all at once.
struct DraftSender {
    speech: Option<(Arc<dyn Speech>, SampleRate)>,
    to: UnboundedSender<DraftNews>,
    typed: Vec<String>,
    /// Whether to pause in the first words.
    hesitates: bool,
}

impl DraftSender {
    fn send(&self, news: DraftNews) {
        // Nobody listens to a draft that was dropped.
        let _ = self.to.send(news);
    }

    fn finish(self, hangs_up: bool) {
        if !self.typed.is_empty() {
            self.send(Ok(Drafted::Part(ReadyInput::Typed(self.typed.join(" ")))));
        }
        self.send(Ok(Drafted::Done { hangs_up }));
    }
}

impl SentenceSink for DraftSender {
    /// The model waits meanwhile, so that the first sound has every core.
    fn say(&mut self, words: &str) {
        let Some((voice, rate)) = &self.speech else { return self.typed.push(words.into()) };
        let spoken = match halves(words).filter(|_| self.hesitates) {
            Some(halves) => hesitating(&**voice, halves, *rate),
            None => spoken(&**voice, words, *rate),
        };
        self.hesitates = false;
        self.send(spoken.map(Drafted::Part));
    }

    fn is_wanted(&self) -> bool {
        !self.to.is_closed()
    }
}

pub(super) fn spoken(
    voice: &dyn Speech,
    words: &str,
    rate: SampleRate,
) -> Result<ReadyInput, EngineError> {
    let audio = Arc::new(voice.speak(words, rate)?.resampled(rate));
    Ok(ReadyInput::Spoken { text: words.into(), audio })
}

fn hesitating(
    voice: &dyn Speech,
    halves: [String; 2],
    rate: SampleRate,
) -> Result<ReadyInput, EngineError> {
    // The comma keeps the voice from ending a sentence.
    let mut audio = voice.speak(&format!("{},", halves[0]), rate)?.resampled(rate);
    audio.samples.extend(Pcm::silence(rate, HESITATION).samples);
    audio.samples.extend(voice.speak(&halves[1], rate)?.resampled(rate).samples);
    Ok(ReadyInput::Spoken { text: halves.join(HESITATION_MARK), audio: Arc::new(audio) })
}
