"""SIP against the clock bot: the error of `voice_to_voice_ms`, and 100 calls beside SIPp's."""

import argparse
import json
import os
import sys
import wave
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from rig import BOTS, LOOPBACK, ClockBot, Command, Cost, background, parse_rows, run
from table import SCENARIOS, error_row, misses

PORT = 5070
CALLS = 100
RAMP_S = 2


@contextmanager
def sip_bot(folder: Path) -> Iterator[ClockBot]:
    log = folder / "truth.jsonl"
    command: Command = [sys.executable, BOTS / "clock/sip_bot.py", "--port", PORT, "--log", log]
    with background(command) as child:
        with suppress(PermissionError):
            os.sched_setscheduler(child.pid, os.SCHED_FIFO, os.sched_param(1))
        yield ClockBot(PORT, log)


def bench(voxcheck: Path, address: str, calls: int, out: Path, *flags: str | int) -> Cost:
    command: Command = [voxcheck, "bench", SCENARIOS / "turns.yaml", "--json", "--warmup", 0]
    return run([*command, "--bot-url", address, "-n", calls, "--out", out, "--overwrite", *flags])


def errors(bot: ClockBot, tag: str, calls: int, out: Path) -> list[float]:
    results = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    return misses(sorted(results, key=lambda it: it["attempt"]), bot.truth(tag, "turn", calls))


def latency(voxcheck: Path, bot: ClockBot, folder: Path, runs: int) -> None:
    for tag, options in [("silent", "delay_ms=500"), ("continuous", "continuous=1")]:
        bench(voxcheck, f"sip:{tag}@{LOOPBACK}:{PORT};{options}", runs, folder / "out")
        _, _, figures, *_ = error_row("", "", errors(bot, tag, runs, folder / "out"))
        print(f"| Latency error, far end {tag} between replies | | {figures} |", flush=True)


def crowd(voxcheck: Path, bot: ClockBot, folder: Path, runs: int) -> None:
    """SIPp plays the caller's side of one of voxcheck's calls, for as long as that took."""
    out, speech = folder / "out", folder / "speech.ul"
    bench(voxcheck, f"sip:one@{LOOPBACK}:{PORT}", 1, out, "--save-calls")
    recording = next(out.glob("calls/*/call.wav"))
    run(["sox", recording, "-r", 8000, speech, "remix", 1])
    with wave.open(str(recording)) as file:
        length_ms = 1000 * file.getnframes() // file.getframerate()
    scenario = folder / "call.xml"
    scenario.write_text((SCENARIOS / "sipp.xml").read_text().replace("SPEECH", str(speech)))
    sipp: Command = ["sipp", "-sf", scenario, "-i", LOOPBACK, "-mi", LOOPBACK, "-nostdin"]
    load: Command = ["-m", CALLS, "-l", CALLS, "-r", CALLS // RAMP_S, "-d", length_ms]
    ours, theirs, missed = [], [], []
    for number in range(runs):
        address = f"sip:crowd{number}@{LOOPBACK}:{PORT}"
        ours.append(bench(voxcheck, address, CALLS, out, "-c", CALLS, "--ramp", RAMP_S))
        missed += errors(bot, f"crowd{number}", CALLS, out)
        theirs.append(run([*sipp, *load, "-s", f"sipp{number}", f"{LOOPBACK}:{PORT}"]))
        if len(bot.truth(f"sipp{number}", "turn", CALLS)) != 2 * CALLS:
            sys.exit("the bot did not hear both of SIPp's turns on each call")
    cpu = [median(cost.cpu_s for cost in costs) for costs in (theirs, ours)]
    peak = [max(cost.peak_mb for cost in costs) for costs in (theirs, ours)]
    wall = median(cost.wall_s for cost in ours)
    trusted = [CALLS - cost.json()["clock"]["untrusted_calls"] for cost in ours]
    name = f"{CALLS} calls at once, over {wall:.0f} s"
    print(f"| {name}: CPU | {cpu[0]:.1f} s | {cpu[1]:.1f} s, {cpu[1] / cpu[0]:.1f} times that |")
    print(f"| The same: peak memory | {peak[0]:.0f} MB | {peak[1]:.0f} MB |")
    print(f"| The same: calls with a trusted clock | | {', '.join(map(str, trusted))} |")
    print(f"| The same: latency error | | {error_row('', '', missed)[2]} |")


ROWS = {"latency": latency, "crowd": crowd}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh sip", description=__doc__)
    parser.add_argument("--runs", type=int, default=5, help="of each [5]")
    args = parse_rows(parser, ROWS, ROWS)
    print("| Measure | SIPp | voxcheck |\n|---|---|---|")
    with TemporaryDirectory() as folder, sip_bot(Path(folder)) as bot:
        for name in args.rows:
            ROWS[name](args.voxcheck.resolve(), bot, Path(folder), args.runs)


if __name__ == "__main__":
    main()
