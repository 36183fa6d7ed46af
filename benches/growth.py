"""Shows how processor time and peak memory grow with each thing that has a limit.

Each row is run at a usual size, at ten times that, and at a hundred times where a limit and
patience allow. The exit code is 1 if any tenfold step costs over ten times as much.
"""

import argparse
import json
import sys
import threading
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any

from rig import LOOPBACK, Command, parse_rows, run, url
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

FRAME_S = 0.04
TONE = {"audio": b64encode(b"\x00\x10\x00\xf0" * 480).decode(), "sampleRate": 24000}


def obey(call: ServerConnection) -> None:
    """A bot that is asked for `tokens N`, `bytes N` or `seconds N`, and then says "Done."."""

    def send(kind: str, **data: Any) -> None:
        call.send(json.dumps({"label": "rtvi-ai", "type": kind, "data": data}))

    with suppress(ConnectionClosed):
        send("bot-ready", version="2.5.0")
        for message in map(json.loads, call):
            if message["type"] != "send-text":
                continue
            what, count = message["data"]["content"].split()
            start = monotonic()
            send("bot-llm-started")
            for frame in range(round(int(count) / FRAME_S) if what == "seconds" else 0):
                sleep(max(0, start + frame * FRAME_S - monotonic()))
                send("eval-bot-audio", **TONE)
            for _ in range(int(count) if what == "tokens" else 0):
                send("bot-llm-text", text="word ")
            send("bot-llm-text", text="word " * (int(count) // 5) * (what == "bytes") + "Done.")
            send("bot-llm-stopped")


@contextmanager
def obedient_bot() -> Iterator[str]:
    with serve(obey, LOOPBACK, 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield url(server.socket.getsockname()[1])


def turn(words: str) -> str:
    return f"  - user: {words}\n    expect: [{{event: llm_response, text_contains: Done}}]\n"


@dataclass
class Shapes:
    """Each method writes an input of some size, and gives the arguments that take it in."""

    folder: Path
    bot_url: str

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def check(self, yaml: str) -> Command:
        return ["check", self.write("s.yaml", f"name: s\n{yaml}")]

    def call(self, turns: str, settings: str = "") -> Command:
        scenario = self.write("s.yaml", f"name: s\n{settings}turns:\n{turns}")
        flags = ["--overwrite", "--any-sound", "--settle-ms", "10", "--timeout", "3600"]
        return ["run", scenario, "--bot-url", self.bot_url, "--out", self.folder / "out", *flags]

    def file(self, kilobytes: int) -> Command:
        turns = turn("word " * 6) * 10
        scenarios = (f"- name: s{number}\n  turns:\n{turns}" for number in range(kilobytes))
        return self.check("scenarios:\n" + "".join(scenarios))

    def includes(self, depth: int) -> Command:
        for level in range(1, depth):
            self.write(f"{level}.yaml", f"!include {level + 1}.yaml")
        self.write(f"{depth}.yaml", turn("Hello"))
        return self.check("turns: !include 1.yaml")

    def aliases(self, uses: int) -> Command:
        scenarios = (f"- {{name: s{number}, turns: *turns}}\n" for number in range(uses))
        return self.check(f"shared: &turns\n{turn('Hello') * 5}scenarios:\n{''.join(scenarios)}")

    def turns(self, count: int) -> Command:
        return self.call("".join(turn(f"bytes {index}") for index in range(count)))

    def speech(self, characters: int) -> Command:
        text = "I would like some more coffee and a newspaper now. " * (characters // 51 + 1)
        return ["say", text[:characters], "--no-cache", "--threads", 1, "-o", self.folder / "a.wav"]

    def message(self, kilobytes: int) -> Command:
        return self.call(turn(f"bytes {kilobytes * 1000}"))

    def burst(self, messages: int) -> Command:
        return self.call(turn(f"tokens {messages}"))

    def length(self, seconds: int) -> Command:
        return self.call(turn(f"seconds {seconds}"), "judge: {modality: audio}\n")


ROWS: dict[str, tuple[str, Callable[[Shapes, int], Command], list[int]]] = {
    "file": ("A file's kB", Shapes.file, [10, 100, 1000]),
    "includes": ("Depth of includes", Shapes.includes, [1, 10]),
    "aliases": ("Uses of an alias", Shapes.aliases, [10, 100, 1000]),
    "turns": ("Turns in a call", Shapes.turns, [10, 100, 1000]),
    "speech": ("Characters in a spoken turn", Shapes.speech, [100, 1000]),
    "message": ("A message's kB", Shapes.message, [10, 100, 1000]),
    "burst": ("Messages in one burst", Shapes.burst, [1000, 10000, 100000]),
    "length": ("Seconds of a recorded call", Shapes.length, [30, 300]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh growth", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each size, for a median [3]")
    args = parse_rows(parser, ROWS, ROWS)

    print("| What grows | Sizes | CPU, ms | Peak memory, MB | Steepest step: CPU, memory |")
    print("|---|---|---|---|---|")
    steepest = 0.0
    with TemporaryDirectory() as folder, obedient_bot() as bot_url:
        shapes = Shapes(Path(folder), bot_url)
        for name, shape, sizes in map(ROWS.__getitem__, args.rows):
            commands = ([args.voxcheck, *shape(shapes, size)] for size in sizes)
            costs = [[run(command) for _ in range(args.runs)] for command in commands]
            cpu = [median(1000 * cost.cpu_s for cost in runs) for runs in costs]
            memory = [median(cost.peak_mb for cost in runs) for runs in costs]
            steps = [max(more / less for less, more in pairwise(row)) for row in (cpu, memory)]
            cells = (" / ".join(f"{value:,.0f}" for value in row) for row in (sizes, cpu, memory))
            print(f"| {name} | {' | '.join(cells)} | {steps[0]:.1f}, {steps[1]:.1f} |", flush=True)
            steepest = max(steepest, *steps)
    sys.exit(steepest > 10)


if __name__ == "__main__":
    main()
