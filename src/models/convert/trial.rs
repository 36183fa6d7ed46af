//! Small models with random weights, on which two back ends can be compared with no download.

use std::io;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::gguf::{self, ALIGNMENT, TensorHeader, Value};
use super::llama::Quantization;
use super::whisper::{Config, write_preamble, write_tensor_header};

/// One block of the widest quantization, and four heads of the usual size.
const WIDTH: usize = 256;
const HEADS: usize = 4;
pub(crate) const VOCABULARY: usize = 512;

/// Weights that keep each layer's output about as large as its input.
fn weights(shape: &[usize], random: &mut ChaCha8Rng) -> Vec<f32> {
    let inputs: usize = shape[1..].iter().product();
    let bound = (3.0 / inputs as f32).sqrt();
    (0..shape[0] * inputs).map(|_| random.random_range(-bound..bound)).collect()
}

/// A Llama of two layers, as a GGUF file.
pub(crate) fn language_model(quantization: Quantization) -> Vec<u8> {
    let mut metadata = vec![
        ("general.architecture".into(), Value::Text("llama".into())),
        ("tokenizer.ggml.model".into(), Value::Text("no_vocab".into())),
        ("llama.attention.layer_norm_rms_epsilon".into(), Value::Real(1e-5)),
    ];
    let counts = [
        ("vocab_size", VOCABULARY),
        ("context_length", 1024),
        ("embedding_length", WIDTH),
        ("feed_forward_length", WIDTH),
        ("block_count", 2),
        ("attention.head_count", HEADS),
    ];
    metadata
        .extend(counts.map(|(key, count)| (format!("llama.{key}"), Value::Count(count as u32))));

    let of_a_layer = "attn_norm attn_q attn_k attn_v attn_output ffn_norm ffn_gate ffn_up ffn_down";
    let layers =
        (0..2).flat_map(|at| of_a_layer.split(' ').map(move |it| format!("blk.{at}.{it}")));
    let names = ["token_embd".into(), "output_norm".into()].into_iter().chain(layers);
    let headers = Vec::from_iter(names.map(|name: String| {
        let shape: &[usize] = match &*name {
            "token_embd" => &[VOCABULARY, WIDTH],
            name if name.ends_with("norm") => &[WIDTH],
            _ => &[WIDTH, WIDTH],
        };
        let name = name + ".weight";
        TensorHeader { encoding: quantization.encoding_of(&name, shape), name, shape }
    }));
    let (mut bytes, mut random) = (gguf::header(&metadata, &headers), ChaCha8Rng::seed_from_u64(0));
    for header in &headers {
        bytes.extend(header.encoding.encode(&weights(header.shape, &mut random)));
        bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
    }
    bytes
}

/// A Whisper with one layer in each half, in whisper.cpp's format.
pub(crate) fn whisper() -> io::Result<Vec<u8>> {
    let config = Config {
        vocab_size: 51_864,
        d_model: WIDTH,
        num_mel_bins: 80,
        max_source_positions: 1500,
        encoder_attention_heads: HEADS,
        encoder_layers: 1,
        max_target_positions: 448,
        decoder_attention_heads: HEADS,
        decoder_layers: 1,
    };
    let mut tensors = vec![
        ("encoder.positional_embedding".to_owned(), vec![config.max_source_positions, WIDTH]),
        ("decoder.positional_embedding".into(), vec![config.max_target_positions, WIDTH]),
        ("decoder.token_embedding.weight".into(), vec![config.vocab_size, WIDTH]),
    ];
    let mut add = |name: String, shape: &[usize]| {
        tensors.push((format!("{name}.weight"), shape.into()));
        tensors.extend((!name.ends_with("key")).then(|| (format!("{name}.bias"), vec![shape[0]])));
    };
    add("encoder.conv1".into(), &[WIDTH, config.num_mel_bins, 3]);
    add("encoder.conv2".into(), &[WIDTH, WIDTH, 3]);
    for (half, last, attentions) in
        [("encoder", "ln_post", &["attn"][..]), ("decoder", "ln", &["attn", "cross_attn"])]
    {
        let block = format!("{half}.blocks.0");
        add(format!("{half}.{last}"), &[WIDTH]);
        add(format!("{block}.mlp_ln"), &[WIDTH]);
        add(format!("{block}.mlp.0"), &[4 * WIDTH, WIDTH]);
        add(format!("{block}.mlp.2"), &[WIDTH, 4 * WIDTH]);
        for attention in attentions {
            add(format!("{block}.{attention}_ln"), &[WIDTH]);
            for part in ["query", "key", "value", "out"] {
                add(format!("{block}.{attention}.{part}"), &[WIDTH, WIDTH]);
            }
        }
    }
    let (mut bytes, mut random) = (Vec::new(), ChaCha8Rng::seed_from_u64(0));
    write_preamble(&mut bytes, &config, Default::default())?;
    for (name, shape) in tensors {
        let encoding = write_tensor_header(&mut bytes, &name, &shape)?;
        // Biases of full size would drown the sound, and so hide a fault of the encoder's.
        let scale = if name.ends_with("bias") { 0.02 } else { 1.0 };
        let values = weights(&shape, &mut random).into_iter().map(|value| value * scale);
        bytes.extend(encoding.encode(&Vec::from_iter(values)));
    }
    Ok(bytes)
}
