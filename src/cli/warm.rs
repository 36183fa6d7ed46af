//! The one-time work on a language model, done as it is installed and not in someone's first run.

use crate::caller;
use crate::engines::llama::{Chat, LanguageModel};
use crate::engines::{Backend, DiskCache, EngineError, EngineOptions, Engines};
use crate::judge;
use crate::models::{Model, Profile, Store, catalogue};
use crate::report::warn;
use crate::scenario::EngineChoice;

/// Has those of `models` that are the usual judge and persona read their fixed instructions.
pub(super) fn warm(store: &Store, models: &[&Model], options: &EngineOptions) {
    let usual = catalogue().defaults(Profile::Cpu);
    let engines = Engines::new(EngineOptions { profile: Profile::Cpu, ..options.clone() });
    for (name, chats) in [
        (&usual.judge, Vec::from(judge::rehearsals())),
        (&usual.persona, vec![caller::rehearsal()]),
    ] {
        if models.iter().any(|model| model.name == *name)
            && DiskCache::in_store(store).is_writable()
            && let Err(error) = store_prefixes(&engines, name, &chats)
        {
            warn(&format!("{name} was not warmed up, so its first run will be slower: {error}"));
        }
    }
}

fn store_prefixes(engines: &Engines, name: &str, chats: &[Chat]) -> Result<(), EngineError> {
    // A GPU reads them in a moment.
    if engines.backend()? != Backend::Cpu {
        return Ok(());
    }
    let choice = EngineChoice { model: Some(name.into()), ..EngineChoice::default() };
    let model = LanguageModel::new(engines, &engines.judge_model(&choice)?.engine);
    chats.iter().try_for_each(|chat| model.store_prefix(chat))
}
