"""The error of `voice_to_voice_ms` on each wire, against what the bot's own code sees."""

import argparse
import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from rig import BOTS, LOOPBACK, Command, background, parse_rows, run
from table import SCENARIOS

PORT = 7870
HOST = f"{LOOPBACK}:{PORT}"
URLS = {
    "eval": f"ws://{HOST}/ws",
    "protobuf": f"ws://{HOST}/ws-client",
    "webrtc": f"http://{HOST}/api/offer",
    "realtime": f"ws://{HOST}/v1/realtime",
    "livekit": HOST,
}


def errors(voxcheck: Path, wire: str) -> list[float]:
    """Those of one call's turns."""
    with TemporaryDirectory() as folder:
        log = Path(folder, "truth.jsonl")
        bot: Command = [sys.executable, BOTS / "clock/wire_bot.py", "--wire", wire, "--port", PORT]
        with background([*bot, "--log", log, "--delay-ms", 800]) as child:
            with suppress(PermissionError):
                os.sched_setscheduler(child.pid, os.SCHED_FIFO, os.sched_param(1))
            call: Command = [voxcheck, "bench", SCENARIOS / "turns.yaml", "-n", 1, "--warmup", 0]
            run([*call, "--wire", wire, "--bot-url", URLS[wire], "--out", Path(folder, "out")])
        timings = json.loads(Path(folder, "out/results.jsonl").read_text())["timings"]
        truths = map(json.loads, log.read_text().splitlines())
        pairs = zip(timings, truths, strict=True)
        return [ours["voice_to_voice_ms"] - truth["gap_live_mic_ms"] for ours, truth in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh wires", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="calls on each wire [5]")
    args = parse_rows(parser, URLS, URLS)
    print("| Wire | Median error | Least to most | Turns |\n|---|---|---|---|")
    for wire in args.rows:
        found = [one for _ in range(args.runs) for one in errors(args.voxcheck.resolve(), wire)]
        spread = f"{min(found):+.1f} to {max(found):+.1f} ms"
        print(f"| `{wire}` | {median(found):+.1f} ms | {spread} | {len(found)} |", flush=True)


if __name__ == "__main__":
    main()
