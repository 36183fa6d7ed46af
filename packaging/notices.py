"""Prints the licence of everything in the binary."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Package = dict[str, Any]

PROJECT = Path(__file__).resolve().parent.parent
TARGET = "x86_64-unknown-linux-gnu"
LICENCE_FILE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
RULE = "=" * 78
PREFACE = """\
voxcheck is free software under the GNU General Public License, version 3 or later. The text is in
LICENSE, and in /usr/share/common-licenses/GPL-3 on Debian.

The binary also holds Rust's standard library (MIT OR Apache-2.0), GCC's OpenMP library
(GPL-3.0-or-later WITH GCC-exception-3.1), and the crates below, with the llama.cpp, ggml and
whisper.cpp that they carry. The GPU back ends are parts of ggml too. That for CUDA holds NVIDIA's
runtime and cuBLAS, under NVIDIA's terms; that for Vulkan, Khronos's headers (Apache-2.0 OR MIT).
Models are not part of it: `voxcheck models list` shows their licences.
"""


def cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked"]
    return subprocess.run(
        command, cwd=PROJECT, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def packages(*arguments: str) -> list[Package]:
    metadata = cargo("metadata", "--format-version=1", f"--filter-platform={TARGET}", *arguments)
    return json.loads(metadata)["packages"]


def linked_crates() -> list[Package]:
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={TARGET}")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = [
        crate
        for crate in packages()
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked
    ]
    whisper = packages("--manifest-path=whisper-sys/source/Cargo.toml")
    crates += [crate for crate in whisper if crate["name"] == "whisper-rs-sys"]
    return sorted(crates, key=lambda crate: (crate["name"], crate["version"]))


def licence_texts(crate: Package) -> list[str]:
    """Its own, and those of the C and C++ that it carries in folders further down."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    return [
        file.read_text(encoding="utf-8", errors="replace").strip()
        for file in files
        if LICENCE_FILE.match(file.name) and file.suffix != ".rs" and file.is_file()
    ]


def main() -> None:
    print(PREFACE)
    holders: dict[str, list[str]] = defaultdict(list)
    for crate in linked_crates():
        title = f"{crate['name']} {crate['version']}"
        texts = licence_texts(crate)
        if not crate["license"] and not texts:
            sys.exit(f"error: {title} states no licence")
        print(f"{title}: {crate['license'] or 'see below'}")
        if not texts:
            authors = ", ".join(crate["authors"]) or "its contributors"
            print(f"  by {authors}; it comes with no text of its licence")
        for text in dict.fromkeys(texts):
            holders[text].append(title)
    for text, titles in holders.items():
        print(f"\n{RULE}", *titles, RULE, text, sep="\n")


if __name__ == "__main__":
    main()
