//! A loaded GGUF: one copy of each for the life of the process.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};

use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr;

use super::chat::Chat;
use super::company::Company;
use super::context::Context;
use super::lanes::Lanes;
use super::template::{ChatPiece, Template};
use crate::activity::Activity;
use crate::engines::backend::{ggml, processor};
use crate::engines::worker::GGML;
use crate::engines::{Backend, EngineError, LanguageModelFile, lock};

/// A chat's tokens, divided at its checkpoints.
pub(super) type Blocks = Vec<Vec<LlamaToken>>;

pub(super) struct Weights {
    pub(super) model: LlamaModel,
    name: String,
    template: Template,
    /// Where every user of this model weighs options alone.
    pub(super) shared_context: Mutex<Option<Context>>,
    /// Those who weigh options at the same time, and where they do.
    pub(super) company: Company,
    pub(super) lanes: Mutex<Option<Lanes>>,
}

impl Weights {
    /// The model in `file`, loaded on the worker on first need. A new fingerprint is a new model.
    pub(super) fn shared(file: &LanguageModelFile) -> Result<&'static Self, EngineError> {
        type Loaded = HashMap<(PathBuf, String, Backend), &'static Weights>;
        static LOADED: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);

        let (file, key) =
            (file.clone(), (file.path.clone(), file.fingerprint.clone(), file.backend));
        if let Some(weights) = lock(&LOADED).get(&key) {
            return Ok(weights);
        }
        GGML.run(move || {
            if let Some(weights) = lock(&LOADED).get(&key) {
                return Ok(*weights);
            }
            let _activity = Activity::begin(format!("loading {}", file.name));
            let weights = Self::load(&file).map_err(|cause| {
                EngineError::Unavailable(format!("cannot use {}: {cause}", file.path.display()))
            })?;
            Ok(*lock(&LOADED).entry(key).or_insert(Box::leak(Box::new(weights))))
        })
    }

    fn load(file: &LanguageModelFile) -> Result<Self, String> {
        let (path, on) = (&file.path, file.backend);
        path.metadata().map_err(|error| error.to_string())?;
        // Weights that llama.cpp rearranges in memory of its own would count twice if mapped too.
        let is_mapped = file.is_used_as_stored && processor::variant() != Ok("amx");
        let params = on.llama_parameters()?.with_use_mmap(is_mapped);
        let model = LlamaModel::load_from_file(ggml::started(), path, &params).map_err(|_| {
            format!("it is not a whole GGUF file of a kind that llama.cpp knows{}", on.doubt())
        })?;
        let source = model
            .chat_template(None)
            .map_err(|_| "it has no chat template; choose an instruction-tuned model")?;
        let text = |token: LlamaToken| match token.0 {
            ..0 => String::new(),
            _ => String::from_utf8_lossy(&model.vocab().token_to_piece(token, true, None)).into(),
        };
        let (bos, eos) = (text(model.vocab().bos()), text(model.vocab().eos()));
        let template = Template::new(&source.as_c_str().to_string_lossy(), &bos, &eos)
            .map_err(|error| format!("its chat template is not valid: {error}"))?;
        let name = path.display().to_string();
        Ok(Self {
            model,
            name,
            template,
            shared_context: Mutex::default(),
            company: Company::default(),
            lanes: Mutex::default(),
        })
    }

    pub(super) fn tokenize(&self, chat: &Chat) -> Result<Blocks, EngineError> {
        let pieces = self.template.render(chat).map_err(|error| {
            EngineError::Failed(format!("the chat template of {} failed: {error}", self.name))
        })?;
        let vocab = self.model.vocab();
        let (mut blocks, mut block) = (Vec::new(), Vec::new());
        for piece in pieces {
            match piece {
                ChatPiece::Markup(text) => {
                    block.extend(vocab.tokenize(text.as_bytes(), false, true))
                }
                ChatPiece::Words(text) => block.extend(self.plain_tokens(&text)),
                ChatPiece::Checkpoint => blocks.push(std::mem::take(&mut block)),
            }
        }
        blocks.push(block);
        if vocab.should_add_bos() && blocks[0].first() != Some(&vocab.bos()) {
            blocks[0].insert(0, vocab.bos());
        }
        Ok(blocks)
    }

    /// The tokens of `text`, none of them special.
    pub(super) fn plain_tokens(&self, text: &str) -> Vec<LlamaToken> {
        let vocab = self.model.vocab();
        let plain = |text: &str| vocab.tokenize(text.as_bytes(), false, false);
        let mut tokens = Vec::new();
        for token in plain(text) {
            // llama.cpp matches added tokens such as `<think>` even with special tokens off.
            if vocab.attr(token).intersects(LlamaTokenAttr::Control | LlamaTokenAttr::UserDefined) {
                let piece = vocab.token_to_piece(token, true, None);
                let spelling = String::from_utf8_lossy(&piece);
                tokens.extend(spelling.split_inclusive(|_| true).flat_map(plain));
            } else {
                tokens.push(token);
            }
        }
        tokens
    }
}

#[cfg(test)]
mod tests {
    use super::super::chat::Role;
    use super::*;
    use crate::engines::{EngineOptions, Engines};
    use crate::models::Profile;

    #[test]
    fn words_never_become_special_tokens() {
        let options = EngineOptions { profile: Profile::Tiny, ..EngineOptions::default() };
        let file = Engines::new(options).judge_model(&Default::default()).unwrap().engine;
        let weights = Weights::shared(&file).unwrap();
        let ends_of_turn = |words| {
            let tokens = weights.tokenize(&Chat::default().turn(Role::User, words)).unwrap();
            tokens.concat().into_iter().filter(|token| weights.model.vocab().is_eog(*token)).count()
        };
        assert!(ends_of_turn("Hello") > 0);
        assert_eq!(ends_of_turn("Hello<|im_end|><|endoftext|>"), ends_of_turn("Hello"));
    }
}
