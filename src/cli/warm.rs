//! The one-time work on a language model, done as it is installed and not in someone's first run.

use std::fs;

use crate::caller;
use crate::engines::llama::{Chat, LanguageModel};
use crate::engines::{Backend, DiskCache, EngineError, EngineOptions, Engines};
use crate::judge;
use crate::models::{Model, Profile, Store, catalogue};
use crate::report::warn;
use crate::scenario::EngineChoice;

const WORKING_BYTES: u64 = 1 << 30;

/// Has those of `models` that are the usual judge and persona read their fixed instructions.
pub(super) fn warm(store: &Store, models: &[&Model], options: &EngineOptions) {
    let usual = catalogue().defaults(Profile::Cpu);
    let sizes = [&usual.judge, &usual.persona]
        .map(|name| store.locate(catalogue().known(name)).map_or(0, |model| model.size()));
    // A host that only stages the models must not run out of memory over a favour.
    if free_memory() < Some(sizes.iter().sum::<u64>() + WORKING_BYTES) {
        return;
    }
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

/// The machine's available bytes, or a container's limit if that is less.
fn free_memory() -> Option<u64> {
    let number_after = |file, label| {
        let text = fs::read_to_string(file).ok()?;
        text.split_once(label)?.1.split_whitespace().next()?.parse::<u64>().ok()
    };
    let available = number_after("/proc/meminfo", "MemAvailable:")? * 1024;
    Some(
        number_after("/sys/fs/cgroup/memory.max", "")
            .map_or(available, |limit| limit.min(available)),
    )
}
