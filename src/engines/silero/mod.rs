//! Silero's voice activity detector: how likely each 32 ms of a stream is to be speech.

use std::sync::Arc;

use ort::session::Session;
use ort::value::TensorRef;

use super::choice::{ModelFile, installed};
use super::onnx::LazyModel;
use super::{EngineError, EngineOptions};
use crate::engine::VoiceDetector;
use crate::models::{SILERO, catalogue};

/// The samples in one frame, at 16 kHz.
pub(crate) const FRAME: usize = 512;
/// The model also sees this much of the frame before.
const CONTEXT: usize = 64;
const STATE_SHAPE: [usize; 3] = [2, 1, 128];

/// The model, which loads on first use. Clones share it, and take turns at it.
#[derive(Clone)]
pub(crate) struct Silero(Arc<LazyModel>);

impl Silero {
    pub(crate) fn find(options: &EngineOptions) -> Result<Self, EngineError> {
        let model = catalogue().known(SILERO);
        let file = ModelFile::stored("Silero".into(), model, installed(options, model)?);
        Ok(Self(Arc::new(LazyModel::new(file, options, 1)?)))
    }

    pub(crate) fn prepare(&self) -> Result<(), EngineError> {
        self.0.run(|_| Ok(()))
    }

    /// A detector for one stream.
    pub(crate) fn detector(&self) -> Box<dyn VoiceDetector> {
        Box::new(self.stream())
    }

    fn stream(&self) -> SileroStream {
        let state = vec![0.0; STATE_SHAPE.iter().product()];
        SileroStream { silero: self.clone(), window: vec![0.0; CONTEXT], state }
    }
}

/// Follows one stream of 16 kHz audio. The work is done on the calling thread.
struct SileroStream {
    silero: Silero,
    window: Vec<f32>,
    state: Vec<f32>,
}

impl VoiceDetector for SileroStream {
    fn reset(&mut self) {
        *self = self.silero.stream();
    }

    fn push(&mut self, samples: &[i16]) -> Result<Vec<f32>, EngineError> {
        let mut probabilities = Vec::new();
        for &sample in samples {
            self.window.push(f32::from(sample) / 32768.0);
            if self.window.len() == CONTEXT + FRAME {
                let step = |session: &mut Session| step(session, &self.window, &mut self.state);
                let probability = self.silero.0.run(step);
                self.window.drain(..FRAME);
                probabilities.push(probability?);
            }
        }
        Ok(probabilities)
    }
}

fn step(session: &mut Session, window: &[f32], state: &mut [f32]) -> ort::Result<f32> {
    let outputs = session.run(ort::inputs![
        "input" => TensorRef::from_array_view(([1, window.len()], window))?,
        "state" => TensorRef::from_array_view((STATE_SHAPE, &*state))?,
        "sr" => TensorRef::from_array_view(((), &[16_000_i64][..]))?,
    ])?;
    state.copy_from_slice(outputs[1].try_extract_tensor::<f32>()?.1);
    Ok(outputs[0].try_extract_tensor::<f32>()?.1[0])
}

#[cfg(test)]
mod tests;
