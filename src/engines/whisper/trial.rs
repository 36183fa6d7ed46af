//! What `doctor --engines` has whisper.cpp do where there is no model.

use std::error::Error;

use whisper_rs::WhisperContext;

use crate::engines::backend::ggml;
use crate::engines::worker::GGML;
use crate::engines::{Backend, EngineError};
use crate::models::trial;

/// A random Whisper's logits for the first word of a rising tone.
pub(crate) fn logits_of_random_whisper(on: Backend) -> Result<Vec<f32>, EngineError> {
    let compute = move || -> Result<_, Box<dyn Error>> {
        let parameters = on.whisper_parameters();
        let context = WhisperContext::new_from_buffer_with_params(&trial::whisper()?, parameters)?;
        let mut state = context.create_state()?;
        let tone = (0..32_000).map(|sample| ((sample as f32).powi(2) / 40_000.0).sin() / 2.0);
        state.pcm_to_mel(&Vec::from_iter(tone), 1)?;
        state.encode(0, 1)?;
        state.decode(&[context.token_sot()], 0, 1)?;
        Ok(state.get_logits()?.to_vec())
    };
    let failed =
        |error| EngineError::Failed(format!("whisper.cpp failed: {error}{}", ggml::cause()));
    GGML.run(move || compute().map_err(failed))
}
