//! The recordings and images that a scenario names.

use std::path::PathBuf;

use super::{Input, Plot, Scenario};
use crate::audio::line::NoiseKind;

impl Scenario {
    /// Every file that its call reads, but for models. The daemon relies on this being complete.
    #[doc(hidden)]
    pub fn files_mut(&mut self) -> Vec<&mut PathBuf> {
        let mut files = Vec::new();
        if let Plot::Script(script) = &mut self.plot {
            for turn in &mut script.turns {
                files.extend(&mut turn.image);
                if let Some(Input::Recording { path, .. }) = &mut turn.input {
                    files.push(path);
                }
            }
        }
        let noise = self.line.as_mut().and_then(|line| line.noise.as_mut());
        if let Some(NoiseKind::File(path)) = noise.map(|noise| &mut noise.kind) {
            files.push(path);
        }
        files
    }
}
