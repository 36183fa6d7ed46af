"""`voxcheck score` on calls that are assembled from human speech, with known gaps.

`gaps` exits 1 if a turn is lost or invented. `speed` and `memory` only measure.
"""

import argparse
import json
import sys
import wave
from collections.abc import Callable
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from rig import PROJECT, Cost, parse_rows, run

Sound = NDArray[np.float64]
RATE = 16_000
PHONE_RATE = 8_000
SPEECH_RMS = 0.05
# A clip's edges are its first and last 5 ms within this many decibels of its loudest.
EDGE_DB = 20
FRAME = RATE // 200
TOLERANCE_MS = 30
TIMING = "name: timing\nbudgets: {voice_to_voice_ms: 5000}\n"


def resample(sound: Sound, old_rate: int, new_rate: int) -> Sound:
    length = sound.shape[-1] * new_rate // old_rate
    return np.fft.irfft(np.fft.rfft(sound), length) * new_rate / old_rate


def read_clip(path: Path) -> Sound:
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        sound = resample(samples - samples.mean(), file.getframerate(), RATE)
    power = (sound[: len(sound) // FRAME * FRAME].reshape(-1, FRAME) ** 2).mean(axis=1)
    loud = np.flatnonzero(power > power.max() * 10 ** (-EDGE_DB / 10))
    sound = sound[loud[0] * FRAME : (loud[-1] + 1) * FRAME]
    return sound * float(SPEECH_RMS / sound.std())


def tones(hertz: list[float], seconds: float) -> Sound:
    time = np.arange(int(seconds * RATE)) / RATE
    return np.sin(2 * np.pi * np.outer(time, hertz)).sum(axis=1) * SPEECH_RMS


def hold_music(random: np.random.Generator) -> Sound:
    roots = 220 * 2 ** (random.choice([0, 2, 4, 5, 7, 9], 10) / 12)
    chords = [tones([root * it for it in (1, 1.26, 1.5, 2, 3)], 0.4) for root in roots]
    return np.concatenate([chord * np.linspace(0.8, 0.3, len(chord)) for chord in chords])


@dataclass
class Call:
    """The caller's channel and the bot's, and the bot's waits."""

    sides: Sound
    gaps_ms: list[float]
    rate: int = RATE

    def save(self, path: Path, times: int = 1) -> float:
        """Gives its length in hours."""
        frames = (self.sides.T.clip(-1, 1) * 32767).astype("<i2").tobytes()
        with wave.open(str(path), "wb") as file:
            file.setparams((2, 2, self.rate, 0, "NONE", ""))
            for _ in range(times):
                file.writeframes(frames)
        return times * len(self.sides[0]) / self.rate / 3600


def assemble(clips: list[Sound], random: np.random.Generator, with_tones: bool) -> Call:
    parts: list[Sound] = []
    gaps_ms = []

    def add(side: int, sound: Sound, pause_s: float) -> None:
        part = np.zeros((2, len(sound) + int(pause_s * RATE)))
        part[side, : len(sound)] = sound
        parts.append(part)

    add(1, tones([440, 480], 2 * with_tones), 1.5)
    for turn in range(6):
        caller, bot = random.choice(len(clips), 2, replace=False)
        gaps_ms.append(float(random.integers(300, 2000)))
        add(0, clips[caller], gaps_ms[-1] / 1000)
        add(1, clips[bot], random.uniform(1.5, 2.5))
        if with_tones and turn % 2:
            add(0, tones([770, 1336], 0.15), 1)
            add(1, hold_music(random), 1.5)
    return Call(np.concatenate(parts, axis=1), gaps_ms)


def by_phone(call: Call, random: np.random.Generator) -> Call:
    """Noise at 15 dB, the band from 300 to 3,400 Hz, and µ-law."""
    noisy = call.sides + random.normal(0, SPEECH_RMS * 10 ** (-15 / 20), call.sides.shape)
    spectrum = np.fft.rfft(resample(noisy, RATE, PHONE_RATE))
    s = 1j * np.linspace(1e-9, PHONE_RATE / 2, spectrum.shape[1])
    for ratio in (300 / s, s / 3400):  # Butterworth filters of the fourth order
        spectrum /= (ratio**2 + 0.765 * ratio + 1) * (ratio**2 + 1.848 * ratio + 1)
    sides = np.fft.irfft(spectrum)
    steps = np.round(np.log1p(255 * abs(sides)) / np.log(256) * 127) / 127
    return Call(np.sign(sides) * (256**steps - 1) / 255, call.gaps_ms, PHONE_RATE)


def with_echo(call: Call, random: np.random.Generator) -> Call:
    delay = int(random.uniform(0.02, 0.3) * RATE)
    return Call(call.sides + 0.1 * np.roll(call.sides[::-1], delay, axis=1), call.gaps_ms)


LINES: dict[str, Callable[[Call, np.random.Generator], Call]] = {
    "Clean": lambda call, _: call,
    "Phone line, noise at 15 dB": by_phone,
    "Echo at -20 dB": with_echo,
    "Ring, key tones and hold music": lambda call, _: call,
}


@dataclass
class Bench:
    voxcheck: Path
    clips: list[Sound]
    random: np.random.Generator
    calls: int

    def call(self, with_tones: bool = False) -> Call:
        return assemble(self.clips, self.random, with_tones)

    def score(self, folder: str, *flags: str) -> Cost:
        rubric = Path(folder, "timing.yaml")
        rubric.write_text(TIMING)
        usual = ["--bot-channel", "2", "--json"]
        return run([self.voxcheck, "score", rubric, folder, *usual, *flags], exit_codes=(0, 1))

    def gaps(self) -> None:
        print(f"| Line | Gaps within {TOLERANCE_MS} ms | Median error | Worst | Turns miscounted |")
        print("|---|---|---|---|---|")
        total = 0
        for name, line in LINES.items():
            calls = [line(self.call("tones" in name), self.random) for _ in range(self.calls)]
            with TemporaryDirectory() as folder:
                for number, call in enumerate(calls):
                    call.save(Path(folder, f"{number:04}.wav"))
                records = map(json.loads, self.score(folder).stdout.splitlines())
            errors, miscounted = [], 0
            for call, record in zip(
                calls, sorted(records, key=itemgetter("scenario")), strict=True
            ):
                found = [it["voice_to_voice_ms"] for it in record["timings"]]
                miscounted += abs(len(found) - len(call.gaps_ms)) + found.count(None)
                if len(found) == len(call.gaps_ms):
                    pairs = zip(found, call.gaps_ms, strict=True)
                    errors += [abs(it - gap) for it, gap in pairs if it]
            within = f"{sum(it <= TOLERANCE_MS for it in errors)} of {6 * len(calls)}"
            spread = f"{np.median(errors):.0f} ms | {max(errors):.0f} ms"
            print(f"| {name} | {within} | {spread} | {miscounted} |", flush=True)
            total += miscounted
        if total:
            sys.exit("turns were lost or invented")

    def speed(self) -> None:
        print("| Scoring | Hours of audio an hour |\n|---|---|")
        for name, files, flags in [("Timing", 100, []), ("With transcripts", 8, ["--transcribe"])]:
            with TemporaryDirectory() as folder, TemporaryDirectory() as out:
                calls = (by_phone(self.call(), self.random) for _ in range(files))
                hours = sum(it.save(Path(folder, f"{n}.wav")) for n, it in enumerate(calls))
                wall_s = self.score(folder, "--out", out, *flags).wall_s
                print(f"| {name} | {hours * 3600 / wall_s:.0f} |", flush=True)

    def memory(self) -> None:
        print("| Recordings | Hours | Peak memory |\n|---|---|---|")
        call = by_phone(self.call(), self.random)
        two_hours = round(7200 * call.rate / len(call.sides[0]))
        for files, times in [(10, 1), (1000, 1), (1, two_hours)]:
            with TemporaryDirectory() as folder, TemporaryDirectory() as out:
                hours = sum(call.save(Path(folder, f"{n}.wav"), times) for n in range(files))
                peak_mb = self.score(folder, "--out", out).peak_mb
                print(f"| {files} | {hours:.1f} | {peak_mb:.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, default=PROJECT.parent / "shared/audio/speech")
    parser.add_argument("--calls", type=int, default=20, help="for each line of `gaps`")
    parser.add_argument("--seed", type=int, default=1)
    rows = {"gaps": Bench.gaps, "speed": Bench.speed, "memory": Bench.memory}
    args = parse_rows(parser, rows, rows)
    clips = [read_clip(path) for path in sorted(args.speech.glob("*.wav"))]
    bench = Bench(args.voxcheck, clips, np.random.default_rng(args.seed), args.calls)
    for row in args.rows:
        rows[row](bench)


if __name__ == "__main__":
    main()
