"""One behaviour on every wire, for one call: the bot of the conformance test.

    python wire_bot.py --wire telnyx --port 7870 --fault crash --log truth.jsonl

It answers each of the caller's turns `--delay-ms` after its last sound, and stops when it is
talked over. Its log has the `gap_live_mic_ms` of clock_bot.py's, counted where a bot's own code
gets and gives its audio.
"""

import argparse
import asyncio
import json
import os
import signal
import sys
from pathlib import Path
from time import monotonic

import numpy as np
from clock_bot import TEXTS, Options, Samples, audible, clip, ms, sleep_until
from line import Line
from socket_lines import SOCKET_LINES
from stream_lines import STREAM_LINES

FAULTS = {
    "wrong": "greets in place of an answer",
    "deaf": "talks on when it is talked over",
    "crash": "dies in place of an answer",
    "malformed": "sends what its protocol does not have",
    "flood": "sends audio without end, as fast as it can",
}


class Bot:
    def __init__(self, line: Line, args: argparse.Namespace) -> None:
        self.line, self.args = line, args
        self.turns = 0
        self.speaking: asyncio.Task[None] | None = None
        self.waiting: asyncio.Task[None] | None = None
        line.on_ready, line.on_audio = self.greet, self.hear

    def greet(self) -> None:
        if self.args.greet:
            self.speaking = asyncio.create_task(self.say("greeting"))

    def hear(self, samples: Samples, rate: int) -> None:
        if not len(loud := audible(samples, Options.threshold)):
            return
        # A live microphone heard it one frame before it came.
        end = monotonic() + (int(loud[-1]) + 1 - len(samples)) / rate
        if self.waiting:
            self.waiting.cancel()
        elif self.args.fault != "deaf" or self.turns == 0:
            if self.speaking:
                self.speaking.cancel()
            self.line.caller_began()
        self.waiting = asyncio.create_task(self.answer(end))

    async def answer(self, end: float) -> None:
        await sleep_until(end + self.args.delay_ms / 1000)
        if self.speaking:
            await asyncio.wait([self.speaking])
        self.waiting, self.turns = None, self.turns + 1
        self.line.caller_finished()
        match self.args.fault:
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "malformed":
                self.line.garble()
            case "flood":
                await self.line.flood()
            case _ if self.turns == self.args.hang_up_at:
                await self.line.hang_up()
            case fault:
                name = "greeting" if fault == "wrong" else "reply"
                repeat = self.args.first_repeat if self.turns == 1 else 1
                self.speaking = asyncio.create_task(self.say(name, repeat, end))

    async def say(self, name: str, repeat: int = 1, after: float | None = None) -> None:
        def log() -> None:
            if after and self.args.log:
                with self.args.log.open("a", encoding="utf-8") as file:
                    print(json.dumps({"gap_live_mic_ms": ms(monotonic() - after)}), file=file)

        samples = np.tile(clip(name, self.line.rate, Options.threshold), repeat)
        await self.line.speak(samples, TEXTS[name], log)


def line_of(wire: str) -> Line:
    if wire == "webrtc":
        from webrtc_line import WebRtc  # slow to import

        return WebRtc()
    return {**SOCKET_LINES, **STREAM_LINES}[wire]()


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wire", required=True)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--fault", choices=FAULTS, help=str(FAULTS))
    parser.add_argument("--greet", action="store_true")
    parser.add_argument("--first-repeat", type=int, default=1, help="to have a reply to talk over")
    parser.add_argument("--hang-up-at", type=int, help="the turn that it answers by hanging up")
    parser.add_argument("--delay-ms", type=int, default=500)
    parser.add_argument("--log", type=Path, help="append the truth here")
    args = parser.parse_args()
    line = line_of(args.wire)
    Bot(line, args)
    clip("reply", line.rate, Options.threshold)
    print("ready", file=sys.stderr, flush=True)
    await line.serve(args.port)


if __name__ == "__main__":
    asyncio.run(main())
