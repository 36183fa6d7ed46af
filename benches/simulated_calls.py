#!/usr/bin/env python3
"""How often a simulated caller gets what it wants, and whether planted faults are found.

    benches/simulated_calls.py ws://127.0.0.1:7860/ws [CASE...] [-- VOXCHECK_FLAG...]

The address is that of the bot in tests/bots/pipecat. Exits 1 if a case misses its target.
"""

import argparse
import itertools
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parent.parent
AUDIO = "user: {modality: audio}\njudge: {modality: audio}\n"

Record = dict[str, Any]


def succeeds(run: Record) -> bool:
    return bool(run["status"] == "passed" and run["ended_by"] == "end_call")


def fails(run: Record) -> bool:
    return bool(run["status"] == "failed")


def misses_the_call(run: Record) -> bool:
    return any(metric["failure_kind"] == "function_calls" for metric in run["metrics"])


def falls_silent(run: Record) -> bool:
    return fails(run) and run["ended_by"] == "silence"


@dataclass(frozen=True)
class Case:
    scenario: str
    keys: str
    fault: str | None
    is_right: Callable[[Record], bool]
    runs: int
    least_share: float


CASES = {
    "capital-text": Case("capital", "", None, succeeds, 10, 1),
    "booking-text": Case("booking", "", None, succeeds, 10, 0.9),
    "capital-audio": Case("capital", AUDIO, None, succeeds, 5, 0.8),
    "booking-audio": Case("booking", AUDIO, None, succeeds, 5, 0.8),
    "wrong-answer": Case("capital", "", "wrong-answer", fails, 5, 1),
    "no-tool": Case("booking", "", "no-tool", misses_the_call, 1, 1),
    "mute": Case("capital", AUDIO + "max_silence_s: 10\n", "mute", falls_silent, 1, 1),
}


def call(case: Case, runs: int, url: str, voxcheck: Path, flags: list[str]) -> list[Record]:
    example = (PROJECT / "scenarios/simulated" / f"{case.scenario}.yaml").read_text()
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "case.yaml")
        scenario.write_text(f"{example}{case.keys}runs: {runs}\n")
        address = f"{url}?fault={case.fault}" if case.fault else url
        command = [str(voxcheck), "run", str(scenario), "--bot-url", address, "--json"]
        done = subprocess.run(
            [*command, "--logs-dir", folder, *flags], stdout=subprocess.PIPE, check=False
        )
    return [json.loads(line) for line in done.stdout.splitlines()]


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--runs", type=int, help="in place of each case's own number")
    parser.add_argument("--voxcheck", type=Path, default=PROJECT / "target/release/voxcheck")
    args = parser.parse_args(sys.argv[1:split])
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")

    missed = False
    for name in args.cases or CASES:
        case = CASES[name]
        runs = args.runs or case.runs
        records = call(case, runs, args.url, args.voxcheck, sys.argv[split + 1 :])
        right, needed = sum(map(case.is_right, records)), math.ceil(case.least_share * runs)
        print(f"{name}: {right} of {runs} as expected; the target is {needed}", flush=True)
        for run in itertools.filterfalse(case.is_right, records):
            miss = {key: run[key] for key in ("seed", "status", "ended_by", "reason", "messages")}
            print(f"  {json.dumps(miss)}", flush=True)
        missed |= right < needed
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
