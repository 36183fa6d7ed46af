"""Hugging Face's speech-to-speech as a Realtime server, on the bot's services.py and offline."""

import sys
from pathlib import Path

import silero_vad
import torch

SERVICES = "http://127.0.0.1:22110/v1"
SETTINGS = {
    "host": "127.0.0.1",
    "port": "22120",
    "device": "cpu",
    "smart_turn": "false",
    "enable_live_transcription": "false",
    "min_silence_ms": "500",
    "stt": "openai",
    "openai_stt_base_url": SERVICES,
    "tts": "openai",
    "openai_tts_base_url": SERVICES,
    "llm_backend": "chat-completions",
    "model_name": "rules",
    "responses_api_base_url": SERVICES,
    "responses_api_api_key": "-",
}


def prevent_downloads() -> None:
    """Empty models split plain sentences well enough, and Silero's package holds its weights."""
    models = Path(sys.prefix) / "nltk_data"
    sentences = models / "tokenizers/punkt_tab/english"
    for folder in (sentences, models / "taggers/averaged_perceptron_tagger_eng"):
        folder.mkdir(parents=True, exist_ok=True)
    for name in ("abbrev_types.txt", "collocations.tab", "ortho_context.tab", "sent_starters.txt"):
        (sentences / name).touch()
    torch.hub.load = lambda *_, **__: (silero_vad.load_silero_vad(onnx=True), None)


if __name__ == "__main__":
    prevent_downloads()
    from speech_to_speech.cli import main

    sys.argv[1:] = ["serve", *(f"--{name}={value}" for name, value in SETTINGS.items())]
    main()
