"""Calls a healthy Pipecat bot with the audio scenarios again and again, and counts the failures.

In the contended half, a busy process for each core competes with voxcheck and the bot. A failure
is ours if voxcheck could not decide, or missed words that the bot says it spoke. Any other is
printed, to be read from its call. The exit code is 1 if any run failed.
"""

import argparse
import os
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from rig import BOTS, BUILT, Command, background, run, server, url

SCENARIOS = sorted((BOTS / "pipecat/scenarios").glob("*_audio.yaml"))
HALVES = ("quiet", "contended")


def is_ours(record: dict[str, Any]) -> bool:
    events = record.get("events_seen", [])
    spoken = " ".join(event["text"] for event in events if event["type"] == "tts_response")
    return record["status"] == "error" or any(
        failure["event_name"] == "response"
        and failure["kind"] == "text_mismatch"
        and failure["expected"] in spoken
        for failure in record["failures"]
    )


def soak(voxcheck: Path, port: int, runs: int, folder: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for number in range(runs):
        scenario, out = SCENARIOS[number % len(SCENARIOS)], folder / f"{number + 1:03}"
        flags: Command = ["--json", "--out", out, "--bot-url", url(port)]
        record = run([voxcheck, "run", scenario, *flags], exit_codes=(0, 1, 3)).json()
        counts["passed" if record["passed"] else "ours" if is_ours(record) else "other"] += 1
        counts["untrusted"] += not record["clock"]["trusted"]
        reasons = (f"{failure['kind']}: {failure['reason']}" for failure in record["failures"])
        print(out, record["scenario"], record["status"], *reasons, file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh soak", description=__doc__)
    parser.add_argument("--runs", type=int, default=50, help="in each half [50]")
    parser.add_argument("--only", choices=HALVES, help="one half alone")
    parser.add_argument("--out", type=Path, help="where the calls are kept [a temporary folder]")
    parser.add_argument("--voxcheck", type=Path, default=BUILT)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be 1 or more")
    folder, failed = args.out or Path(mkdtemp(prefix="voxcheck-soak-")), False

    print("| CPU | Runs | Passed | Failed by us | Failed otherwise | Untrusted clock |")
    print("|---|---|---|---|---|---|", flush=True)
    with server([sys.executable, BOTS / "pipecat/bot.py", "-t", "eval"]) as port:
        # The bot is slow to say a sentence for the first time. These calls are not counted.
        soak(args.voxcheck.resolve(), port, min(args.runs, len(SCENARIOS)), folder / "warm-up")
        for half in [args.only] if args.only else HALVES:
            with ExitStack() as rivals:
                for _ in os.sched_getaffinity(0) if half == "contended" else ():
                    rivals.enter_context(background(["sha256sum", "/dev/zero"]))
                counts = soak(args.voxcheck.resolve(), port, args.runs, folder / half)
            cells = (counts[key] for key in ("passed", "ours", "other", "untrusted"))
            print(f"| {half} | {args.runs} |", " | ".join(map(str, cells)), "|", flush=True)
            failed |= counts["passed"] < args.runs
    sys.exit(failed)


if __name__ == "__main__":
    main()
