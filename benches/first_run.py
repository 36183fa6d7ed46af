"""The demo with an empty cache beside its second run, and the longest that each is silent."""

import argparse
import itertools
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic

from rig import BUILT


def demo(voxcheck: Path, folder: str) -> tuple[float, float]:
    """Its seconds, and those of its longest silence, with its output in a pipe as in a CI log."""
    times = [monotonic()]
    with subprocess.Popen(
        [voxcheck, "demo"],
        cwd=folder,
        env={**os.environ, "XDG_CACHE_HOME": folder},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        for line in child.stdout or ():
            times.append(monotonic())
            print(f"{times[-1] - times[0]:5.1f} {line}", end="", file=sys.stderr)
    if child.returncode != 0:
        sys.exit(f"the demo exited {child.returncode}")
    times.append(monotonic())
    return times[-1] - times[0], max(after - before for before, after in itertools.pairwise(times))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/run.sh first_run", description=__doc__)
    parser.add_argument("--voxcheck", type=Path, default=BUILT)
    voxcheck = parser.parse_args().voxcheck.resolve()
    with TemporaryDirectory() as folder:
        (first, first_gap), (second, second_gap) = demo(voxcheck, folder), demo(voxcheck, folder)
    print("| First run | Second run | Ratio | Longest silence |\n|---|---|---|---|")
    silence = max(first_gap, second_gap)
    print(f"| {first:.0f} s | {second:.0f} s | {first / second:.2f} | {silence:.1f} s |")


if __name__ == "__main__":
    main()
