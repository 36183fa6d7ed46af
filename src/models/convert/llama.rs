//! The catalogue's Llama-shaped models, with byte-level BPE tokenizers, to quantized GGUF.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::Deserialize;

use super::encoding::Encoding;
use super::gguf::{self, ALIGNMENT, TensorHeader, Value};
use super::tensors::Tensor;
use super::{read_json, renamed};

const NAMES: &[(&str, &str)] = &[
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub(crate) enum Quantization {
    Q4_0,
    #[serde(rename = "Q5_K")]
    Q5K,
    Q8_0,
}

impl Quantization {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Q4_0 => "Q4_0",
            Self::Q5K => "Q5_K",
            Self::Q8_0 => "Q8_0",
        }
    }

    fn file_type(self) -> u32 {
        match self {
            Self::Q4_0 => llama_cpp_sys_2::LLAMA_FTYPE_MOSTLY_Q4_0,
            Self::Q5K => llama_cpp_sys_2::LLAMA_FTYPE_MOSTLY_Q5_K_S,
            Self::Q8_0 => llama_cpp_sys_2::LLAMA_FTYPE_MOSTLY_Q8_0,
        }
    }

    /// The logits come straight from the vocabulary's matrices, so those keep more bits.
    pub(super) fn encoding_of(self, name: &str, shape: &[usize]) -> Encoding {
        let wanted = match self {
            _ if shape.len() == 1 => Encoding::F32,
            Self::Q8_0 => Encoding::Q8_0,
            _ if matches!(name, "token_embd.weight" | "output.weight") => Encoding::Q6K,
            Self::Q4_0 => Encoding::Q4_0,
            Self::Q5K => Encoding::Q5K,
        };
        if shape.last().is_some_and(|&row| wanted.fits(row)) { wanted } else { Encoding::F16 }
    }
}

#[derive(Deserialize)]
struct Config {
    model_type: String,
    vocab_size: u32,
    max_position_embeddings: u32,
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: u32,
    rms_norm_eps: f32,
    rope_theta: f32,
    // Granite is a Llama with these four scales.
    attention_multiplier: Option<f32>,
    embedding_multiplier: Option<f32>,
    residual_multiplier: Option<f32>,
    logits_scaling: Option<f32>,
}

impl Config {
    fn head_size(&self) -> u32 {
        self.hidden_size / self.num_attention_heads
    }
}

/// How one model is converted: a header, and then each tensor in turn.
pub(in crate::models) struct Recipe {
    pub(in crate::models) header: Vec<u8>,
    quantization: Quantization,
    head_size: usize,
}

impl Recipe {
    /// `source` is the folder with the model's settings and tokenizer.
    pub(in crate::models) fn new<'a>(
        name: &str,
        source: &Path,
        (quantization, pre_tokenizer): (Quantization, &str),
        tensors: impl Iterator<Item = &'a Tensor>,
    ) -> io::Result<Self> {
        let config: Config = read_json(&source.join("config.json"))?;
        let mut metadata = vec![
            ("general.architecture".into(), Value::Text(config.model_type.clone())),
            ("general.name".into(), Value::Text(name.into())),
            ("general.file_type".into(), Value::Count(quantization.file_type())),
            ("general.quantization_version".into(), Value::Count(2)),
        ];
        metadata.extend(shape_metadata(&config));
        metadata.extend(tokenizer_metadata(source, config.vocab_size as usize, pre_tokenizer)?);
        let headers = Vec::from_iter(tensors.map(|tensor| header_of(tensor, quantization)));
        let header = gguf::header(&metadata, &headers);
        Ok(Self { header, quantization, head_size: config.head_size() as usize })
    }

    /// Converts `tensor`, whose values come next in `source`.
    pub(in crate::models) fn write_tensor(
        &self,
        tensor: &Tensor,
        source: &mut impl Read,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let header = header_of(tensor, self.quantization);
        let is_rotated = header.name.contains(".attn_q.") || header.name.contains(".attn_k.");
        for head in tensor.chunks(source, self.head_size) {
            let head = if is_rotated { interleaved(&head?, tensor.row_length()) } else { head? };
            out.write_all(&header.encoding.encode_in_parallel(&head))?;
        }
        out.write_all(&vec![0; header.size().next_multiple_of(ALIGNMENT) - header.size()])
    }
}

fn header_of(tensor: &Tensor, quantization: Quantization) -> TensorHeader<'_> {
    let (name, shape) = (renamed(&tensor.name, NAMES), &tensor.shape);
    TensorHeader { encoding: quantization.encoding_of(&name, shape), name, shape }
}

/// Rotary embedding pairs a head's two halves in the source, and neighbouring rows in llama.cpp.
fn interleaved(head: &[f32], row_length: usize) -> Vec<f32> {
    let (first, second) = head.split_at(head.len() / 2);
    let pairs = first.chunks(row_length).zip(second.chunks(row_length));
    pairs.flat_map(<[_; 2]>::from).collect::<Vec<_>>().concat()
}

fn shape_metadata(config: &Config) -> impl Iterator<Item = (String, Value)> {
    let scales = [
        ("attention.scale", config.attention_multiplier),
        ("embedding_scale", config.embedding_multiplier),
        ("residual_scale", config.residual_multiplier),
        ("logit_scale", config.logits_scaling),
    ];
    [
        ("vocab_size", Value::Count(config.vocab_size)),
        ("context_length", Value::Count(config.max_position_embeddings)),
        ("embedding_length", Value::Count(config.hidden_size)),
        ("feed_forward_length", Value::Count(config.intermediate_size)),
        ("block_count", Value::Count(config.num_hidden_layers)),
        ("attention.head_count", Value::Count(config.num_attention_heads)),
        ("attention.head_count_kv", Value::Count(config.num_key_value_heads)),
        ("attention.layer_norm_rms_epsilon", Value::Real(config.rms_norm_eps)),
        ("rope.freq_base", Value::Real(config.rope_theta)),
        ("rope.dimension_count", Value::Count(config.head_size())),
    ]
    .into_iter()
    .chain(scales.into_iter().filter_map(|(key, scale)| Some((key, Value::Real(scale?)))))
    .map(|(key, value)| (format!("{}.{key}", config.model_type), value))
}

#[derive(Deserialize)]
struct Tokenizer {
    model: BytePairs,
    added_tokens: Vec<AddedToken>,
}

#[derive(Deserialize)]
struct BytePairs {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair([String; 2]),
}

#[derive(Deserialize)]
struct AddedToken {
    id: usize,
    content: String,
    special: bool,
}

#[derive(Deserialize)]
struct TokenizerConfig {
    bos_token: Option<String>,
    eos_token: Option<String>,
    unk_token: Option<String>,
    pad_token: Option<String>,
    #[serde(default)]
    add_bos_token: bool,
    chat_template: Option<String>,
}

fn tokenizer_metadata(
    source: &Path,
    vocabulary_size: usize,
    pre_tokenizer: &str,
) -> io::Result<Vec<(String, Value)>> {
    const NORMAL: i32 = 1;
    const CONTROL: i32 = 3;
    const USER_DEFINED: i32 = 4;
    const UNUSED: i32 = 5;

    let tokenizer: Tokenizer = read_json(&source.join("tokenizer.json"))?;
    let config: TokenizerConfig = read_json(&source.join("tokenizer_config.json"))?;
    let mut tokens = Vec::from_iter((0..vocabulary_size).map(|id| format!("[PAD{id}]")));
    let mut types = vec![UNUSED; vocabulary_size];
    for (token, id) in tokenizer.model.vocab {
        (tokens[id], types[id]) = (token, NORMAL);
    }
    for AddedToken { id, content, special } in tokenizer.added_tokens {
        (tokens[id], types[id]) = (content, if special { CONTROL } else { USER_DEFINED });
    }
    let merges = tokenizer.model.merges.into_iter().map(|merge| match merge {
        Merge::Joined(merge) => merge,
        Merge::Pair(pair) => pair.join(" "),
    });
    let template = match config.chat_template {
        Some(template) => template,
        None => fs::read_to_string(source.join("chat_template.jinja"))?,
    };

    let mut metadata = Vec::new();
    for (key, token) in [
        ("ggml.bos_token_id", config.bos_token),
        ("ggml.eos_token_id", config.eos_token),
        ("ggml.unknown_token_id", config.unk_token),
        ("ggml.padding_token_id", config.pad_token),
    ] {
        let id = token.and_then(|token| tokens.iter().position(|other| *other == token));
        metadata.extend(id.map(|id| (key, Value::Count(id as u32))));
    }
    metadata.extend([
        ("ggml.model", Value::Text("gpt2".into())),
        ("ggml.pre", Value::Text(pre_tokenizer.into())),
        ("ggml.tokens", Value::Texts(tokens)),
        ("ggml.token_type", Value::Integers(types)),
        ("ggml.merges", Value::Texts(merges.collect())),
        ("ggml.add_bos_token", Value::Flag(config.add_bos_token)),
        ("chat_template", Value::Text(template)),
    ]);
    Ok(metadata.into_iter().map(|(key, value)| (format!("tokenizer.{key}"), value)).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_heads_halves_become_neighbouring_rows() {
        let rows = [0., 0., 1., 1., 2., 2., 3., 3.];
        assert_eq!(super::interleaved(&rows, 2), [0., 0., 2., 2., 1., 1., 3., 3.]);
    }
}
