//! Whisper to whisper.cpp's ggml file, in half precision.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::path::Path;

use indicatif::ProgressBar;
use serde::Deserialize;

use super::encoding::Encoding;
use super::tensors::read_tensor_list;
use super::{read_json, renamed};

const MAGIC: usize = 0x6767_6d6c;
const FREQUENCY_BINS: usize = 201;
const NYQUIST_HERTZ: f64 = 8000.0;
const ROWS_AT_A_TIME: usize = 1024;

const NAMES: &[(&str, &str)] = &[
    ("model.", ""),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    (".layers.", ".blocks."),
    ("attn_layer_norm", "attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
];

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) vocab_size: usize,
    pub(super) d_model: usize,
    pub(super) num_mel_bins: usize,
    pub(super) max_source_positions: usize,
    pub(super) encoder_attention_heads: usize,
    pub(super) encoder_layers: usize,
    pub(super) max_target_positions: usize,
    pub(super) decoder_attention_heads: usize,
    pub(super) decoder_layers: usize,
}

pub(in crate::models) fn convert(
    source: &Path,
    output: &Path,
    bar: &ProgressBar,
) -> io::Result<()> {
    let config: Config = read_json(&source.join("config.json"))?;
    let out = &mut BufWriter::new(File::create(output)?);
    write_preamble(out, &config, read_json(&source.join("vocab.json"))?)?;
    let file = File::open(source.join("model.safetensors"))?;
    let (size, mut values) = (file.metadata()?.len(), bar.wrap_read(BufReader::new(file)));
    for tensor in read_tensor_list(&mut values, size)? {
        let mut chunks = tensor.chunks(&mut values, ROWS_AT_A_TIME);
        // The output projection is a copy of the token embedding.
        if tensor.name == "proj_out.weight" {
            chunks.try_for_each(|rows| rows.map(drop))?;
            continue;
        }
        let encoding = write_tensor_header(out, &renamed(&tensor.name, NAMES), &tensor.shape)?;
        chunks.try_for_each(|rows| out.write_all(&encoding.encode(&rows?)))?;
    }
    out.flush()
}

/// All that comes before the tensors.
pub(super) fn write_preamble(
    out: &mut impl Write,
    config: &Config,
    vocabulary: HashMap<String, usize>,
) -> io::Result<()> {
    let (width, bands) = (config.d_model, config.num_mel_bins);
    write_integers(out, [MAGIC, config.vocab_size])?;
    write_integers(out, [config.max_source_positions, width])?;
    write_integers(out, [config.encoder_attention_heads, config.encoder_layers])?;
    write_integers(out, [config.max_target_positions, width])?;
    write_integers(out, [config.decoder_attention_heads, config.decoder_layers])?;
    write_integers(out, [bands, Encoding::F16.id() as usize])?;

    write_integers(out, [bands, FREQUENCY_BINS])?;
    out.write_all(&Encoding::F32.encode(&mel_filters(bands)))?;
    write_vocabulary(out, vocabulary)
}

fn write_integers(out: &mut impl Write, all: impl IntoIterator<Item = usize>) -> io::Result<()> {
    all.into_iter().try_for_each(|one| out.write_all(&(one as u32).to_le_bytes()))
}

/// Gives the encoding in which the tensor's values must follow.
pub(super) fn write_tensor_header(
    out: &mut impl Write,
    name: &str,
    shape: &[usize],
) -> io::Result<Encoding> {
    let is_half = shape.len() > 1 && !name.ends_with("positional_embedding");
    let encoding = if is_half { Encoding::F16 } else { Encoding::F32 };
    let mut shape = shape.to_vec();
    if name.starts_with("encoder.conv") && name.ends_with(".bias") {
        shape.push(1);
    }
    write_integers(out, [shape.len(), name.len(), encoding.id() as usize])?;
    write_integers(out, shape.into_iter().rev())?;
    out.write_all(name.as_bytes())?;
    Ok(encoding)
}

/// The vocabulary spells each byte as a printable character; whisper.cpp wants the bytes.
fn write_vocabulary(out: &mut impl Write, mut ids: HashMap<String, usize>) -> io::Result<()> {
    let (printable, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, 33..=126 | 161..=172 | 174..));
    let bytes: HashMap<char, u8> = (printable.into_iter().map(|byte| (char::from(byte), byte)))
        .chain(('\u{100}'..).zip(others))
        .collect();

    ids.remove("<|endoftext|>");
    let mut tokens = Vec::from_iter(ids);
    tokens.sort_by_key(|&(_, id)| id);
    write_integers(out, [tokens.len()])?;
    for (token, _) in tokens {
        let token: Vec<u8> = token.chars().map(|character| bytes[&character]).collect();
        write_integers(out, [token.len()])?;
        out.write_all(&token)?;
    }
    Ok(())
}

/// Triangles of equal area on Slaney's mel scale: linear to 1 kHz, logarithmic above.
fn mel_filters(bands: usize) -> Vec<f32> {
    const KNEE_MEL: f64 = 15.0;
    const KNEE_HERTZ: f64 = 1000.0;
    let log_step = 6.4_f64.ln() / 27.0;
    let top_mel = KNEE_MEL + (NYQUIST_HERTZ / KNEE_HERTZ).ln() / log_step;
    let edge = |index: usize| match top_mel * index as f64 / (bands + 1) as f64 {
        mel if mel < KNEE_MEL => mel * KNEE_HERTZ / KNEE_MEL,
        mel => KNEE_HERTZ * (log_step * (mel - KNEE_MEL)).exp(),
    };
    let triangle = |band| {
        let (low, peak, high) = (edge(band), edge(band + 1), edge(band + 2));
        (0..FREQUENCY_BINS).map(move |bin| {
            let hertz = NYQUIST_HERTZ * bin as f64 / (FREQUENCY_BINS - 1) as f64;
            let height = ((hertz - low) / (peak - low)).min((high - hertz) / (high - peak));
            (height.max(0.0) * 2.0 / (high - low)) as f32
        })
    };
    (0..bands).flat_map(triangle).collect()
}
