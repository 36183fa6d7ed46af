#!/usr/bin/env python3
"""The time from the bot's last word to a simulated caller's first sound, turn by turn.

    benches/caller_pause.py ws://127.0.0.1:7860/ws [--turns 15] [-- VOXCHECK_FLAG...]

The address is that of the bot in tests/bots/pipecat. The cache starts empty, so every
line is synthesized during the call.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
# Whole questions, since two words would flatter the figure, and all alike, so that turns compare.
PERSONA = 'A traveler who asks one whole question a turn, like "What is the weather in Paris?"'
GOAL = (
    "Ask for the weather in Paris, Berlin, Rome, Tokyo, Madrid, Boston, London, Dallas, Cairo, "
    "Denver, Dublin, Chicago, Sydney, Moscow, Vienna, Toronto and Miami."
)
SCENARIO = {
    "name": "pause",
    "user": {"modality": "audio"},
    "judge": {"modality": "audio", "eval": {"explainer": False}},
    "persona": PERSONA,
    "goal": GOAL,
    "success": "the bot gave the weather",
    "max_duration_s": 900,
}


def call(url: str, turns: int, voxcheck: Path, flags: list[str]) -> list[tuple[float, float]]:
    """For each turn, its pause and the part of that which passed before the last transcript."""
    with tempfile.TemporaryDirectory() as folder:
        scenario, out = Path(folder, "pause.yaml"), Path(folder, "out")
        scenario.write_text(json.dumps({**SCENARIO, "max_turns": turns}))
        command = [str(voxcheck), "run", str(scenario), "--bot-url", url, "--json"]
        command += ["--unsure", "pass"]
        done = subprocess.run(
            [*command, "--out", str(out), *flags],
            env={**os.environ, "XDG_CACHE_HOME": folder},
            stdout=subprocess.PIPE,
            check=False,
        )
        if not done.stdout:
            return []
        record = json.loads(done.stdout)
        entries = (out / record["call"] / "timeline.jsonl").read_text().splitlines()[1:]
    return list(zip(record["caller_pauses_ms"], hearing_ms(entries), strict=True))


def hearing_ms(entries: list[str]) -> list[float]:
    last_word = transcribed = 0
    by_turn: dict[int, float] = {}
    for entry in map(json.loads, entries):
        match entry["what"]:
            case {"sound": {"piece": {"end_ns": end}}}:
                last_word = end
            case {"transcript": _}:
                transcribed = entry["at_ns"]
            case {"sent": {"turn": turn}}:
                by_turn.setdefault(turn, (transcribed - last_word) / 1e6)
    return list(by_turn.values())


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--voxcheck", type=Path, default=PROJECT / "target/release/voxcheck")
    args = parser.parse_args(sys.argv[1:split])

    taken = call(args.url, args.turns, args.voxcheck, sys.argv[split + 1 :])
    for turn, (pause, hearing) in enumerate(taken, 1):
        print(f"turn {turn:2}: {pause:5.0f} ms, of which hearing {hearing:4.0f}")
    if len(taken) < args.turns:
        print(f"the call ended after {len(taken)} of {args.turns} turns", file=sys.stderr)
        return 1
    pause, hearing = map(statistics.median, zip(*taken, strict=True))
    print(f"median:  {pause:5.0f} ms, of which hearing {hearing:4.0f}")
    if len(later := [pause for pause, _ in taken[1:]]) > 1:
        slope = statistics.linear_regression(range(len(later)), later).slope
        print(f"growth from turn 2 on: {slope:+.0f} ms a turn")
    return 0


if __name__ == "__main__":
    sys.exit(main())
