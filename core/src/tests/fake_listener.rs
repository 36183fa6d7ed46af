//! A transcriber whose second look is written into the words.
//!
//! In "Take [Zorelto|Xarelto] daily" it writes Zorelto, and is sure of Xarelto if it listens for
//! that. After `[Zorelto|Xarelto?]` it is in doubt.

use crate::audio::Pcm;
use crate::engine::{EngineError, Find, Sought, Transcriber};

pub struct FakeListener {
    pub transcript: String,
    finds: Vec<Find>,
}

impl FakeListener {
    pub fn of(marked: &str) -> Self {
        let (mut transcript, mut finds, mut rest) = (String::new(), Vec::new(), marked);
        while let Some((before, after)) = rest.split_once('[')
            && let Some((inside, after)) = after.split_once(']')
            && let Some((heard, meant)) = inside.split_once('|')
        {
            transcript += before;
            let place = transcript.len()..transcript.len() + heard.len();
            finds.extend(meant.split('|').map(|meant| {
                let (phrase, is_sure) =
                    (meant.trim_end_matches('?').to_owned(), !meant.ends_with('?'));
                let confidence = if is_sure { 0.9 } else { 0.4 };
                Find { words: phrase.clone(), phrase, place: place.clone(), confidence, is_sure }
            }));
            transcript += heard;
            rest = after;
        }
        Self { transcript: transcript + rest, finds }
    }
}

impl Transcriber for FakeListener {
    fn name(&self) -> String {
        "marked".into()
    }

    fn transcribe(&self, _: &Pcm) -> Result<String, EngineError> {
        Ok(self.transcript.clone())
    }

    fn listen_for(&self, _: &Pcm, _: &str, sought: &[Sought]) -> Result<Vec<Find>, EngineError> {
        let is_sought = |find: &&Find| sought.iter().any(|it| it.phrase == find.phrase);
        Ok(self.finds.iter().filter(is_sought).cloned().collect())
    }
}
