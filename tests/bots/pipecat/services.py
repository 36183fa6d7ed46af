"""The bot's Whisper, rules and Piper behind OpenAI's HTTP API, for bots of other frameworks.

python services.py --port 22110        BOT_FAULTS plants `wrong-answer` or `no-tool`
"""

import argparse
import io
import json
import os
import uuid
from typing import Any

import numpy as np
import rules
import speech
import uvicorn
from fastapi import FastAPI, Response, UploadFile
from faster_whisper import decode_audio

VOICE = "en_US-john-medium"
SPEECH_RATE = 24000
FAULTS = frozenset(os.environ.get("BOT_FAULTS", "").split(","))

app = FastAPI()


@app.post("/v1/audio/transcriptions")
def hear(file: UploadFile) -> dict[str, str]:
    samples = decode_audio(io.BytesIO(file.file.read()))
    return {"text": speech.transcribe((samples * 32767).astype(np.int16).tobytes())}


@app.post("/v1/audio/speech")
def say(request: dict[str, Any]) -> Response:
    own = np.frombuffer(speech.synthesize(VOICE, request["input"]), np.int16)
    ratio = SPEECH_RATE / speech.piper(VOICE).config.sample_rate
    samples = np.fft.irfft(np.fft.rfft(own), round(len(own) * ratio)) * ratio
    return Response(samples.clip(-32768, 32767).astype("<i2").tobytes(), media_type="audio/pcm")


@app.post("/v1/chat/completions")
def answer(request: dict[str, Any]) -> Response:
    reply = rules.respond(request["messages"], FAULTS)
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [
            {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        ]
    ending = {"index": 0, "finish_reason": "tool_calls" if reply.tool else "stop"}
    head = {"id": uuid.uuid4().hex, "created": 0, "model": "rules"}
    if not request.get("stream"):
        whole = json.dumps({**head, "choices": [{**ending, "message": message}]})
        return Response(whole, media_type="application/json")
    chunk = json.dumps({**head, "choices": [{**ending, "delta": message}]})
    return Response(f"data: {chunk}\n\ndata: [DONE]\n\n", media_type="text/event-stream")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=22110)
    speech.transcribe(bytes(16000))
    speech.synthesize(VOICE, rules.FILLER)
    uvicorn.run(app, host="127.0.0.1", port=parser.parse_args().port)
