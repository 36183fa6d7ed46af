#!/usr/bin/env python3
"""The time from the bot's last word to a simulated caller's first sound, turn by turn.

    benches/caller_pause.py ws://127.0.0.1:7860/ws [--turns 15] [-- VOXCHECK_FLAG...]

The address is that of the bot in tests/bots/pipecat. The cache starts empty, so every
line is synthesized during the call.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
GOAL = (
    "Ask for the capital of France, Germany, Italy, Japan, Spain and Canada. Then ask for the "
    "weather in Paris, Berlin, Rome, Tokyo, Madrid, Ottawa, London, Oslo, Cairo, Lima and Dublin."
)
SCENARIO = {
    "name": "pause",
    "user": {"modality": "audio"},
    "judge": {"modality": "audio", "eval": {"explainer": False}},
    "persona": "A traveler with a long list, who asks about one place a turn.",
    "goal": GOAL,
    "success": "the bot named a capital",
    "max_duration_s": 900,
}


def pauses(url: str, turns: int, voxcheck: Path, flags: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "pause.yaml")
        scenario.write_text(json.dumps({**SCENARIO, "max_turns": turns}))
        command = [str(voxcheck), "run", str(scenario), "--bot-url", url, "--json"]
        places = ["--logs-dir", folder, "--cache-dir", folder]
        done = subprocess.run([*command, *places, *flags], stdout=subprocess.PIPE, check=False)
    return list(json.loads(done.stdout)["caller_pauses_ms"]) if done.stdout else []


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--turns", type=int, default=15)
    parser.add_argument("--voxcheck", type=Path, default=PROJECT / "target/release/voxcheck")
    args = parser.parse_args(sys.argv[1:split])

    taken = pauses(args.url, args.turns, args.voxcheck, sys.argv[split + 1 :])
    for turn, pause in enumerate(taken, 1):
        print(f"turn {turn:2}: {pause:5.0f} ms")
    if len(taken) < args.turns:
        print(f"the call ended after {len(taken)} of {args.turns} turns", file=sys.stderr)
        return 1
    print(f"median: {statistics.median(taken):.0f} ms")
    if len(later := taken[1:]) > 1:
        slope = statistics.linear_regression(range(len(later)), later).slope
        print(f"growth from turn 2 on: {slope:+.0f} ms a turn")
    return 0


if __name__ == "__main__":
    sys.exit(main())
