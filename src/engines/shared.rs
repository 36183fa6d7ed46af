//! The one handle through which runs reach the engines.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::available_parallelism;

use super::choice::{EngineRole, ModelFile, choose};
use super::kokoro::Kokoro;
use super::language::Language;
use super::piper::Piper;
use super::silero::Silero;
use super::speech::{CachedVoice, Cast, cast};
use super::voice::Voice;
use super::whisper::{self, Whisper};
use super::{Backend, Chosen, DiskCache, EngineError, EngineOptions, Speech, Transcriber, lock};
use crate::models::{Kind, Quantization};
use crate::scenario::{EngineChoice, SpeechSettings, TranscriptionSettings};

/// With more threads than this, ggml waits for memory and gains little.
const MOST_THREADS: usize = 8;

/// The local engines. Making one loads nothing, and its clones share one copy of each model.
#[derive(Clone, Default)]
pub struct Engines(Arc<Shared>, Arc<EngineOptions>);

#[derive(Default)]
struct Shared {
    caches: Mutex<HashMap<String, DiskCache>>,
    pipers: LoadedModels<Piper>,
    kokoros: LoadedModels<Kokoro>,
    whispers: LoadedModels<whisper::WhisperModel>,
    silero: Mutex<Option<Silero>>,
}

/// Models by their fingerprint.
struct LoadedModels<T>(Mutex<HashMap<String, Arc<T>>>);

impl<T> Default for LoadedModels<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> LoadedModels<T> {
    fn get(
        &self,
        file: ModelFile,
        open: impl FnOnce(ModelFile) -> Result<T, EngineError>,
    ) -> Result<Arc<T>, EngineError> {
        Ok(Arc::clone(match lock(&self.0).entry(file.fingerprint.clone()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Arc::new(open(file)?)),
        }))
    }
}

/// A GGUF file that is ready to load.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LanguageModelFile {
    /// The model's name in results: `llama/granite-3.3-8b`.
    pub(crate) name: String,
    pub(crate) path: PathBuf,
    /// Changes when the file's content does.
    pub(crate) fingerprint: String,
    /// False for a catalogue model that is known to be too small.
    pub(crate) can_judge: bool,
    /// Whether it is a catalogue model, and so is known to work.
    pub(crate) is_known: bool,
    /// Whether llama.cpp is known to compute on the weights as they lie in the file.
    pub(crate) is_used_as_stored: bool,
    pub(crate) backend: Backend,
}

impl Engines {
    /// Engines with these settings.
    pub fn new(options: EngineOptions) -> Self {
        Self(Arc::default(), Arc::new(options))
    }

    /// The same loaded models under other settings, which must name the same store and hardware.
    pub(crate) fn with_options(&self, options: EngineOptions) -> Self {
        Self(self.0.clone(), Arc::new(options))
    }

    pub(crate) fn options(&self) -> &EngineOptions {
        &self.1
    }

    /// The threads that one inference may use.
    pub(crate) fn threads(&self) -> usize {
        self.options().threads.map_or_else(|| cores().min(MOST_THREADS), NonZeroUsize::get)
    }

    pub(crate) fn backend(&self) -> Result<Backend, EngineError> {
        Backend::find(self.options())
    }

    /// The back end of a call. One that needs neither Whisper nor a language model starts no GPU,
    /// unless one was named.
    pub(crate) fn backend_of_call(&self, infers: bool) -> Result<Backend, EngineError> {
        let is_named = self.options().gpu_device.is_some() || self.options().gpu_layers.is_some();
        let found = (infers || is_named).then(|| self.backend()).transpose()?;
        Ok(found.filter(|_| infers).unwrap_or_default())
    }

    /// The cache for one kind of result, unless caching is off or has nowhere to go.
    pub(crate) fn cache(&self, room: &str) -> Option<DiskCache> {
        let root = self.options().cache_root()?;
        let mut caches = lock(&self.0.caches);
        Some(caches.entry(room.into()).or_insert_with(|| DiskCache::new(&root, room)).clone())
    }

    /// The caller's voice, which reads text as a caller would, and loads only on a cache miss.
    #[doc(hidden)]
    pub fn speech(
        &self,
        settings: &SpeechSettings,
    ) -> Result<Chosen<Arc<dyn Speech>>, EngineError> {
        let language = settings.language.as_deref().map(Language::new);
        let (options, threads) = (self.options(), self.threads());
        let Chosen { engine, stand_in } = cast(options, &settings.engine, language.as_ref())?;
        // A speaker belongs to the voice that was asked for, and not to its stand-in.
        let speaker = settings.speaker.as_deref().filter(|_| stand_in.is_none());
        let voice: Arc<dyn Voice> = match engine {
            Cast::Piper(file) => {
                let piper = self.0.pipers.get(file, |file| Piper::open(file, options, threads))?;
                Arc::new(piper.voice(speaker)?)
            }
            Cast::Kokoro { voice, .. } if speaker.is_some() => {
                return Err(EngineError::Unavailable(format!(
                    "kokoro/{voice} is one speaker; name another voice, and no speaker"
                )));
            }
            Cast::Kokoro { model, voice, reading } => {
                let kokoro = self.0.kokoros.get(model, |it| Kokoro::open(it, options, threads))?;
                Arc::new(kokoro.voice(voice, reading, options)?)
            }
        };
        if let Some(wanted) = language.filter(|wanted| wanted.code() != voice.language().code()) {
            return Err(EngineError::Unavailable(format!(
                "{} speaks {}, not {wanted}; name another voice, or none",
                voice.name(),
                voice.language()
            )));
        }
        let speech = CachedVoice::new(voice, settings.speed, self.cache("speech"))?;
        Ok(Chosen { engine: Arc::new(speech), stand_in })
    }

    #[doc(hidden)]
    pub fn transcriber(
        &self,
        settings: &TranscriptionSettings,
    ) -> Result<Chosen<Arc<dyn Transcriber>>, EngineError> {
        let Chosen { engine: file, stand_in } =
            choose(self.options(), EngineRole::Transcription, &settings.engine)?;
        // Whisper works while the bot speaks, and its threads spin when they lack a core.
        let spare_cores = || (cores() - 1).clamp(1, MOST_THREADS);
        let threads = self.options().threads.map_or_else(spare_cores, NonZeroUsize::get);
        let open = |file| {
            Ok(whisper::WhisperModel::new(
                file,
                Silero::find(self.options())?,
                threads,
                self.backend()?,
            ))
        };
        let language = Language::new(settings.language.as_deref().unwrap_or("en"));
        let whisper = Whisper::new(self.0.whispers.get(file, open)?, &language, self.options())?;
        Ok(Chosen { engine: Arc::new(whisper), stand_in })
    }

    /// The voice detector that calls share. Whisper has its own, so that no call waits for a
    /// thread of low priority.
    pub(crate) fn silero(&self) -> Result<Silero, EngineError> {
        let mut slot = lock(&self.0.silero);
        let silero = slot.clone().map_or_else(|| Silero::find(self.options()), Ok)?;
        Ok(slot.insert(silero).clone())
    }

    pub(crate) fn persona_model(
        &self,
        choice: &EngineChoice,
    ) -> Result<Chosen<LanguageModelFile>, EngineError> {
        self.language_model(EngineRole::Persona, choice)
    }

    pub(crate) fn judge_model(
        &self,
        choice: &EngineChoice,
    ) -> Result<Chosen<LanguageModelFile>, EngineError> {
        self.language_model(EngineRole::Judge, choice)
    }

    fn language_model(
        &self,
        role: EngineRole,
        choice: &EngineChoice,
    ) -> Result<Chosen<LanguageModelFile>, EngineError> {
        let chosen = choose(self.options(), role, choice)?;
        let backend = self.backend()?;
        Ok(chosen.map(|file| LanguageModelFile {
            backend: backend.fitted_to(&file, self.options()),
            is_used_as_stored: file.entry.is_some_and(|model| {
                matches!(model.kind, Kind::Llama { quantization: Quantization::Q5K, .. })
            }),
            can_judge: file
                .entry
                .is_none_or(|model| matches!(model.kind, Kind::Llama { can_judge: true, .. })),
            is_known: file.entry.is_some(),
            name: file.name,
            path: file.path,
            fingerprint: file.fingerprint,
        }))
    }
}

impl fmt::Debug for Engines {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Engines").field(self.options()).finish()
    }
}

fn cores() -> usize {
    available_parallelism().map_or(1, NonZeroUsize::get)
}
