#!/usr/bin/env python3
"""How well each voice is understood at a telephone's bandwidth, and what it costs.

    benches/voices/run.py [VOICE...] [--model base] [--misses]

Each voice says lines.txt at 8 kHz, and Whisper listens with no hint. It needs the cpu profile.
"""

import argparse
import array
import itertools
import math
import re
import resource
import subprocess
import tempfile
import wave
from pathlib import Path

HERE = Path(__file__).resolve().parent
VOICES = ["en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high", "af_heart"]
DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
HERTZ = 8000
FRAME_MS = 10
SILENCE_DBFS = -40


def words(text: str) -> list[str]:
    found = re.findall(r"[a-z]+|\d+", text.lower().replace("'", ""))
    return [str(DIGITS.index(word)) if word in DIGITS else word for word in found]


def holds(heard: str, part: str) -> bool:
    """Whether some run of whole words spells the part, as "4 a 7 B" does 4A7B."""
    said, wanted = words(heard), "".join(words(part))
    runs = itertools.combinations(range(len(said) + 1), 2)
    return any("".join(said[start:end]) == wanted for start, end in runs)


def longest_pause_ms(samples: "array.array[int]") -> int:
    size, floor = HERTZ * FRAME_MS // 1000, 32768 * 10 ** (SILENCE_DBFS / 20)
    frames = (samples[start : start + size] for start in range(0, len(samples), size))
    loud = [at for at, frame in enumerate(frames) if math.hypot(*frame) >= floor * size**0.5]
    return FRAME_MS * max((b - a - 1 for a, b in itertools.pairwise(loud)), default=0)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(voice: str, lines: list[str], args: argparse.Namespace, file: Path) -> str:
    """The voice's row of the table."""
    found: list[bool] = []
    pause, spent = 0, 0.0
    for line in lines:
        say = ["say", re.sub(r"[\[\]]", "", line), "--voice", voice, f"--sample-rate={HERTZ}"]
        before = cpu_seconds()
        subprocess.run([args.voxcheck, *say, "--no-cache", "-o", file], check=True)
        spent += cpu_seconds() - before
        with wave.open(str(file)) as wav:
            samples = array.array("h", wav.readframes(wav.getnframes()))
        pause = max(pause, longest_pause_ms(samples))
        hear = [args.voxcheck, "hear", file, "--model", args.model]
        heard = subprocess.run(hear, check=True, capture_output=True, text=True).stdout.strip()
        held = [holds(heard, part) for part in re.findall(r"\[(.*?)\]", line)]
        found += held
        if args.misses and not all(held):
            print(f"  {line} -> {heard}", flush=True)
    return f"| `{voice}` | {sum(found)} of {len(found)} | {pause} ms | {spent / len(lines):.1f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", nargs="*", default=VOICES)
    parser.add_argument("--model", default="base", help="the Whisper that listens")
    parser.add_argument("--misses", action="store_true", help="show each line that was misheard")
    parser.add_argument("--voxcheck", type=Path, default=HERE / "../../target/release/voxcheck")
    args = parser.parse_args()

    lines = [it for it in (HERE / "lines.txt").read_text().splitlines() if not it.startswith("#")]
    print("| Voice | Heard | Longest pause | CPU time for a line, with loading |")
    print("|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for voice in args.voices:
            print(measure(voice, lines, args, Path(folder, "line.wav")), flush=True)


if __name__ == "__main__":
    main()
