#!/usr/bin/env python3
"""Times warpcc, nvcc, clang and NVRTC on the same files, in one run.

    benchmark.py                    the three programs of this project and the corpus's `kernels`
    benchmark.py own thrust ggml    any sets of corpus.py; `own` is those three programs
    benchmark.py --chart FILE.svg

It builds warpcc, installs CUDA 13.0 (which brings nvcc and NVRTC) and fetches the sets. clang is timed if it is there:
$CLANG, or clang++-22. Each figure is from the fastest of --runs builds. Memory is the peak of the whole process tree,
sampled every 5 ms. NVRTC's time is that of its compile call alone, and it is left out where it cannot take the file.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import clang_as_nvcc
import corpus
from corpus import Unit

TOOLS = Path(__file__).resolve().parent
PROJECT = TOOLS.parent
PEERS = ("nvcc", "clang", "NVRTC")
MEGABYTE = 1 << 20


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: int


class Row(NamedTuple):
    unit: Unit
    costs: dict[str, Cost]
    shares: str


def tree_memory(process: int) -> int:
    try:
        own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lists = [file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return 0  # it has just ended
    return own + sum(tree_memory(int(child)) for children in lists for child in children.split())


def measure(command: list[str], folder: Path) -> tuple[Cost, str] | None:
    """Returns the cost and what the command printed, or None if it failed."""
    peak, done = 0, threading.Event()

    def sample(process: int) -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, tree_memory(process))

    with tempfile.TemporaryFile("w+") as printed:
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=folder, stdout=printed, stderr=subprocess.DEVNULL)
        sampler = threading.Thread(target=sample, args=(child.pid,))
        sampler.start()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        done.set()
        sampler.join()
        printed.seek(0)
        cost = Cost(wall, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024))
        return None if child.returncode else (cost, printed.read())


def best(name: str, command: list[str], folder: Path, runs: int) -> Cost | None:
    costs = []
    for _ in range(runs):
        if not (measured := measure(command, folder)):
            return None
        cost, printed = measured
        costs.append(Cost(float(printed), float(printed), cost.memory) if name == "NVRTC" else cost)
    return min(costs)


def shares(command: list[str], folder: Path, trace: Path) -> str:
    """How warpcc's work divides, from a further build with tracing on."""
    subprocess.run([*command, "--time-trace", str(trace)], cwd=folder, capture_output=True, check=True)
    data = json.loads(trace.read_text())
    tools = [event for event in data["traceEvents"] if event["cat"] == "tool"]
    ptxas = sum(event["dur"] for event in tools if event["name"] == "ptxas") / 1e6
    host = sum(event["dur"] for event in tools) / 1e6 - ptxas
    own, memory = data["otherData"]["ownCpuSeconds"], data["otherData"]["ownPeakBytes"]
    total = own + host + ptxas
    return f"{own / total:.0%} ({memory // MEGABYTE} MB) / {host / total:.0%} / {ptxas / total:.0%}"


def compare(unit: Unit, warpcc: str, toolkit: Path, options: argparse.Namespace, scratch: Path) -> Row:
    arguments = [*unit.arguments, "-o", str(scratch / "output")]
    commands = {
        "warpcc": [warpcc, f"--cuda-path={toolkit}", *arguments],
        "nvcc": [str(toolkit / "bin/nvcc"), *arguments],
    }
    if shutil.which(clang_as_nvcc.CLANG):
        commands["clang"] = clang_as_nvcc.command(str(toolkit), arguments)
    if unit.output == "ptx":
        commands["NVRTC"] = [sys.executable, str(TOOLS / "nvrtc_compile.py"), str(toolkit), *unit.arguments]
    measured = {name: best(name, command, unit.folder, options.runs) for name, command in commands.items()}
    costs = {name: cost for name, cost in measured.items() if cost}
    return Row(unit, costs, shares(commands["warpcc"], unit.folder, scratch / "trace") if "warpcc" in costs else "-")


def own_units() -> list[Unit]:
    sources = [PROJECT / "examples/axpy.cu", *sorted((PROJECT / "bench/build-time").glob("*.cu"))]
    flags = ["-arch=sm_90", "-c", "-O2", "-std=c++17"]
    return [Unit(f"own/{source.stem}.o", "object", source.parent, [*flags, source.name]) for source in sources]


def speedups(rows: list[Row], peer: str, field: str) -> list[float]:
    pairs = [(row.costs[peer], row.costs["warpcc"]) for row in rows if {peer, "warpcc"} <= row.costs.keys()]
    return [getattr(theirs, field) / getattr(ours, field) for theirs, ours in pairs]


def print_row(row: Row) -> None:
    def cell(cost: Cost | None) -> str:
        return f"{cost.wall:.2f} / {cost.cpu:.2f} / {cost.memory // MEGABYTE}" if cost else "-"

    cells = [cell(row.costs.get(name)) for name in ("warpcc", *PEERS)]
    print(f"| {row.unit.name} | {' | '.join(cells)} | {row.shares} |", flush=True)


def print_summary(results: dict[str, list[Row]]) -> None:
    print("\n| Set | Peer | Files | Wall time | CPU time | Memory | Worst wall time |\n|---|---|---|---|---|---|---|")
    for name, rows in results.items():
        for peer in PEERS:
            if walls := speedups(rows, peer, "wall"):
                means = " | ".join(f"{geometric_mean(speedups(rows, peer, field)):.2f}" for field in Cost._fields)
                print(f"| {name} | {peer} | {len(walls)} of {len(rows)} | {means} | {min(walls):.2f} |")
    print("\nEach figure is the peer's cost divided by warpcc's, as a geometric mean over the files that both build.")


def chart(results: dict[str, list[Row]]) -> str:
    pairs = [(f"{name}, {peer}", speedups(rows, peer, "wall")) for name, rows in results.items() for peer in PEERS]
    bars = [(label, geometric_mean(walls)) for label, walls in pairs if walls]
    scale = 380 / max(1, *(value for _, value in bars))
    parts = ['<text x="10" y="22" font-weight="bold">How many times as long as warpcc each compiler takes</text>']
    for index, (label, value) in enumerate(bars):
        top, width = 40 + 26 * index, value * scale
        parts.append(f'<text x="150" y="{top + 14}" text-anchor="end">{label}</text>')
        parts.append(f'<rect x="160" y="{top}" width="{width:.0f}" height="19" fill="#3b78b5"/>')
        parts.append(f'<text x="{166 + width:.0f}" y="{top + 14}">{value:.1f}</text>')
    size = f'width="600" height="{50 + 26 * len(bars)}"'
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([frame, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=["own", "kernels"], metavar="SET")
    parser.add_argument("--warpcc", type=Path, help="a binary to time, in place of a fresh release build")
    parser.add_argument("--toolkit", type=Path, help="a toolkit with nvcc and NVRTC, in place of an installed 13.0")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file of the corpus")
    parser.add_argument("--chart", type=Path, help="also draw the summary")
    options = parser.parse_args()
    manifest = json.loads(corpus.MANIFEST.read_text())
    corpus_sets = [name for name in options.sets if name != "own"]
    if unknown := set(corpus_sets) - set(manifest["sets"]):
        parser.error(f"no set {', '.join(unknown)}; there are own, {', '.join(manifest['sets'])}")

    if not options.warpcc:
        subprocess.run(["cargo", "build", "--release"], cwd=PROJECT, check=True)
    warpcc = str((options.warpcc or PROJECT / "target/release/warpcc").resolve())
    install = [warpcc, "toolkit", "install", "13.0", "--with", "curand,nvrtc"]
    toolkit = options.toolkit or Path(subprocess.check_output(install, text=True).strip())
    if corpus_sets:
        subprocess.run([sys.executable, TOOLS / "corpus.py", "fetch", *corpus_sets], stdout=sys.stderr, check=True)

    print("Wall seconds / CPU seconds / peak MB. The last column divides warpcc's work.\n")
    print(f"| File | warpcc | {' | '.join(PEERS)} | Itself / host compiler / ptxas |\n|---|---|---|---|---|---|")
    results: dict[str, list[Row]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            for unit in own_units() if name == "own" else corpus.units(manifest, name, "sm_90")[:: options.every]:
                row = compare(unit, warpcc, toolkit, options, Path(scratch))
                results.setdefault(name, []).append(row)
                print_row(row)
    print_summary(results)
    if options.chart:
        options.chart.write_text(chart(results))
    return 0 if all("warpcc" in row.costs for rows in results.values() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
