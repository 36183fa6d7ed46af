//! What `doctor --engines` has llama.cpp do.

use std::time::{Duration, Instant};

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;

use super::LanguageModel;
use super::context::{BATCH, Context, failed};
use crate::engines::backend::ggml;
use crate::engines::worker::GGML;
use crate::engines::{Backend, EngineError};
use crate::models::{Quantization, trial};

fn tokens(count: usize) -> Vec<LlamaToken> {
    (0..count).map(|index| LlamaToken((index * 37 % trial::VOCABULARY) as i32)).collect()
}

/// A random model's logits after a prompt and after one token more, which take different kernels.
pub(crate) fn logits_of_random_model(
    quantization: Quantization,
    on: Backend,
) -> Result<Vec<f32>, EngineError> {
    GGML.run(move || {
        let file = tempfile::NamedTempFile::new().map_err(failed)?;
        std::fs::write(&file, trial::language_model(quantization)).map_err(failed)?;
        let parameters = on.llama_parameters().map_err(failed)?.with_use_mmap(false);
        let model = LlamaModel::load_from_file(ggml::started(), &file, &parameters);
        let (model, mut slot) = (Box::leak(Box::new(model.map_err(failed)?)), None);
        let (context, mut logits) = (Context::with_room(&mut slot, model, 1, BATCH)?, Vec::new());
        for batch in [tokens(100), tokens(1)] {
            context.read(&[batch])?;
            logits.extend(context.inner().get_logits_ith(-1));
        }
        Ok(logits)
    })
}

impl LanguageModel {
    pub(crate) const TIMED_TOKENS: usize = BATCH;

    /// How long the model takes to read one whole batch.
    pub(crate) fn time_a_batch(&self) -> Result<Duration, EngineError> {
        self.on_worker(|model, weights| {
            let mut slot = None;
            let context = Context::with_room(&mut slot, &weights.model, model.threads(), BATCH)?;
            let mut read = |count| {
                let start = Instant::now();
                context.read_exactly(&[&tokens(count)])?;
                // A GPU has finished only once its logits are asked for.
                let _ = context.inner().get_logits_ith(-1);
                Ok(start.elapsed())
            };
            // The first reading pages the weights in.
            read(BATCH / 8).and_then(|_| read(BATCH))
        })
    }
}
