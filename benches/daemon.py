"""The daemon's own figures.

start  from the command's start until the bot's port is reached, through the daemon and without it
queue  how long a command takes to be refused by a full queue
soak   the daemon's memory, threads and descriptors as calls go by, each a command of its own
"""

import argparse
import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic, sleep

from rig import ENVIRONMENT, LOOPBACK, PROJECT, ClockBot, Relay, background, clock_bot, url

TYPED, JUDGED = (PROJECT / f"benches/scenarios/{name}.yaml" for name in ("typed", "judged"))


@dataclass
class Desk:
    binary: Path
    profile: str
    threads: int | None
    folder: Path

    @property
    def socket(self) -> Path:
        return self.folder / "daemon.sock"

    def command(self, scenario: Path, bot_url: str, *flags: str | Path) -> list[str]:
        words = [self.binary, "run", scenario, "--bot-url", bot_url, "--json", *flags]
        words += ["--profile", self.profile, "--allow-small-judge", "--settle-ms", "200"]
        words += ["--unsure", "pass"]
        if self.threads and "--daemon" not in flags:
            words += ["--threads", str(self.threads)]
        return list(map(str, [*words, "--logs-dir", self.folder / "logs"]))

    def call(self, scenario: Path, bot_url: str, *flags: str | Path) -> None:
        """A call that does not pass is no measurement, unless by a guess of the tiny judge."""
        command = self.command(scenario, bot_url, *flags)
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        failures = json.loads(done.stdout)["failures"] if done.returncode == 1 else []
        is_guess = failures and failures[0]["kind"] in ("judge_no", "judge_continue")
        if done.returncode and not (is_guess and self.profile == "tiny"):
            sys.exit(f"{command} exited {done.returncode}:\n{done.stderr}")

    @contextmanager
    def daemon(self, config: str = "") -> Iterator[int]:
        """Gives its process's id, once it has loaded its models."""
        settings = self.folder / "voxcheck.toml"
        if self.threads:
            config = f"engines.threads = {self.threads}\n{config}"
        settings.write_text(f"state_dir = 'state'\nengines.cache_dir = 'cache'\n{config}")
        self.socket.unlink(missing_ok=True)
        flags = ["--socket", self.socket, "--config", settings, "--profile", self.profile]
        with background([self.binary, "serve", *map(str, flags)]) as child:
            while not self.socket.exists():
                if child.poll() is not None:
                    sys.exit("the daemon ended before it listened")
                sleep(0.05)
            self.get("/healthz")
            yield child.pid

    def get(self, route: str) -> str:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket))
            connection.sendall(f"GET {route} HTTP/1.0\r\n\r\n".encode())
            return connection.makefile().read()


def spread(times_ms: Sequence[float]) -> str:
    return f"median {median(times_ms):.1f} ms, most {max(times_ms):.1f} ms (n={len(times_ms)})"


def start(desk: Desk, bot: ClockBot, count: int) -> None:
    def connect_ms(scenario: Path, *flags: str | Path) -> float:
        relay = Relay(bot.port)
        began = monotonic()
        desk.call(scenario, url(relay.port), *flags)
        relay.close()
        return (relay.accepted_at[0] - began) * 1000

    def row(label: str, scenario: Path, *flags: str | Path) -> None:
        first, *rest = [connect_ms(scenario, *flags) for _ in range(count + 1)]
        print(f"start, {scenario.stem}, {label}: {spread(rest)}; the first {first:.1f} ms")

    with desk.daemon():
        for scenario in (TYPED, JUDGED):
            row("daemon", scenario, "--daemon", desk.socket)
    for scenario in (TYPED, JUDGED):
        row("no daemon", scenario, "--cache-dir", desk.folder / "cache")


def queue(desk: Desk, count: int) -> None:
    config = "engines.preload = false\nqueue = { max_calls = 1, max_waiting = 1 }"
    with desk.daemon(config), socket.create_server((LOOPBACK, 0)) as mute:
        flags = ["--daemon", str(desk.socket), "--connect-timeout", "600"]
        command = desk.command(TYPED, url(mute.getsockname()[1]), *flags)
        with background(command), background(command):
            while "voxcheck_plans_waiting 1" not in desk.get("/metrics").splitlines():
                sleep(0.05)
            times_ms = []
            for _ in range(count):
                began = monotonic()
                done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
                times_ms.append((monotonic() - began) * 1000)
                if done.returncode != 3 or "queue is full" not in done.stderr:
                    sys.exit(f"a full queue did not refuse:\n{done.stderr}")
    print(f"queue, until the refused command has exited: {spread(times_ms)}")


def soak(desk: Desk, bot: ClockBot, calls: int, spoken: int, rounds: int) -> None:
    def place(scenario: Path, count: int) -> None:
        for _ in range(count):
            # With no cache, each spoken call makes Piper and the judge work.
            flags = ["--daemon", str(desk.socket), "--no-cache"]
            desk.call(scenario, bot.url("soak", "delay_ms=0" if scenario == TYPED else ""), *flags)

    shares = {JUDGED: spoken // rounds, TYPED: (calls - spoken) // rounds}
    print("calls  spoken  memory MB  threads  descriptors")
    with desk.daemon() as pid, ThreadPoolExecutor() as pool:
        for done in range(1, rounds + 1):
            list(pool.map(place, shares, shares.values()))
            sleep(2)  # idle threads end after a second
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            status = dict(line.split(":", 1) for line in lines)
            memory_mb = int(status["VmRSS"].split()[0]) * 1024 / 1e6
            print(
                f"{done * sum(shares.values()):5}  {done * shares[JUDGED]:6}  {memory_mb:9.1f}  "
                f"{int(status['Threads']):7}  {len(os.listdir(f'/proc/{pid}/fd')):11}",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", default=["start", "queue", "soak"])
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/voxcheck")
    parser.add_argument("--profile", default="cpu")
    parser.add_argument("--threads", type=int, help="for one inference; 1 suits a busy machine")
    parser.add_argument("--starts", type=int, default=10, help="commands timed for each figure")
    parser.add_argument("--calls", type=int, default=1000, help="in the soak")
    parser.add_argument("--spoken", type=int, default=50, help="of those, with all three engines")
    parser.add_argument("--rounds", type=int, default=10, help="readings in the soak")
    args = parser.parse_args()
    with TemporaryDirectory() as folder, clock_bot("--no-greeting", "--delay-ms", "400") as bot:
        desk = Desk(args.binary.resolve(), args.profile, args.threads, Path(folder))
        for row in args.rows:
            match row:
                case "start":
                    start(desk, bot, args.starts)
                case "queue":
                    queue(desk, args.starts)
                case "soak":
                    soak(desk, bot, args.calls, args.spoken, args.rounds)
                case _:
                    parser.error(f"there is no row {row}")


if __name__ == "__main__":
    main()
