"""Measures voxcheck's targets, beside `pipecat eval` where it has the same job.

Prints a Markdown table. A figure is the median of the runs, unless its row says otherwise.
"""

import argparse
import json
import os
import signal
import sys
import wave
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory
from time import sleep
from typing import Any

import numpy as np
from rig import (
    BOTS,
    ENVIRONMENT,
    PIPECAT,
    PROJECT,
    Command,
    Cost,
    Relay,
    background,
    clock_bot,
    parse_rows,
    run,
    server,
    url,
)

SCENARIOS = PROJECT / "benches/scenarios"
HARNESSES = ("pipecat", "voxcheck")
# Runs voxcheck as most users do, with no right to real-time priority.
DEMOTED = ["prlimit", "--rtprio=0"] + ["setpriv", "--bounding-set=-sys_nice"] * (os.geteuid() == 0)
# What is measured, Pipecat's figure, ours, the target, and whether it is met.
Row = tuple[str, str, str, str, bool]


def ratio_row(name: str, unit: str, figures: dict[str, list[float]], share: int) -> Row:
    def shown(values: list[float]) -> str:
        return f"{median(values):.3g} {unit} ({min(values):.3g} to {max(values):.3g})"

    ratio = median(figures["pipecat"]) / median(figures["voxcheck"])
    ours = f"{shown(figures['voxcheck'])}: 1/{ratio:.1f}"
    return name, shown(figures["pipecat"]), ours, f"1/{share}", ratio >= share


def error_row(name: str, theirs: str, errors: list[float]) -> Row:
    p50, p99 = np.percentile(np.abs(errors), [50, 99], method="inverted_cdf")
    ours = f"{p50:.1f} ms median, {p99:.1f} ms p99, of {len(errors)} turns"
    return name, theirs, ours, "2 ms, 5 ms", bool(p50 <= 2 and p99 <= 5)


def misses(results: list[Any], truth: list[dict[str, Any]]) -> list[float]:
    """Each turn's `voice_to_voice_ms`, less the clock bot's own figure for it."""
    ours = [turn["voice_to_voice_ms"] for result in results for turn in result["timings"]]
    true = [turn["gap_live_mic_ms"] for turn in truth if turn["input"] == "audio"]
    return [a - b for a, b in zip(ours, true, strict=True)]


def stuttering(command: Command) -> Any:
    """Runs voxcheck, and stops it for 50 ms in every 700, so once in each wait for a reply."""
    with Popen(list(map(str, command)), env=ENVIRONMENT, stdout=PIPE, stderr=DEVNULL) as child:
        while True:
            try:
                return json.loads(child.communicate(timeout=0.65)[0])
            except TimeoutExpired:
                child.send_signal(signal.SIGSTOP)
                sleep(0.05)
                child.send_signal(signal.SIGCONT)


@dataclass
class Lab:
    voxcheck: Path
    runs: int
    minutes: float
    folder: Path

    def harness(self, name: str, scenario: Path, bot_url: str) -> Cost:
        if name == "pipecat":
            return run([BOTS / "pipecat/upstream/eval.sh", PIPECAT, bot_url, scenario])
        flags: Command = ["--json", "--logs-dir", self.folder]
        voxcheck: Command = [*(DEMOTED if name == "ordinary" else []), self.voxcheck]
        return run([*voxcheck, "run", scenario, "--bot-url", bot_url, *flags])

    def bench(self, bot_url: str, calls: int, at_once: int, *flags: str | Path) -> Cost:
        load: Command = ["--calls", calls, "--concurrency", at_once, "--warmup", 0]
        command: Command = [self.voxcheck, "bench", SCENARIOS / "turns.yaml", "--bot-url", bot_url]
        return run([*command, *load, "--json", *flags], [0, 1, 3] if "--baseline" in flags else [0])

    def against_pipecat_bot(self, scenario: str) -> dict[str, list[tuple[Cost, float]]]:
        """Each harness's costs, with the call's length. A first run of each warms every cache."""
        runs: dict[str, list[tuple[Cost, float]]] = {name: [] for name in HARNESSES}
        with server([sys.executable, BOTS / "pipecat/bot.py", "-t", "eval"]) as port:
            for name in HARNESSES * (1 + self.runs):
                relay = Relay(port)
                cost = self.harness(name, BOTS / "pipecat/scenarios" / scenario, url(relay.port))
                runs[name].append((cost, relay.close()))
        return {name: costs[1:] for name, costs in runs.items()}

    def costs(self, title: str, scenario: str, cpu: int, memory: int) -> Iterator[Row]:
        runs = self.against_pipecat_bot(scenario)

        def each(figure: Callable[[Cost, float], float]) -> dict[str, list[float]]:
            return {name: [figure(*one) for one in runs[name]] for name in HARNESSES}

        yield ratio_row(f"{title}: CPU", "s", each(lambda cost, _: cost.cpu_s), cpu)
        yield ratio_row(f"{title}: peak memory", "MB", each(lambda cost, _: cost.peak_mb), memory)
        if "audio" in scenario:
            beyond = each(lambda cost, call_s: cost.wall_s - call_s)
            yield ratio_row(f"{title}: wall time beyond the call", "s", beyond, 5)
            whole = ratio_row(f"{title}: whole wall time", "s", each(lambda c, _: c.wall_s), 1)
            yield *whole[:3], "none", True

    def text(self) -> Iterator[Row]:
        """CPU and memory for a text scenario"""
        return self.costs("Text scenario", "capital_text.yaml", 30, 5)

    def audio(self) -> Iterator[Row]:
        """CPU, memory and wall time for an audio scenario"""
        return self.costs("Audio scenario", "capital_audio.yaml", 4, 2)

    @contextmanager
    def inference(self) -> Iterator[None]:
        """Keeps voxcheck's Whisper at work on two threads."""
        speech = self.folder / "speech.wav"
        with wave.open(str(BOTS / "clock/reply.wav")) as clip, wave.open(str(speech), "w") as long:
            long.setparams(clip.getparams())
            long.writeframes(clip.readframes(clip.getnframes()) * 1500)
        with background([self.voxcheck, "hear", speech, "--threads", 2]) as child:
            threads = Path(f"/proc/{child.pid}/task")
            while [(it / "comm").read_text() for it in threads.iterdir()].count("ggml\n") < 2:
                if child.poll() is not None:
                    break
                sleep(0.2)
            yield
            if child.poll() is not None:
                sys.exit("the inference ended before the calls did")

    def pacing(self, busy: bool) -> Iterator[Row]:
        names = (*HARNESSES, "ordinary")
        jitter: dict[str, list[float]] = {name: [] for name in names}
        errors: dict[str, list[float]] = {name: [] for name in names}
        with clock_bot("--no-greeting") as bot, self.inference() if busy else nullcontext():
            for number, name in enumerate(names * self.runs):
                cost = self.harness(name, SCENARIOS / "turns.yaml", bot.url(f"{number}"))
                jitter[name].append(bot.truth(f"{number}", "call")[0]["mic"]["jitter_p99_ms"])
                turns = bot.truth(f"{number}", "turn")
                if name == "pipecat":  # its latency runs between these two messages
                    spans = ((it["bot_started_ms"] - it["user_stopped_ms"], it) for it in turns)
                    errors[name] += [span - turn["gap_live_mic_ms"] for span, turn in spans]
                else:
                    errors[name] += misses([cost.json()], turns)
        theirs = f"{median(map(abs, errors['pipecat'])):.0f} ms median"
        for name, remark in [("voxcheck", ""), ("ordinary", ", no real-time priority")]:
            when = ("Whisper on both cores" if busy else "quiet") + remark
            yield ratio_row(f"Mic jitter p99, {when}", "ms", jitter | {"voxcheck": jitter[name]}, 5)
            yield error_row(f"Latency error, {when}", theirs, errors[name])

    def quiet(self) -> Iterator[Row]:
        """mic jitter and latency error on an idle machine"""
        return self.pacing(busy=False)

    def busy(self) -> Iterator[Row]:
        """the same while inference fills two cores"""
        return self.pacing(busy=True)

    def crowd(self) -> Iterator[Row]:
        """latency error at 32 calls at once"""
        errors = []
        with clock_bot("--no-greeting") as bot:
            for tag in map(str, range(self.runs)):
                out = self.folder / f"crowd-{tag}"
                # The calls connect in order, far enough apart to be paired with the bot's log.
                self.bench(bot.url(tag), 32, 32, "--ramp", "3", "--out", out)
                results = map(json.loads, (out / "results.jsonl").read_text().splitlines())
                in_order = sorted(results, key=lambda result: result["attempt"])
                errors += misses(in_order, bot.truth(tag, "turn", calls=32))
        yield error_row("Latency error, 32 calls at once", "not offered", errors)

    def twilio(self) -> Iterator[Row]:
        """latency error over Twilio Media Streams"""
        errors = []
        manners = ["delay_ms=800", "delay_ms=500&burst=1&lead_ms=250", "delay_ms=1200&hiss=0"]
        with clock_bot("--no-greeting", "--twilio") as bot:
            for number, options in enumerate(manners * self.runs):
                command: Command = [self.voxcheck, "run", SCENARIOS / "turns.yaml", "--json"]
                flags: Command = ["--wire", "twilio", "--bot-url", bot.url(f"{number}", options)]
                cost = run([*command, *flags, "--logs-dir", self.folder])
                errors += misses([cost.json()], bot.truth(f"{number}", "turn"))
        yield error_row("Latency error, Twilio's wire", "not offered", errors)

    def scale(self) -> Iterator[Row]:
        """200 calls at once"""
        with server([self.voxcheck, "demo-bot", "--timing-only", "--delay-ms", 500]) as port:
            costs = [self.bench(url(port), 200, 200, "--ramp", "2") for _ in range(self.runs)]
        trusted = [200 - cost.json()["clock"]["untrusted_calls"] for cost in costs]
        ours = f"{', '.join(map(str, trusted))} in {self.runs} runs"
        yield "200 calls at once: trusted", "not offered", ours, "all", min(trusted) == 200
        each_mb = max(cost.peak_mb for cost in costs) / 200
        load = median(cost.cpu_s / cost.wall_s for cost in costs)
        ours = f"{each_mb:.2f} MB each, and {load:.0%} of a core in all"
        yield "200 calls at once: cost", "not offered", ours, "2 MB each", each_mb < 2

    def regression(self) -> Iterator[Row]:
        """a planted 50 ms, and a bot against itself"""
        baseline = self.folder / "baseline"
        with clock_bot("--no-greeting") as bot:
            self.bench(bot.url("usual", "delay_ms=800"), 20, 20, "--out", baseline)

            def compare(delay_ms: int) -> Cost:
                bot_url = bot.url("later", f"delay_ms={delay_ms}")
                return self.bench(bot_url, 20, 20, "--baseline", baseline)

            found = compare(850).json()["regressed"]
            alarms = sum(compare(800).exit_code != 0 for _ in range(2 * self.runs))
        ours = "flagged" if found else "missed"
        yield "A planted 50 ms, in 20 calls", "not offered", ours, "flagged", found
        ours = f"{alarms} of {2 * self.runs} flagged or undecided"
        yield "A bot against itself", "not offered", ours, "none", alarms == 0

    def held(self) -> Iterator[Row]:
        """calls in which voxcheck is stopped for 50 ms during the wait for a reply"""
        calls, caught = 10 * self.runs, 0
        with server([self.voxcheck, "demo-bot", "--timing-only", "--delay-ms", 800]) as port:
            command: Command = [self.voxcheck, "run", SCENARIOS / "turns.yaml", "--json"]
            for _ in range(calls):
                result = stuttering([*command, "--bot-url", url(port), "--logs-dir", self.folder])
                caught += not result["clock"]["trusted"]
        ours = f"{caught} of {calls} marked"
        yield "A planted 50 ms in the microphone", "not offered", ours, "all", caught == calls

    def page_row(self, title: str, out: Path) -> Row:
        page = self.folder / "page.html"
        costs = [run([self.voxcheck, "report", out, "-o", page]) for _ in range(self.runs)]
        seconds, peak_mb = median(it.wall_s for it in costs), max(it.peak_mb for it in costs)
        ours = f"{page.stat().st_size / 1e6:.1f} MB, in {seconds:.2f} s and {peak_mb:.0f} MB"
        return f"{title}: its page", "not offered", ours, "none", True

    def page(self) -> Iterator[Row]:
        """the size and cost of report.html for 200 recorded calls"""
        out = self.folder / "recorded"
        with server([self.voxcheck, "demo-bot", "--timing-only", "--delay-ms", 500]) as port:
            self.bench(url(port), 200, 50, "--out", out, "--save-calls")
        yield self.page_row("200 recorded calls", out)

    def long(self) -> Iterator[Row]:
        """drift and memory on a 30-minute call, beside one a tenth as long (not run by default)"""
        with clock_bot("--no-greeting") as bot, ThreadPoolExecutor() as pool:

            def call(tag: str, minutes: float) -> Cost:
                scenario = self.folder / f"{tag}.yaml"
                scenario.write_text(long_scenario(minutes))
                flags: Command = ["--bot-url", bot.url(tag), "--json", "--out", self.folder / tag]
                return run([self.voxcheck, "run", scenario, *flags])

            run([self.voxcheck, "say", QUESTION, "-o", self.folder / "question.wav"])
            calls = pool.map(call, ["short", "long"], [self.minutes / 10, self.minutes])
            short, long = calls
            errors = misses([long.json()], bot.truth("long", "turn"))
            drift = bot.truth("long", "call")[0]["mic"]["drift_ms"]
        tenth = max(1, len(errors) // 10)
        first, last = median(errors[:tenth]), median(errors[-tenth:])
        title = f"A {long.wall_s / 60:.0f}-minute call"
        ours = (
            f"mic {drift:+.1f} ms at the end; error {first:+.1f} ms at first, {last:+.1f} at last"
        )
        met = abs(drift) <= 5 and abs(last - first) <= 2
        yield f"{title}: drift", "not run", ours, "none", met
        ours = f"{long.peak_mb:.1f} MB, and {short.peak_mb:.1f} MB for {short.wall_s / 60:.0f} min"
        yield f"{title}: memory", "not run", ours, "no more", long.peak_mb <= short.peak_mb
        yield self.page_row(title, self.folder / "long")


QUESTION = "What is the capital of Germany?"
TURN_S = 4.75


def long_scenario(minutes: float) -> str:
    turn = {"user": QUESTION, "audio": "question.wav", "expect": [{"event": "tts_response"}]}
    turns = [turn] * max(1, round(minutes * 60 / TURN_S))
    spoken = {"modality": "audio"}
    scenarios = [{"name": "call", "turns": turns}]
    return json.dumps({"name": "long", "user": spoken, "judge": spoken, "scenarios": scenarios})


ROWS = "text audio quiet busy crowd twilio scale regression held page long".split()


def main() -> None:
    rows = "\n".join(f"  {name:12}{getattr(Lab, name).__doc__}" for name in ROWS)
    parser = argparse.ArgumentParser(
        prog="benches/run.sh",
        description=__doc__,
        epilog=f"rows:\n{rows}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--runs", type=int, default=5, help="of each harness, in turn [5]")
    parser.add_argument("--minutes", type=float, default=30, help="of the long call [30]")
    args = parse_rows(parser, ROWS, ROWS[:-1])

    print("| Measure | Pipecat 1.19 | voxcheck | Target | Met |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        lab = Lab(args.voxcheck.resolve(), args.runs, args.minutes, Path(folder))
        if set(args.rows) & {"quiet", "busy", "crowd", "scale", "regression", "page"}:
            with clock_bot("--no-greeting") as bot:  # fills the speech caches
                for name in HARNESSES if {"quiet", "busy"} & set(args.rows) else ["voxcheck"]:
                    lab.harness(name, SCENARIOS / "turns.yaml", bot.url("warm"))
        for name in args.rows:
            for *cells, met in getattr(lab, name)():
                print("|", " | ".join([*cells, "yes" if met else "**no**"]), "|", flush=True)


if __name__ == "__main__":
    main()
