"""The bots, the two harnesses, and what it costs to run one against another."""

import argparse
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from time import monotonic, sleep
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
BOTS = PROJECT / "tests/bots"
BUILT = PROJECT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/voxcheck"
PIPECAT = Path(sys.prefix).parent
LOOPBACK = "127.0.0.1"
# Both harnesses hear with Whisper tiny, and speak with en_US-ljspeech-medium.
ENVIRONMENT = {
    **os.environ,
    "BOT_MODELS": str(PIPECAT.parent / "bot-models"),
    "VOXCHECK_PROFILE": "tiny",
    "PYTHONPYCACHEPREFIX": str(PIPECAT / "bytecode"),
    "PYTHONDONTWRITEBYTECODE": "",
}
Command = Sequence[str | Path | int]


def parse_rows(
    parser: argparse.ArgumentParser, known: Collection[str], usual: Collection[str]
) -> argparse.Namespace:
    """The command line of a script that prints the `rows` asked for, of one `voxcheck`."""
    parser.add_argument("rows", nargs="*", metavar="ROW", default=usual, help=", ".join(known))
    parser.add_argument("--voxcheck", type=Path, default=BUILT)
    args = parser.parse_args()
    if unknown := set(args.rows) - set(known):
        parser.error(f"no such row: {', '.join(unknown)}")
    return args


@dataclass
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    exit_code: int
    stdout: str
    stderr: str

    def json(self) -> Any:
        if not self.stdout:
            sys.exit(f"exited {self.exit_code} with no result:\n{self.stderr}")
        return json.loads(self.stdout)


def run(command: Command, exit_codes: Sequence[int] = (0,)) -> Cost:
    """Runs a command to its end. A run that fails is no measurement."""
    with NamedTemporaryFile("r") as peak, NamedTemporaryFile("r") as out:
        with NamedTemporaryFile("r") as errors:
            # A child of this process would inherit its peak memory. A child of `time` does not.
            words = ["time", "--quiet", "-f", "%M", "-o", peak.name, *map(str, command)]
            start = monotonic()
            child = subprocess.Popen(words, env=ENVIRONMENT, stdout=out, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            wall_s, child.returncode = monotonic() - start, os.waitstatus_to_exitcode(status)
            stdout, stderr = (Path(file.name).read_text() for file in (out, errors))
        if child.returncode not in exit_codes:
            sys.exit(f"{words[6:]} exited {child.returncode}:\n{stdout}\n{stderr}")
        cpu_s, peak_mb = usage.ru_utime + usage.ru_stime, int(peak.read()) * 1024 / 1e6
        return Cost(wall_s, cpu_s, peak_mb, child.returncode, stdout, stderr)


@contextmanager
def background(command: Command) -> Iterator[subprocess.Popen[bytes]]:
    words, nowhere = list(map(str, command)), subprocess.DEVNULL
    with subprocess.Popen(words, env=ENVIRONMENT, stdout=nowhere, stderr=nowhere) as child:
        try:
            yield child
        finally:
            child.kill()


def url(port: int, query: str = "") -> str:
    return f"ws://{LOOPBACK}:{port}/ws{query and '?' + query}"


@contextmanager
def server(command: Command, *, is_instrument: bool = False) -> Iterator[int]:
    """Starts a bot, and gives its port. One that takes times runs ahead of all else, if allowed."""
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    with background([*command, "--port", port]) as child:
        while True:
            if child.poll() is not None:
                sys.exit(f"{command} ended before it listened")
            with suppress(ConnectionRefusedError), socket.create_connection((LOOPBACK, port)):
                break
            sleep(0.1)
        if is_instrument:
            with suppress(PermissionError):
                os.sched_setscheduler(child.pid, os.SCHED_FIFO, os.sched_param(1))
        yield port


@dataclass
class ClockBot:
    port: int
    log: Path

    def url(self, tag: str, options: str = "") -> str:
        return f"{url(self.port)}/tag={tag}&{options}"

    def truth(self, tag: str, event: str, calls: int = 1) -> list[dict[str, Any]]:
        """Its log's lines of one kind, in the order of the calls, once `calls` have ended."""
        for _ in range(100):
            lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
            lines = sorted((x for x in lines if x["tag"] == tag), key=lambda x: x["call"])
            if sum(line["event"] == "call" for line in lines) >= calls:
                return [line for line in lines if line["event"] == event]
            sleep(0.1)
        sys.exit(f"the clock bot logged too few calls under {tag}")


@contextmanager
def clock_bot(*flags: str) -> Iterator[ClockBot]:
    with NamedTemporaryFile() as log:
        command = [sys.executable, str(BOTS / "clock/clock_bot.py"), "--log", log.name, *flags]
        with server(command, is_instrument=True) as port:
            yield ClockBot(port, Path(log.name))


class Relay:
    """Passes connections on to a bot, and notes how long they were open."""

    def __init__(self, bot_port: int) -> None:
        self.listener = socket.create_server((LOOPBACK, 0))
        self.port = self.listener.getsockname()[1]
        self.open_s = 0.0
        self.accepted_at: list[float] = []
        self.thread = threading.Thread(target=self.serve, args=[bot_port], daemon=True)
        self.thread.start()

    def close(self) -> float:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        return self.open_s

    def serve(self, bot_port: int) -> None:
        with self.listener, suppress(OSError):
            while True:  # Pipecat tries the port before it calls
                caller, start = self.listener.accept()[0], monotonic()
                self.accepted_at.append(start)
                with caller, socket.create_connection((LOOPBACK, bot_port)) as bot:
                    threading.Thread(target=self.copy, args=[bot, caller], daemon=True).start()
                    self.copy(caller, bot)
                    self.open_s += monotonic() - start

    @staticmethod
    def copy(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            while data := source.recv(1 << 16):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
