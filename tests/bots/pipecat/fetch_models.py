"""Download the Piper voices and Whisper, and convert Whisper for CTranslate2.

Usage: fetch_models.py DIR [tiny|base]

The conversion reads the safetensors file with numpy, so PyTorch is not needed.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

VOICES = ("john", "ljspeech")  # the bot, the caller


def fetch_voice(name: str, models: Path) -> None:
    for suffix in (".onnx", ".onnx.json"):
        target = models / f"en_US-{name}-medium{suffix}"
        if not target.exists():
            source = hf_hub_download(
                "rhasspy/piper-voices", f"en/en_US/{name}/medium/{target.name}"
            )
            partial = target.with_suffix(".part")
            shutil.copyfile(source, partial)
            partial.rename(target)


def convert_whisper(size: str, target: Path) -> None:
    def fetch(name: str) -> Path:
        return Path(hf_hub_download(f"openai/whisper-{size}", name))

    config = json.loads(fetch("config.json").read_text(encoding="utf-8"))
    tokenizer = json.loads(fetch("tokenizer.json").read_text(encoding="utf-8"))
    weights = {
        k.removeprefix("model."): v for k, v in load_file(fetch("model.safetensors")).items()
    }

    def linear(spec: Any, *names: str) -> None:
        """Fill one layer from one or more projections, stacked; a missing bias is zero."""
        parts = [weights[f"{n}.weight"] for n in names]
        spec.weight = np.concatenate(parts)
        spec.bias = np.concatenate(
            [
                weights.get(f"{n}.bias", np.zeros(len(p), p.dtype))
                for n, p in zip(names, parts, strict=True)
            ]
        )

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def block(spec: Any, name: str) -> None:
        attention = spec.self_attention
        linear(attention.linear[0], *(f"{name}.self_attn.{p}_proj" for p in "qkv"))
        linear(attention.linear[1], f"{name}.self_attn.out_proj")
        norm(attention.layer_norm, f"{name}.self_attn_layer_norm")
        linear(spec.ffn.linear_0, f"{name}.fc1")
        linear(spec.ffn.linear_1, f"{name}.fc2")
        norm(spec.ffn.layer_norm, f"{name}.final_layer_norm")

    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    for side, name in ((spec.encoder, "encoder"), (spec.decoder, "decoder")):
        side.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
        norm(side.layer_norm, f"{name}.layer_norm")
        for i, layer in enumerate(side.layer):
            block(layer, f"{name}.layers.{i}")
    for i, layer in enumerate(spec.decoder.layer):
        cross = f"decoder.layers.{i}.encoder_attn"
        linear(layer.attention.linear[0], f"{cross}.q_proj")
        linear(layer.attention.linear[1], f"{cross}.k_proj", f"{cross}.v_proj")
        linear(layer.attention.linear[2], f"{cross}.out_proj")
        norm(layer.attention.layer_norm, f"{cross}_layer_norm")
    spec.decoder.embeddings.weight = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    ids = dict(tokenizer["model"]["vocab"])
    ids.update({token["content"]: token["id"] for token in tokenizer["added_tokens"]})
    tokens = sorted(ids, key=ids.__getitem__)
    tokens += [f"<|{i * 0.02:.2f}|>" for i in range(config["vocab_size"] - len(tokens))]
    spec.register_vocabulary(tokens)
    spec.config.suppress_ids = config["suppress_tokens"]
    spec.config.suppress_ids_begin = config["begin_suppress_tokens"]
    spec.config.lang_ids = list(range(ids["<|en|>"], ids["<|translate|>"]))
    spec.config.alignment_heads = []
    spec.validate()
    spec.optimize(quantization="int8")

    partial = target.with_suffix(".part")
    partial.mkdir(exist_ok=True)
    spec.save(str(partial))
    shutil.copyfile(fetch("tokenizer.json"), partial / "tokenizer.json")
    partial.rename(target)


def main() -> None:
    models = Path(sys.argv[1])
    size = sys.argv[2] if len(sys.argv) > 2 else "tiny"
    models.mkdir(parents=True, exist_ok=True)
    for name in VOICES:
        fetch_voice(name, models)
    if not (models / f"whisper-{size}").exists():
        convert_whisper(size, models / f"whisper-{size}")


if __name__ == "__main__":
    main()
