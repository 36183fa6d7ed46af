"""Each engine beside its peers, and each processor variant beside AVX2, on the cpu profile.

`whisper-cli` and `llama-bench` must be on the PATH. All get the same weights and threads, and no
figure includes loading a model.
"""

import argparse
import json
import os
import re
import sys
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

from faster_whisper import WhisperModel
from rig import BOTS, ENVIRONMENT, PROJECT, Command, parse_rows, run

THREADS = len(os.sched_getaffinity(0))
FLAGS: Command = ["--profile", "cpu", "--threads", THREADS]
LINES = (PROJECT / "benches/voices/lines.txt").read_text().splitlines()
PREFILL_TOKENS = 256
# What is done, who else does it, their seconds, and ours.
Row = tuple[str, str, float, float]


@dataclass
class Lab:
    voxcheck: Path
    runs: int
    folder: Path

    def in_turn(self, rivals: dict[str, Callable[[], float]]) -> dict[str, float]:
        rounds = [{name: time() for name, time in rivals.items()} for _ in range(self.runs)]
        return {name: median(one[name] for one in rounds) for name in rivals}

    def checkup(self, variant: str = "", *flags: str) -> Any:
        command: Command = ["env", f"VOXCHECK_CPU_VARIANT={variant}", self.voxcheck, "doctor"]
        return run([*command, "--json", "--gpu-device", "none", *FLAGS, *flags]).json()

    def trial_s(self, variant: str) -> dict[str, float]:
        trials = self.checkup(variant, "--engines")["engines"]
        return {trial["name"].split()[0]: trial["runs"][0]["ms"] / 1000 for trial in trials}

    def weights(self, model: str, suffix: str) -> Path:
        return next(Path(self.checkup()["store"], model).glob(f"*.{suffix}"))

    def hear_s(self, sound: Path) -> float:
        return run([self.voxcheck, "hear", sound, "--gpu-device", "none", *FLAGS]).wall_s

    def whisper(self) -> Iterator[Row]:
        weights, silence = self.weights("whisper-base", "bin"), self.folder / "silence.wav"
        with wave.open(str(silence), "w") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(bytes(3200))
        converted = ENVIRONMENT["BOT_MODELS"]
        run([sys.executable, BOTS / "pipecat/fetch_models.py", converted, "base"])
        faster = WhisperModel(
            f"{converted}/whisper-base", device="cpu", compute_type="int8", cpu_threads=THREADS
        )
        sound = self.folder / "speech.wav"

        def whisper_cli() -> float:
            greedy: Command = ["-bs", 1, "-bo", 1, "-nf", "-ng", "-t", THREADS]
            log = run(["whisper-cli", "-m", weights, "-f", sound, *greedy]).stderr
            ms = dict(re.findall(r"(load|total) time = +([\d.]+)", log))
            return (float(ms["total"]) - float(ms["load"])) / 1000

        def faster_whisper() -> float:
            start = monotonic()
            list(faster.transcribe(str(sound), language="en", beam_size=1, temperature=0)[0])
            return monotonic() - start

        for lines in (1, 6):
            run([self.voxcheck, "say", " ".join(LINES[:lines]), "-o", sound, "--profile", "cpu"])
            with wave.open(str(sound)) as file:
                job = f"Whisper base, {file.getnframes() / file.getframerate():.0f} s of speech"
            peers = {"whisper-cli": whisper_cli, "faster-whisper, int8": faster_whisper}
            took = self.in_turn({**peers, "": lambda: self.hear_s(sound) - self.hear_s(silence)})
            yield from ((job, peer, took[peer], took[""]) for peer in peers)

    def judge(self) -> Iterator[Row]:
        weights = self.weights("granite-3.3-8b", "gguf")

        def llama_bench() -> float:
            job: Command = ["-p", PREFILL_TOKENS, "-n", 0, "-r", 1, "-ngl", 0, "-t", THREADS]
            result = run(["llama-bench", "-m", weights, *job, "-o", "json"])
            return float(json.loads(result.stdout)[0]["avg_ns"]) / 1e9

        took = self.in_turn({"peer": llama_bench, "": lambda: self.trial_s("")["prefill"]})
        yield f"The judge, {PREFILL_TOKENS} tokens", "llama-bench", took["peer"], took[""]

    def variants(self) -> Iterator[Row]:
        chosen = next(one["name"] for one in self.checkup()["backends"] if one["serves"])
        rounds = [(self.trial_s("avx2"), self.trial_s(chosen)) for _ in range(self.runs)]
        for job in ("transcription", "prefill"):
            plain, ours = (median(one[side][job] for one in rounds) for side in (0, 1))
            yield f"`doctor`'s {job}, on {chosen}", "avx2", plain, ours


ROWS = ["whisper", "judge", "variants"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh peers", description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each rival, in turn [3]")
    args = parse_rows(parser, ROWS, ROWS)
    print("| Job | Beside | Its seconds | voxcheck's | Ratio |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        lab = Lab(args.voxcheck.resolve(), args.runs, Path(folder))
        for name in args.rows:
            for job, peer, theirs, ours in getattr(lab, name)():
                cells = f"{job} | {peer} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f}"
                print(f"| {cells} |", flush=True)


if __name__ == "__main__":
    main()
