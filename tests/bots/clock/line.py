"""The bot's side of a wire, as wire_bot.py uses it."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from time import monotonic
from typing import Any

import numpy as np
from clock_bot import RATE, Samples, sleep_until

LOOPBACK = "127.0.0.1"
FRAME_S = 0.02


def pcm(data: bytes) -> Samples:
    return np.frombuffer(data, "<i2")


class Line(ABC):
    """By default a phone's, which carries paced sound and no reports."""

    rate = RATE
    on_ready: Callable[[], None]
    on_audio: Callable[[Samples, int], None]

    @abstractmethod
    async def serve(self, port: int) -> None: ...

    @abstractmethod
    def play(self, frame: Samples) -> None: ...

    @abstractmethod
    def garble(self) -> None: ...

    @abstractmethod
    async def hang_up(self) -> None: ...

    def caller_began(self) -> None:
        """Stops the caller's speaker, where there is a way."""
        return

    def caller_finished(self) -> None:
        return

    def frames(self, samples: Samples) -> list[Samples]:
        size = round(self.rate * FRAME_S)
        return list(np.pad(samples, (0, -len(samples) % size)).reshape(-1, size))

    async def speak(self, samples: Samples, text: str, on_sound: Callable[[], None]) -> None:
        start = monotonic()
        for number, frame in enumerate(self.frames(samples)):
            await sleep_until(start + number * FRAME_S)
            self.play(frame)
            if number == 0:
                on_sound()

    async def flood(self) -> None:
        for _ in range(2000):
            self.play(np.ones(self.rate * 2 // 5, np.int16))
            await asyncio.sleep(0)


class RtviLine(Line):
    """A line on which the bot reports as Pipecat's do."""

    @abstractmethod
    def send_text(self, text: str) -> None: ...

    def report(self, kind: str, **data: Any) -> None:
        self.send_text(json.dumps({"label": "rtvi-ai", "type": kind, "data": data}))

    def read(self, text: str | bytes) -> Any:
        message = json.loads(text)
        if message["type"] == "client-ready":
            self.report("bot-ready", version="2.5.0")
            self.on_ready()
        return message

    def caller_began(self) -> None:
        self.report("user-started-speaking")
        self.report("bot-interrupted")

    def caller_finished(self) -> None:
        self.report("user-stopped-speaking")

    def garble(self) -> None:
        self.send_text('{"label": "rtvi-ai", "type": ')

    async def speak(self, samples: Samples, text: str, on_sound: Callable[[], None]) -> None:
        self.report("bot-llm-started")
        self.report("bot-llm-text", text=text)
        self.report("bot-llm-stopped")
        self.report("bot-started-speaking")
        try:
            await self.sound(samples, on_sound)
        finally:
            self.report("bot-stopped-speaking")

    async def sound(self, samples: Samples, on_sound: Callable[[], None]) -> None:
        await super().speak(samples, "", on_sound)
