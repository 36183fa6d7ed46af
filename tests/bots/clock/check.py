"""Check the clock bot's log against a client that does its own timing.

    python check.py [CALLS_PER_CASE]

Starts a clock bot, places all the calls at once, and prints the largest differences.
"""

import asyncio
import base64
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from time import monotonic

import numpy as np
from websockets.asyncio.client import connect

RATE, FRAME = 16000, 320
TOLERANCE_MS = 10
CASES = {  # the options, and the gap they should give
    "plain": ("delay_ms=500", 500),
    "lead": ("delay_ms=500&lead_ms=250", 750),
    "burst": ("delay_ms=500&lead_ms=250&burst=1", 750),
    "skewed": ("delay_ms=900&bot_started_early_ms=200&user_stopped_late_ms=600", 900),
}
SPEECH = ((3210, 12345), (40111, 48000))  # in samples: a turn, then a barge-in


async def call(url: str, offset_s: float) -> tuple[float, float]:
    """The gap and the barge-in stop time, in ms, as the client sees them."""
    await asyncio.sleep(offset_s)
    mic = np.zeros(RATE * 16 // 5, np.int16)
    for start, end in SPEECH:
        mic[start:end] = 8000
    sent: list[float] = []
    async with connect(url, proxy=None) as socket:

        async def talk() -> None:
            began = monotonic()
            for i, frame in enumerate(mic.reshape(-1, FRAME)):
                await asyncio.sleep(began + i * FRAME / RATE - monotonic())
                audio = base64.b64encode(frame.data).decode()
                data = {"base64Audio": audio, "sampleRate": RATE, "numChannels": 1}
                sent.append(monotonic())
                await socket.send(json.dumps({"type": "raw-audio", "data": data}))
            await socket.close()

        talking = asyncio.create_task(talk())
        heard = interrupted = ends_at = 0.0
        async for text in socket:
            now, message = monotonic(), json.loads(text)
            if message["type"] == "bot-interrupted":
                interrupted = now
            elif message["type"] == "eval-bot-audio" and not heard:
                pcm = np.frombuffer(base64.b64decode(message["data"]["audio"]), np.int16)
                rate, starts_at = message["data"]["sampleRate"], max(now, ends_at)
                ends_at = starts_at + len(pcm) / rate
                if pcm.any():
                    heard = starts_at + np.flatnonzero(pcm)[0] / rate
        await talking

    def said(sample: int) -> float:
        return sent[sample // FRAME] + sample % FRAME / RATE

    return (heard - said(SPEECH[0][1])) * 1000, (interrupted - said(SPEECH[1][0])) * 1000


async def place_calls(url: str, count: int) -> dict[str, tuple[float, float]]:
    common = "capture_bot_audio=1&no_greeting=1&repeat=3&barge_stop_ms=250"
    urls = {
        f"{name}-{i}": f"{url}?{common}&{query}&tag={name}-{i}"
        for name, (query, _) in CASES.items()
        for i in range(count)
    }
    seen = await asyncio.gather(*(call(u, i * 0.013) for i, u in enumerate(urls.values())))
    return dict(zip(urls, seen, strict=True))


def main() -> int:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "truth.jsonl")
        script = Path(__file__).with_name("clock_bot.py")
        command = [sys.executable, str(script), "--port", "0", "--log", str(log)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as bot:
            try:
                assert bot.stderr is not None
                seen = asyncio.run(place_calls(bot.stderr.readline().split()[-1], count))
            finally:
                bot.terminate()
        truth = {(x["tag"], x["event"]): x for x in map(json.loads, log.read_text().splitlines())}

    worst = 0.0
    for name, (_, planned) in CASES.items():
        errors = []
        for tag in (f"{name}-{i}" for i in range(count)):
            gap, stop = truth[tag, "turn"]["gap_ms"], truth[tag, "barge_in"]["stop_ms"]
            errors.append([gap - planned, seen[tag][0] - gap, stop - 250, seen[tag][1] - stop])
        a, b, c, d = np.abs(errors).max(axis=0)
        print(f"{name:7} gap: log-plan {a:.1f}, client-log {b:.1f}; stop: {c:.1f}, {d:.1f} (ms)")
        worst = max(worst, b, d)
    return int(worst > TOLERANCE_MS)


if __name__ == "__main__":
    sys.exit(main())
