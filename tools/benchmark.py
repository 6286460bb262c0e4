#!/usr/bin/env python3
"""Times warpcc, nvcc, clang and NVRTC on the same files, in one run.

    benchmark.py                    the three programs of this project, the corpus's `kernels`, and `scaling`
    benchmark.py own thrust ggml    any sets of corpus.py; `own` is those three programs
    benchmark.py scaling            warpcc alone, on generated sources of two sizes
    benchmark.py --architectures    also the cost of three architectures in one command
    benchmark.py --chart FILE.svg

It builds warpcc, installs CUDA 13.0 (which brings nvcc and NVRTC) and fetches the sets. clang is timed if it is there:
$CLANG, or clang++-22. Each figure is from the fastest of --runs builds. Memory is the peak of the whole process tree,
sampled every 5 ms. NVRTC's time is that of its compile call alone, and it is left out where it cannot take the file.
Each build by warpcc starts with a cache that holds only what an empty file leaves behind. time_edits.py times rebuilds.
"""

import argparse
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import clang_as_nvcc
import corpus
import growing_sources
from corpus import Unit

TOOLS = Path(__file__).resolve().parent
PROJECT = TOOLS.parent
PEERS = ("nvcc", "clang", "NVRTC")
MEGABYTE = 1 << 20
PR_SET_CHILD_SUBREAPER = 36
# A process's peak memory is at least that of the one it was forked from. So a shell forks each command, prints its id and
# leaves it to this script. The command starts when its input is closed, and prints to the shell's standard error.
LAUNCHER = ["sh", "-c", 'exec 3<&0; { read go <&3; exec "$@"; } >&2 2>/dev/null & echo $!', "sh"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    memory: int


class Division(NamedTuple):
    """Where warpcc's CPU seconds go, and the peak memory of its own process."""

    own: float
    host: float
    ptxas: float
    own_memory: int

    def total(self) -> float:
        return self.own + self.host + self.ptxas


class Row(NamedTuple):
    unit: Unit
    costs: dict[str, Cost]
    division: Division | None
    # The CPU time for three architectures, less the two further ptxas runs, over that for one.
    three_architectures: float | None


def tree_memory(process: int) -> int:
    try:
        own = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lists = [file.read_text() for file in Path(f"/proc/{process}/task").glob("*/children")]
    except OSError:
        return 0  # it has just ended
    return own + sum(tree_memory(int(child)) for children in lists for child in children.split())


def cold_cache(command: list[str], folder: Path, cache: str) -> dict[str, str]:
    """The environment in which warpcc has compiled an empty file with the command's flags, and nothing else."""
    environment, empty = os.environ | {"XDG_CACHE_HOME": cache}, Path(cache, "empty.cu")
    empty.touch()
    flags = [word for word in command if not word.endswith((".cu", ".cpp"))]
    stage = [] if "-ptx" in flags or "--ptx" in flags else ["-c"]
    subprocess.run([*flags, *stage, empty], cwd=folder, env=environment, stderr=subprocess.DEVNULL, check=True)
    return environment


def measure(command: list[str], folder: Path, is_warpcc: bool = True) -> tuple[Cost, str] | None:
    """Returns the cost and what the command printed, or None if it failed."""
    peak, done = 0, threading.Event()

    def sample(process: int) -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, tree_memory(process))

    with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryDirectory() as cache:
        environment = cold_cache(command, folder, cache) if is_warpcc else None
        gate, opener = os.pipe()
        child = int(
            subprocess.check_output([*LAUNCHER, *command], cwd=folder, env=environment, stdin=gate, stderr=printed)
        )
        os.close(gate)
        sampler = threading.Thread(target=sample, args=(child,))
        sampler.start()
        start = time.perf_counter()
        os.close(opener)
        _, status, usage = os.wait4(child, 0)
        wall = time.perf_counter() - start
        done.set()
        sampler.join()
        printed.seek(0)
        cost = Cost(wall, usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss * 1024))
        return None if status else (cost, printed.read())


def best(name: str, command: list[str], folder: Path, runs: int) -> Cost | None:
    costs = []
    for _ in range(runs):
        if not (measured := measure(command, folder, name == "warpcc")):
            return None
        cost, printed = measured
        if name == "NVRTC":
            wall, cpu = map(float, printed.split())
            cost = Cost(wall, cpu, cost.memory)
        costs.append(cost)
    return min(costs)


def divide(command: list[str], folder: Path, trace: Path) -> Division | None:
    """From a further build with tracing on. The tools' CPU time is shared out by how long each ran."""
    if not (measured := measure([*command, "--time-trace", str(trace)], folder)):
        return None
    data = json.loads(trace.read_text())
    tools = [event for event in data["traceEvents"] if event["cat"] == "tool"]
    duration = sum(event["dur"] for event in tools)
    ptxas = sum(event["dur"] / duration for event in tools if event["name"] == "ptxas")
    own = data["otherData"]["ownCpuSeconds"]
    rest = max(0, measured[0].cpu - own) if tools else 0
    return Division(own, rest * (1 - ptxas), rest * ptxas, data["otherData"]["ownPeakBytes"])


def three_architectures(command: list[str], folder: Path, trace: Path, one: Division) -> float | None:
    several = [word for word in command if word != "-arch=sm_90"]
    several += [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (80, 89)]
    three = divide([*several, "-gencode=arch=compute_90,code=[sm_90,compute_90]"], folder, trace)
    return three and (three.own + three.host + one.ptxas) / one.total()


def compare(unit: Unit, warpcc: str, toolkit: Path, options: argparse.Namespace, scratch: Path) -> Row:
    arguments = [*unit.arguments, "-o", str(scratch / "output")]
    commands = {
        "warpcc": [warpcc, f"--cuda-path={toolkit}", *arguments],
        "nvcc": [str(toolkit / "bin/nvcc"), f"-L{toolkit}/lib", *arguments],
    }
    if shutil.which(clang_as_nvcc.CLANG):
        commands["clang"] = clang_as_nvcc.command(str(toolkit), arguments)
    if unit.output == "ptx":
        commands["NVRTC"] = [sys.executable, str(TOOLS / "nvrtc_compile.py"), str(toolkit), *unit.arguments]
    measured = {name: best(name, command, unit.folder, options.runs) for name, command in commands.items()}
    costs = {name: cost for name, cost in measured.items() if cost}
    traced = commands["warpcc"], unit.folder, scratch / "trace"
    division = divide(*traced)
    is_wanted = options.architectures and unit.output != "ptx" and "-arch=sm_90" in arguments
    return Row(unit, costs, division, three_architectures(*traced, division) if division and is_wanted else None)


def compare_all(
    sets: dict[str, list[Unit]], warpcc: str, toolkit: Path, options: argparse.Namespace
) -> dict[str, list[Row]]:
    def compare_one(unit: Unit) -> Row:
        with tempfile.TemporaryDirectory() as scratch:
            row = compare(unit, warpcc, toolkit, options, Path(scratch))
        print_row(row)
        return row

    if sets:
        print("Wall seconds / CPU seconds / peak MB. The last column divides warpcc's CPU time.\n")
        print(f"| File | warpcc | {' | '.join(PEERS)} | Itself / host compiler / ptxas |\n|---|---|---|---|---|---|")
    with ThreadPoolExecutor(options.jobs) as pool:
        started = {name: pool.map(compare_one, units) for name, units in sets.items()}
        return {name: list(rows) for name, rows in started.items()}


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
    shares = "-"
    if parts := row.division:
        own, host, ptxas = (f"{part / parts.total():.0%}" for part in parts[:3])
        shares = f"{own} ({parts.own_memory // MEGABYTE} MB) / {host} / {ptxas}"
    print(f"| {row.unit.name} | {' | '.join(cells)} | {shares} |", flush=True)


def print_own_part(results: dict[str, list[Row]]) -> None:
    def cell(values: list[float], form: str) -> str:
        return f"{geometric_mean(values):{form}} ({max(values):{form}})" if values else "-"

    print(
        "\n| Set | Own share of CPU time | Own memory over nvcc's | Three architectures over one |\n|---|---|---|---|"
    )
    for name, rows in results.items():
        divided = [(row, row.division) for row in rows if row.division]
        shares = [parts.own / parts.total() for row, parts in divided if row.unit.output != "ptx"]
        memory = [parts.own_memory / row.costs["nvcc"].memory for row, parts in divided if "nvcc" in row.costs]
        three = [row.three_architectures for row in rows if row.three_architectures]
        print(f"| {name} | {cell(shares, '.0%')} | {cell(memory, '.2f')} | {cell(three, '.2f')} |")
    print("\nGeometric means, and the worst file in brackets. The last column leaves out the two further ptxas runs.")


def print_scaling(command: list[str], runs: int, scratch: Path) -> bool:
    """Returns whether every source compiled."""
    print("\n| Ten times the | From | CPU seconds | Times | Peak MB | Times |\n|---|---|---|---|---|---|")
    for generate, size in growing_sources.SMALLER_SIZES.items():
        costs = []
        for count in size, 10 * size:
            (scratch / "grown.cu").write_text(generate(count))
            costs.append(best("warpcc", [*command, "-arch=sm_90", "-ptx", "grown.cu"], scratch, runs))
        name, (small, large) = generate.__name__.replace("_", " "), costs
        if not small or not large:
            print(f"| {name} | {size} | failed |")
            return False
        seconds = f"{small.cpu:.2f} to {large.cpu:.2f} | {large.cpu / small.cpu:.1f}"
        memory = f"{small.memory // MEGABYTE} to {large.memory // MEGABYTE} | {large.memory / small.memory:.1f}"
        print(f"| {name} | {size} | {seconds} | {memory} |", flush=True)
    return True


def print_summary(results: dict[str, list[Row]]) -> None:
    print("\n| Set | Peer | Files | Wall time | CPU time | Memory |\n|---|---|---|---|---|---|")
    for name, rows in results.items():
        for peer in PEERS:
            if walls := speedups(rows, peer, "wall"):
                ratios = [speedups(rows, peer, field) for field in Cost._fields]
                means = " | ".join(f"{geometric_mean(values):.1f} ({min(values):.1f})" for values in ratios)
                print(f"| {name} | {peer} | {len(walls)} of {len(rows)} | {means} |")
    print("\nThe peer's cost over warpcc's on the files that both build: geometric means, and the worst in brackets.")


def chart(results: dict[str, list[Row]]) -> str:
    pairs = [(f"{name}, {peer}", speedups(rows, peer, "cpu")) for name, rows in results.items() for peer in PEERS]
    bars = [(label, geometric_mean(ratios)) for label, ratios in pairs if ratios]
    scale = 380 / max(1, *(value for _, value in bars))
    parts = ['<text x="10" y="22" font-weight="bold">How many times the CPU time of warpcc each compiler takes</text>']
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
    parser.add_argument("sets", nargs="*", default=["own", "kernels", "scaling"], metavar="SET")
    parser.add_argument("--warpcc", type=Path, help="a binary to time, in place of a fresh release build")
    parser.add_argument("--toolkit", type=Path, help="a toolkit with nvcc and NVRTC, in place of an installed 13.0")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file of the corpus")
    parser.add_argument("--architectures", action="store_true", help="also build for sm_80, sm_89 and sm_90 at once")
    parser.add_argument("--jobs", type=int, default=1, help="files to time at once; leave each about three cores")
    parser.add_argument("--chart", type=Path, help="also draw the summary")
    options = parser.parse_args()
    manifest = json.loads(corpus.MANIFEST.read_text())
    corpus_sets = [name for name in options.sets if name not in ("own", "scaling")]
    if unknown := set(corpus_sets) - set(manifest["sets"]):
        parser.error(f"no set {', '.join(unknown)}; there are own, scaling, {', '.join(manifest['sets'])}")

    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    if not options.warpcc:
        subprocess.run(["cargo", "build", "--release"], cwd=PROJECT, check=True)
    warpcc = str((options.warpcc or PROJECT / "target/release/warpcc").resolve())
    install = [warpcc, "toolkit", "install", "13.0", "--with", "curand,nvrtc"]
    toolkit = options.toolkit or Path(subprocess.check_output(install, text=True).strip())
    if corpus_sets:
        subprocess.run([sys.executable, TOOLS / "corpus.py", "fetch", *corpus_sets], stdout=sys.stderr, check=True)

    sets = {name: corpus.units(manifest, name, "sm_90")[:: options.every] for name in corpus_sets}
    results = compare_all(({"own": own_units()} if "own" in options.sets else {}) | sets, warpcc, toolkit, options)
    passed = all("warpcc" in row.costs for rows in results.values() for row in rows)
    if results:
        print_summary(results)
        print_own_part(results)
    if results and options.chart:
        options.chart.write_text(chart(results))
    if "scaling" in options.sets:
        with tempfile.TemporaryDirectory() as scratch:
            passed &= print_scaling([warpcc, f"--cuda-path={toolkit}"], options.runs, Path(scratch))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
