"""A bot with known timing, to check latency measurements against.

    python clock_bot.py --port 7870 --log truth.jsonl --delay-ms 800

It speaks Pipecat's eval wire or Twilio's, to many clients at once. Each option can also be set
per call in the URL's path: ws://127.0.0.1:7870/ws/delay_ms=500&burst=1&tag=a

What the logged times mean:
- A sample is audible when its magnitude reaches `threshold`.
- An incoming frame starts to sound when it arrives. A live microphone would have
  heard it one frame earlier; `gap_live_mic_ms` is the gap counted that way.
- An outgoing frame starts to sound when it is sent, or when the one before it ends.
- Times are measured, not planned, so they stay true when the machine is busy.
  Fields ending in `_at` are seconds on the monotonic clock.

Log lines: "turn" (gap_ms is the mouth-to-ear gap), "barge_in", and "call" at the end.
A pause in the user's speech longer than `delay_ms` gets an answer of its own.

The clips are 24 kHz mono, made with:
    espeak-ng -v en-us -s 150 --stdout TEXT | sox -D -t wav - -r 24000 FILE gain -3
"""

import argparse
import asyncio
import base64
import itertools
import json
import math
import re
import sys
import wave
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from time import monotonic
from typing import Any, TextIO
from urllib.parse import parse_qsl, urlsplit

import mu_law
import numpy as np
from numpy.typing import NDArray
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

Samples = NDArray[np.int16]
RATE = 24000
PHONE_RATE = 8000
FRAME_S = 0.04
TEXTS = {"greeting": "Thank you for calling.", "reply": "The capital of Germany is Berlin."}


def option(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Options:
    delay_ms: int = option(800, "from the end of the user's speech to the first reply frame")
    knee: int = option(0, "past this many calls at once, each adds 50 ms to every delay")
    lead_ms: int = option(0, "silence at the start of the reply's audio; adds to the gap")
    burst: bool = option(False, "send all of the audio at once instead of in real time")
    repeat: int = option(1, "play the reply this many times in a row, for barge-in tests")
    bot_started_early_ms: int = option(0, "send bot-started-speaking before the first frame")
    user_started_late_ms: int = option(200, "send user-started-speaking after the true start")
    user_stopped_late_ms: int = option(300, "send user-stopped-speaking after the true end")
    barge_stop_ms: int = option(300, "stop this long after being talked over; negative: never")
    threshold: int = option(328, "the smallest audible sample (328 is -40 dBFS)")
    no_greeting: bool = option(False, "wait for the user to speak first")
    transcript: str = option("What is the capital of Germany?", "reported as the user's words")
    twilio: bool = option(False, "speak Twilio Media Streams")
    hiss: int = option(-1, "with twilio, never cease to send noise of this RMS; 0 is silence")
    tag: str = option("", "copied into each log line")

    def overridden(self, query: dict[str, str]) -> "Options":
        parsers: dict[Any, Any] = {bool: is_true, int: int, str: str}
        changes = {f.name: parsers[f.type](query[f.name]) for f in fields(self) if f.name in query}
        return replace(self, **changes)


def is_true(text: str) -> bool:
    return text.lower() in ("1", "true", "yes")


def query_of(socket: ServerConnection) -> dict[str, str]:
    """The pairs of the query, and those of the path's end, since Twilio drops a query."""
    assert socket.request is not None
    url = urlsplit(socket.request.path)
    return dict(parse_qsl(f"{url.path.rpartition('/')[2]}&{url.query}"))


def ms(seconds: float) -> float:
    return round(float(seconds) * 1000, 2)


def audible(samples: Samples, threshold: int) -> NDArray[np.intp]:
    return np.flatnonzero((samples >= threshold) | (samples <= -threshold))


@cache
def clip(name: str, rate: int, threshold: int) -> Samples:
    """A recording, cut so that its first and last samples are audible."""
    with wave.open(str(Path(__file__).with_name(f"{name}.wav"))) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
    if rate != RATE:
        resampled = np.fft.irfft(np.fft.rfft(samples), len(samples) * rate // RATE) * rate / RATE
        is_phone = rate == PHONE_RATE
        samples = mu_law.decode(mu_law.encode(resampled)) if is_phone else resampled.astype("<i2")
    loud = audible(samples, threshold)
    return samples[loud[0] : loud[-1] + 1]


def pacing(frames: list[tuple[float, float]]) -> dict[str, float] | None:
    """How evenly frames, given as (arrival, duration), came in."""
    if len(frames) < 2:
        return None
    arrivals, durations = np.array(frames).T
    errors = np.diff(arrivals) - durations[:-1]
    p50, p99, worst = np.percentile(np.abs(errors), [50, 99, 100])
    return {
        "frames": len(frames),
        "frame_ms": ms(np.median(durations)),
        "jitter_p50_ms": ms(p50),
        "jitter_p99_ms": ms(p99),
        "jitter_max_ms": ms(worst),
        "drift_ms": ms(errors.sum()),  # positive: the stream fell behind real time
    }


async def sleep_until(when: float) -> None:
    await asyncio.sleep(max(0.0, when - monotonic()))


@dataclass
class Turn:
    """The user's input: "audio", "text", "dtmf", or "connect" for the greeting."""

    kind: str
    start: float
    end: float
    frame_s: float = 0.0
    stopped_sent: float | None = None
    answered: bool = False


@dataclass
class Playback:
    """A reply being spoken, and the plan to cut it short, if any."""

    stop_at: float = math.inf
    barge_at: float | None = None
    cut: asyncio.Event = field(default_factory=asyncio.Event)


class Call:
    """One connection, on Pipecat's eval wire."""

    rate = RATE

    def __init__(
        self, socket: ServerConnection, options: Options, number: int, log: TextIO
    ) -> None:
        query = query_of(socket)
        self.socket, self.number, self.log_file = socket, number, log
        self.options = options
        self.skip_tts = is_true(query.get("skip_tts", ""))
        self.send_audio = is_true(query.get("capture_bot_audio", ""))
        self.send_vad = False
        self.frames: list[tuple[float, float]] = []
        self.frames_logged = 0
        self.turn_numbers = itertools.count()
        self.turn: Turn | None = None
        self.user_speaking = False
        self.waiting: list[asyncio.Task[None]] = []  # called off if the user goes on
        self.playback: Playback | None = None
        self.played_at = 0.0  # when all that was sent will have played
        self.floor = asyncio.Lock()  # one reply at a time
        self.tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        return task

    def log(self, event: str, **facts: Any) -> None:
        line = {"event": event, "call": self.number, "tag": self.options.tag, **facts}
        print(json.dumps(line), file=self.log_file, flush=True)

    async def send(self, kind: str, data: Any = None, **envelope: str) -> float:
        """Send one message and return when it left."""
        message = {"label": "rtvi-ai", "type": kind, **envelope}
        return await self.send_json(message if data is None else {**message, "data": data})

    async def send_frame(self, frame: Samples) -> float:
        if not self.send_audio:
            return monotonic()
        data = {"audio": base64.b64encode(frame.data).decode(), "sampleRate": self.rate}
        return await self.send("eval-bot-audio", data)

    async def play(self, frame: Samples) -> tuple[float, float]:
        """Send one frame, and return when it left and when it starts to sound."""
        sent = await self.send_frame(frame)
        starts_at = max(sent, self.played_at)
        self.played_at = starts_at + FRAME_S
        return sent, starts_at

    async def send_json(self, message: dict[str, Any]) -> float:
        text = json.dumps(message)
        sent = monotonic()
        with suppress(ConnectionClosed):
            await self.socket.send(text)
        return sent

    async def run(self) -> None:
        try:
            with suppress(ConnectionClosed):
                async for text in self.socket:
                    arrived = monotonic()
                    await self.receive(json.loads(text), arrived)
        finally:
            for task in self.tasks:
                task.cancel()
            await asyncio.gather(*self.tasks, return_exceptions=True)
            self.log("call", mic=pacing(self.frames))

    async def receive(self, message: dict[str, Any], arrived: float) -> None:
        kind, data = message.get("type"), message.get("data") or {}
        match data.get("t") if kind == "client-message" else kind:
            case "raw-audio":
                samples = np.frombuffer(base64.b64decode(data["base64Audio"]), "<i2")
                self.hear(samples, data["sampleRate"] * data["numChannels"], arrived)
            case "eval-connect":
                self.skip_tts = data["d"].get("skip_tts", False)
                self.send_audio = data["d"].get("capture_bot_audio", False)
            case "eval-configure":
                self.send_vad = data["d"].get("vad_user_speaking", self.send_vad)
            case "eval-cancel" | "disconnect-bot":
                await self.socket.close()
            case "client-ready":
                ready = {
                    "version": "2.5.0",
                    "about": {"library": "clock-bot"},
                    "capabilities": {"audio_in": True, "audio_out": True, "metrics": False},
                }
                await self.send("bot-ready", ready, id=message["id"])
                self.greet(arrived)
            case "send-text":
                await self.read("text", data["content"], arrived)
            case "dtmf":
                await self.read("dtmf", "DTMF: " + "".join(data["buttons"]), arrived)

    def greet(self, now: float) -> None:
        if not self.options.no_greeting:
            self.spawn(self.answer(Turn("connect", now, now), now + 0.1))

    def hear(self, samples: Samples, rate: int, arrived: float) -> None:
        """Take one microphone frame; each audible one moves the end of the turn."""
        self.frames.append((arrived, len(samples) / rate))
        loud = audible(samples, self.options.threshold)
        if not len(loud):
            return
        start, end = arrived + int(loud[0]) / rate, arrived + int(loud[-1] + 1) / rate
        if not self.user_speaking:
            self.user_speaking = True
            self.spawn(self.user_started(start))
        if self.turn is None or self.turn.answered:
            self.turn = Turn("audio", start, end)
        self.turn.end, self.turn.frame_s = end, len(samples) / rate
        self.turn.stopped_sent = None
        self.call_off()
        self.waiting = [self.spawn(self.user_stopped(self.turn)), self.spawn(self.wait(self.turn))]

    async def read(self, kind: str, text: str, arrived: float) -> None:
        """Take a typed or keyed turn, which interrupts at once."""
        self.call_off()
        self.turn, self.user_speaking = None, False
        await self.interrupt()
        await self.report_words(text, "chat" if kind == "text" else "transcription")
        self.waiting = [self.spawn(self.wait(Turn(kind, arrived, arrived)))]

    def call_off(self) -> None:
        for task in self.waiting:
            task.cancel()

    async def interrupt(self) -> None:
        sent = self.played_at = await self.send("bot-interrupted")
        if self.playback and not self.playback.cut.is_set():
            self.playback.stop_at = sent
            self.playback.cut.set()

    async def user_started(self, start: float) -> None:
        playback, stop_s = self.playback, self.options.barge_stop_ms / 1000
        notice_at = start + self.options.user_started_late_ms / 1000
        if playback and playback.barge_at is None:
            playback.barge_at = start
            if stop_s >= 0:
                notice_at = playback.stop_at = start + stop_s
        await sleep_until(notice_at)
        if self.send_vad:
            await self.send("vad-user-started-speaking")
        await self.send("user-started-speaking")
        if not playback or notice_at == playback.stop_at:
            await self.interrupt()  # like Pipecat, also when the bot is quiet

    async def user_stopped(self, turn: Turn) -> None:
        # The next frame has to be seen before the silence is certain.
        late_s = max(self.options.user_stopped_late_ms / 1000, 1.5 * turn.frame_s)
        await sleep_until(turn.end + late_s)
        self.user_speaking = False
        if self.send_vad:
            await self.send("vad-user-stopped-speaking")
        await self.report_words(self.options.transcript, "transcription")
        turn.stopped_sent = await self.send("user-stopped-speaking")

    async def report_words(self, text: str, input_type: str) -> None:
        stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
        words = {"text": text, "timestamp": stamp, "final": True, "user_id": ""}
        await self.send("user-input", {**words, "input_type": input_type})
        if input_type == "transcription":
            await self.send("user-transcription", words)
        await self.send("user-llm-text", {"text": text})

    async def wait(self, turn: Turn) -> None:
        excess = len(self.socket.server.connections) - (self.options.knee or math.inf)
        due = turn.end + (self.options.delay_ms + 50 * max(0, excess)) / 1000
        # Commit to the answer a little early, so that its text is out of the way.
        early_s = 0 if self.skip_tts else self.options.bot_started_early_ms / 1000 + 0.01
        await sleep_until(due - early_s)
        turn.answered = True
        self.spawn(self.answer(turn, due))

    async def answer(self, turn: Turn, due: float) -> None:
        name = "greeting" if turn.kind == "connect" else "reply"
        repeat = 1 if turn.kind == "connect" else self.options.repeat
        text = " ".join([TEXTS[name]] * repeat)
        async with self.floor:
            if self.skip_tts:
                await sleep_until(due)
            llm_started = await self.send("bot-llm-started")
            for token in re.findall(r"\s*\S+", text):
                await self.send("bot-llm-text", {"text": token})
            await self.send("bot-llm-stopped")
            if self.skip_tts:
                self.log_turn(turn, llm_started_ms=ms(llm_started - turn.end))
                return
            lead = np.zeros(self.rate * self.options.lead_ms // 1000, np.int16)
            audio = np.concatenate(
                [lead, *[clip(name, self.rate, self.options.threshold)] * repeat]
            )
            self.playback = Playback()
            try:
                await self.speak(turn, text, audio, due, self.playback)
            finally:
                self.playback = None

    async def speak(
        self, turn: Turn, text: str, audio: Samples, due: float, playback: Playback
    ) -> None:
        options = self.options
        await self.send("bot-tts-started")
        announced = None
        if options.bot_started_early_ms:
            await sleep_until(due - options.bot_started_early_ms / 1000)
            announced = await self.send("bot-started-speaking")
        await sleep_until(due)

        first_sent = ends_at = monotonic()
        size = round(self.rate * FRAME_S)
        sounds: list[tuple[float, NDArray[np.intp]]] = []  # each audible frame: start, samples
        try:
            for i, frame in enumerate(np.pad(audio, (0, -len(audio) % size)).reshape(-1, size)):
                if i and not options.burst:  # like Pipecat, one frame ahead of real time
                    await self.sleep_unless_cut(first_sent + (i - 1) * FRAME_S, playback)
                elif i:
                    await asyncio.sleep(0)  # let the other calls keep time
                if playback.cut.is_set() or ends_at >= playback.stop_at:
                    break
                if ends_at + FRAME_S > playback.stop_at:
                    frame[int((playback.stop_at - ends_at) * self.rate) :] = 0
                sent, starts_at = await self.play(frame)
                if i == 0:
                    first_sent = sent
                    announced = announced or await self.send("bot-started-speaking")
                    await self.send("bot-tts-stopped")
                ends_at = starts_at + FRAME_S
                if len(loud := audible(frame, options.threshold)):
                    if not sounds:
                        heard = starts_at + int(loud[0]) / self.rate
                        self.log_spoken_turn(turn, first_sent, announced or sent, heard)
                    sounds.append((starts_at, loud))
            stopping = ends_at >= playback.stop_at
            await self.sleep_unless_cut(playback.stop_at + 1 if stopping else ends_at, playback)
            if not playback.cut.is_set():
                await self.send("bot-tts-text", {"text": text})
            await self.send("bot-stopped-speaking")
        finally:
            self.log_barge_in(playback, sounds, ends_at)

    @staticmethod
    async def sleep_unless_cut(when: float, playback: Playback) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(when):
                await playback.cut.wait()

    def log_turn(self, turn: Turn, **facts: Any) -> None:
        mic = pacing(self.frames[self.frames_logged :])
        self.frames_logged = len(self.frames)
        number = next(self.turn_numbers)
        self.log("turn", turn=number, input=turn.kind, input_end_at=turn.end, **facts, mic=mic)

    def log_spoken_turn(self, turn: Turn, first: float, announced: float, heard: float) -> None:
        """All `_ms` figures but speech_ms count from the end of the user's input."""
        self.log_turn(
            turn,
            speech_ms=ms(turn.end - turn.start),
            gap_ms=ms(heard - turn.end),
            gap_live_mic_ms=ms(heard - turn.end + turn.frame_s),
            first_frame_ms=ms(first - turn.end),
            bot_started_ms=ms(announced - turn.end),
            user_stopped_ms=turn.stopped_sent and ms(turn.stopped_sent - turn.end),
        )

    def log_barge_in(
        self, playback: Playback, sounds: list[tuple[float, NDArray[np.intp]]], ends_at: float
    ) -> None:
        """All `_ms` figures count from the user's first audible sample."""
        if (start := playback.barge_at) is None:
            return
        cut = playback.cut.is_set()
        times = np.concatenate([[start], *(at + (loud + 1) / self.rate for at, loud in sounds)])
        self.log(
            "barge_in",
            speech_start_at=start,
            stop_ms=ms(playback.stop_at - start) if cut else None,  # bot-interrupted sent
            # For a client that drops its buffered audio at bot-interrupted ...
            last_audible_ms=ms(times[times <= max(playback.stop_at, start)].max() - start),
            # ... and for one that plays all it was sent.
            audio_end_ms=ms(ends_at - start),
        )


class TwilioCall(Call):
    """The same bot on a phone line, which carries its sound and none of its reports."""

    rate = PHONE_RATE
    stream = ""
    noise = np.random.default_rng(0)

    async def receive(self, message: dict[str, Any], arrived: float) -> None:
        match message["event"]:
            case "start":
                self.stream = message["start"]["streamSid"]
                self.greet(arrived)
                if self.options.hiss >= 0:
                    self.spawn(self.fill_silences())
            case "media":
                samples = mu_law.decode(base64.b64decode(message["media"]["payload"]))
                self.hear(samples, self.rate, arrived)
            case "dtmf":
                await self.read("dtmf", message["dtmf"]["digit"], arrived)

    async def send(self, kind: str, data: Any = None, **envelope: str) -> float:
        if kind != "bot-interrupted":
            return monotonic()
        return await self.send_json({"event": "clear", "streamSid": self.stream})

    async def send_frame(self, frame: Samples) -> float:
        mixed = frame + self.noise.normal(0, max(self.options.hiss, 0), len(frame))
        media = {"payload": base64.b64encode(mu_law.encode(mixed)).decode()}
        return await self.send_json({"event": "media", "streamSid": self.stream, "media": media})

    async def fill_silences(self) -> None:
        silence = np.zeros(round(self.rate * FRAME_S), np.int16)
        while True:
            if self.playback is None and self.played_at < monotonic() + FRAME_S:
                await self.play(silence)
            else:
                await asyncio.sleep(FRAME_S / 4)


async def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=7870, help="0 picks a free port")
    parser.add_argument("--log", type=Path, help="append the truth here, not to standard output")
    for f in fields(Options):
        how = {"action": "store_true"} if f.type is bool else {"type": f.type, "default": f.default}
        flag = "--" + f.name.replace("_", "-")
        parser.add_argument(flag, help=f"{f.metadata['help']} [{f.default}]", **how)
    args = parser.parse_args()
    defaults = Options(**{f.name: getattr(args, f.name) for f in fields(Options)})
    log = args.log.open("a", encoding="utf-8") if args.log else sys.stdout
    numbers = itertools.count()
    pacing([(0.0, FRAME_S), (FRAME_S, FRAME_S)])  # numpy's first percentile is slow

    async def handle(socket: ServerConnection) -> None:
        options = defaults.overridden(query_of(socket))
        kind = TwilioCall if options.twilio else Call
        await kind(socket, options, next(numbers), log).run()

    async with serve(handle, "127.0.0.1", args.port, compression=None, max_size=None) as server:
        port = server.sockets[0].getsockname()[1]
        print(f"listening on ws://127.0.0.1:{port}/ws", file=sys.stderr, flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main())
