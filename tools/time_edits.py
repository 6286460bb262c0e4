#!/usr/bin/env python3
"""Times rebuilds after small edits. Each figure is nvcc's CPU time over warpcc's, with that of child processes.

    time_edits.py --warpcc target/release/warpcc --nvcc nvcc own ggml torch

    cold      nothing is cached but what an empty file leaves behind
    kernel    a line is added to a kernel
    host      a constant in a host function changes, as it has twice before
    new       another file with the same includes, and other code in each kernel

`own` is this project's three programs, each of which gets a small kernel to edit after its last #include. In the objects of
a set of corpus.py the edits go to a copy of their own kernels, which may be in a header: `kernel` edits the first one.
An object that has none gets the small kernel too.
The status is 1 if a rebuilt object differs from the one that a build without the cache gives.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean

import benchmark
import corpus
from corpus import Unit

KINDS = ("cold", "kernel", "host", "new")
ADDED_KERNEL = "__global__ void edited_kernel(int* p) {\n*p = 1;\n}\n"


class Copy:
    """A unit in a folder of its own. Its package's files are links until they are edited."""

    def __init__(self, unit: Unit, scratch: Path, options: argparse.Namespace) -> None:
        is_own = unit.name.startswith("own/")
        package = unit.folder if is_own else corpus.CACHE / unit.folder.relative_to(corpus.CACHE).parts[0]
        shutil.copytree(package, scratch / "package", copy_function=os.symlink)
        self.folder, self.scratch = scratch / "package" / unit.folder.relative_to(package), scratch
        (name,) = (word for word in unit.arguments if word.endswith(".cu"))
        self.source, self.flags = self.folder / name, [word for word in unit.arguments if word != name]
        self.warpcc = [str(options.warpcc.resolve()), f"--cuda-path={options.nvcc.parent.parent}"]
        self.texts: dict[Path, str] = {}
        self.kernels = [] if is_own else self.find_kernels()
        if not self.kernels:
            text = self.source.read_text()
            start = list(re.finditer(r"^#include.*\n", text, re.M))[-1].end()
            self.texts[self.source] = text[:start] + ADDED_KERNEL + text[start:]
            self.kernels = [(self.source, start + ADDED_KERNEL.index("{") + 1)]
        self.write(self.source)

    def find_kernels(self) -> list[tuple[Path, int]]:
        """Where the bodies of those start that are in the object."""
        rule, kernels = self.scratch / "rule", []
        self.build([*self.warpcc, "-MMD", "-MF", str(rule)], self.source, WARPCC_CACHE="off")
        symbols = (self.scratch / "output").read_bytes()
        for word in rule.read_text().replace("\\\n", " ").split()[1:]:
            file = Path(os.path.normpath(self.folder / word))
            if file.is_relative_to(self.scratch):
                text = self.texts.setdefault(file, file.read_text())
                for head in re.finditer(r"^[^/\n]*__global__[^;{]*\{", text, re.M):
                    if any(f"{len(name)}{name}".encode() in symbols for name in re.findall(r"(\w+)\s*\(", head[0])):
                        kernels.append((file, head.end()))
        return kernels

    def write(self, source: Path, kernels: int = 0, lines: int = 0, constant: int = 0) -> None:
        """Adds lines to the first kernels, and a host function to the source."""
        added = "".join(f"\nif (blockIdx.x == {1000 * constant + line + 7}) return;" for line in range(lines))
        for file in {self.source, *(file for file, _ in self.kernels)}:
            text = self.texts[file]
            for _, start in sorted((kernel for kernel in self.kernels[:kernels] if kernel[0] == file), reverse=True):
                text = text[:start] + added + text[start:]
            self.replace(source if file == self.source else file, text)

    def replace(self, file: Path, text: str) -> None:
        file.unlink(missing_ok=True)
        file.write_text(text)

    def add_host_code(self, source: Path, constant: int) -> None:
        self.replace(source, source.read_text() + f"\nint edited_host() {{ return {constant}; }}\n")

    def build(self, compiler: list[str], source: Path, cache: str = "cache", **variables: str) -> float:
        command = [*compiler, *self.flags, str(source.relative_to(self.folder)), "-o", str(self.scratch / "output")]
        environment = os.environ | {"XDG_CACHE_HOME": str(self.scratch / cache)} | variables
        process = subprocess.Popen(command, cwd=self.folder, env=environment, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{source.name} does not build with {compiler[0]}")
        return usage.ru_utime + usage.ru_stime

    def rebuild(self, lines: int, constant: int) -> float:
        self.write(self.source, 1, lines)
        self.add_host_code(self.source, constant)
        return self.build(self.warpcc, self.source)

    def cold(self, cache: str) -> float:
        self.replace(self.folder / "empty.cu", "")
        self.build(self.warpcc, self.folder / "empty.cu", cache)
        return self.build(self.warpcc, self.source, cache)

    def new(self, number: int) -> float:
        source = self.source.with_stem(f"other{number}")
        self.write(source, len(self.kernels), 1, number)
        self.add_host_code(source, -number)
        return self.build(self.warpcc, source)


def ratios(unit: Unit, options: argparse.Namespace) -> list[float]:
    rounds = range(1, options.runs + 1)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Copy(unit, Path(scratch), options)
        theirs = min(copy.build([str(options.nvcc)], copy.source) for _ in rounds)
        cold = min(copy.cold(f"cold{number}") for number in rounds)
        # Headers go into a snapshot when they come a second time, and are precompiled on the third.
        for lines, constant in (0, -2), (1, -1), (1, 0):
            copy.rebuild(lines, constant)
        kernel = min(copy.rebuild(1 + number, 0) for number in rounds)
        host = min(copy.rebuild(1 + options.runs, number) for number in rounds)
        rebuilt = (copy.scratch / "output").read_bytes()
        copy.build(copy.warpcc, copy.source, WARPCC_CACHE="off")
        if rebuilt != (copy.scratch / "output").read_bytes():
            sys.exit(f"{unit.name}: the cache changes the object")
        ours = [cold, kernel, host, min(copy.new(number) for number in rounds)]
    cells = (f"{theirs / seconds:.1f} ({seconds:.3f} s)" for seconds in ours)
    print(f"| {unit.name} | {theirs:.2f} s | {' | '.join(cells)} |", flush=True)
    return [theirs / seconds for seconds in ours]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", metavar="SET")
    parser.add_argument("--warpcc", type=Path, required=True)
    parser.add_argument("--nvcc", type=lambda name: Path(shutil.which(name) or name).resolve(), default="nvcc")
    parser.add_argument("--runs", type=int, default=3, help="each figure is from the fastest of this many")
    parser.add_argument("--jobs", type=int, default=1, help="files to time at once")
    options = parser.parse_args()
    manifest = json.loads(corpus.MANIFEST.read_text())

    def objects(name: str) -> list[Unit]:
        units = benchmark.own_units() if name == "own" else corpus.units(manifest, name, "sm_90")
        return [unit for unit in units if unit.output == "object"] or sys.exit(f"the set {name} has no objects")

    print(f"| File | nvcc | {' | '.join(KINDS)} |\n|---|---|---|---|---|---|")
    with ThreadPoolExecutor(options.jobs) as pool:
        started = {name: pool.map(lambda unit: ratios(unit, options), objects(name)) for name in options.sets}
        results = {name: list(rows) for name, rows in started.items()}
    print(f"\n| Set | Files | {' | '.join(KINDS)} |\n|---|---|---|---|---|---|")
    for name, rows in results.items():
        cells = (f"{geometric_mean(column):.1f} ({min(column):.1f})" for column in zip(*rows, strict=True))
        print(f"| {name} | {len(rows)} | {' | '.join(cells)} |")
    print("\nGeometric means, and the worst file in brackets.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
