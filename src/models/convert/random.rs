//! Tiny language models with random weights, of the kinds that keep their context in other ways.

use super::encoding::Encoding;
use super::gguf::{self, ALIGNMENT, TensorHeader, Value};

const WIDTH: usize = 32;
const VOCABULARY: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Architecture {
    /// Gemma 3, with a window of 32 tokens.
    SlidingWindow,
    /// LFM2, with one recurrent layer and one of attention.
    Hybrid,
}

pub(crate) fn gguf(architecture: Architecture) -> Vec<u8> {
    let (name, own_keys) = match architecture {
        Architecture::SlidingWindow => (
            "gemma3",
            vec![
                ("attention.sliding_window", Value::Count(32)),
                ("attention.head_count_kv", Value::Count(1)),
            ],
        ),
        Architecture::Hybrid => (
            "lfm2",
            vec![
                ("shortconv.l_cache", Value::Count(3)),
                ("attention.head_count_kv", Value::Integers(vec![0, 1])),
            ],
        ),
    };
    let keys = [
        ("vocab_size", Value::Count(VOCABULARY as u32)),
        ("context_length", Value::Count(8192)),
        ("embedding_length", Value::Count(WIDTH as u32)),
        ("feed_forward_length", Value::Count(WIDTH as u32)),
        ("block_count", Value::Count(2)),
        ("attention.head_count", Value::Count(1)),
        ("attention.layer_norm_rms_epsilon", Value::Real(1e-5)),
    ];
    let mut metadata = vec![
        ("general.architecture".into(), Value::Text(name.into())),
        ("tokenizer.ggml.model".into(), Value::Text("no_vocab".into())),
    ];
    metadata
        .extend(keys.into_iter().chain(own_keys).map(|(key, it)| (format!("{name}.{key}"), it)));

    let shapes = shapes(architecture);
    let headers = Vec::from_iter(shapes.iter().map(|(name, shape)| TensorHeader {
        name: format!("{name}.weight"),
        shape,
        encoding: Encoding::F32,
    }));
    let mut bytes = gguf::header(&metadata, &headers);
    for header in &headers {
        let noise = |index: usize| ((bytes.len() + index * index) as f32).sin();
        bytes.extend(Encoding::F32.encode(&Vec::from_iter((0..header.size() / 4).map(noise))));
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    }
    bytes
}

fn shapes(architecture: Architecture) -> Vec<(String, Vec<usize>)> {
    let attention = "attn_q attn_k attn_v attn_output attn_q_norm attn_k_norm";
    let (last_norm, layers) = match architecture {
        Architecture::SlidingWindow => {
            let layer = format!("{attention} post_attention_norm post_ffw_norm");
            ("output_norm", [layer.clone(), layer])
        }
        Architecture::Hybrid => {
            let recurrent = "shortconv.conv shortconv.in_proj shortconv.out_proj";
            ("token_embd_norm", [recurrent.into(), attention.into()])
        }
    };
    let mut names = vec!["token_embd".to_owned(), last_norm.into()];
    for (layer, own) in layers.iter().enumerate() {
        let all = own.split(' ').chain(["attn_norm", "ffn_norm", "ffn_gate", "ffn_up", "ffn_down"]);
        names.extend(all.map(|name| format!("blk.{layer}.{name}")));
    }
    let shape = |name: &str| match name.rsplit('.').next() {
        Some("token_embd") => vec![VOCABULARY, WIDTH],
        Some("conv") => vec![WIDTH, 3],
        Some("in_proj") => vec![3 * WIDTH, WIDTH],
        _ if name.ends_with("norm") => vec![WIDTH],
        _ => vec![WIDTH, WIDTH],
    };
    names.into_iter().map(|name| (name.clone(), shape(&name))).collect()
}
