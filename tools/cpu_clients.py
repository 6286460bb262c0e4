#!/usr/bin/env python3
"""Runs clients of the driver under `warpcc run --cpu`, with the checks on. FOLDER is from `nvrtc_clients.py fetch`.

This Python needs pytest, SciPy and the clients, CuPy in the version that `fetch` names. CuPy's outcomes are kept in
FOLDER, and a later run goes on from them.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from nvrtc_clients import CLIENTS, PYTEST, Launcher, kind, run_cudarc

CLOSED = "need a closed library"
NEEDS_CLOSED_LIBRARY = re.compile(r"cuGetExportTable|DynamicLibNotFoundError|lib(cu(?!da)[a-zA-Z]+|nccl)\.so")


def programs_pass(launch: Launcher, options: argparse.Namespace) -> bool:
    failures = 0
    for program in sorted((CLIENTS / "on_cpu").glob("*.py")):
        ran = launch(sys.executable, program, cwd=options.folder)
        failures += ran.returncode != 0
        print(f"{program.name}: {ran.stderr if ran.returncode else 'passed'}", flush=True)
    return failures == 0


def cudarc_passes(launch: Launcher, options: argparse.Namespace) -> bool:
    """The tests that compare the speeds of kinds of host memory may fail, as they do on an H100."""
    outcomes = run_cudarc(launch, options.folder)
    failed = [name for name, outcome in outcomes.items() if outcome == "failed"]
    print(f"cudarc: {dict(Counter(outcomes.values()))}", *failed, sep="\n  ", flush=True)
    return bool(outcomes) and all("faster" in name for name in failed)


def cupy_passes(launch: Launcher, options: argparse.Namespace) -> bool:
    kept = options.folder / f"cupy-{options.count}-{options.seed}-cpu.jsonl"
    settings = [f"SAMPLE={options.count} {options.seed}", f"TEST_OUTCOMES={kept}"]
    flags = ["-s", "--assert=plain", "--tb=short", "-p", "forked_tests", "-o", f"pythonpath={CLIENTS}"]
    ran = launch(
        "env", *settings, *PYTEST, *flags, "tests/cupy_tests", "tests/cupyx_tests", cwd=options.folder / "cupy"
    )
    lines = kept.read_text().splitlines() if kept.exists() else []
    if len(lines) < options.count:
        print(f"CuPy: only {len(lines)} tests ran\n{ran.stdout[-2000:]}{ran.stderr[-2000:]}")
        return False
    outcomes = dict(map(json.loads, lines))
    kinds = {name: CLOSED if NEEDS_CLOSED_LIBRARY.search(it) else kind(it) for name, it in outcomes.items()}
    counts = Counter(kinds.values())
    print(f"CuPy: {dict(counts)}", *(name for name in kinds if kinds[name] == "failed"), sep="\n  ", flush=True)
    return counts["failed"] <= 0.05 * (counts["failed"] + counts["passed"])


def main() -> int:
    parts = {"programs": programs_pass, "cudarc": cudarc_passes, "cupy": cupy_passes}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda word: Path(word).resolve())
    parser.add_argument("--warpcc", default="warpcc", help="a name on PATH, or an absolute path")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--count", type=int, default=2000, help="how many of CuPy's tests")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def launch(*command: str | Path, cwd: Path) -> subprocess.CompletedProcess[str]:
        prefix = [options.warpcc, "run", "--cpu", "--nvrtc"]
        return subprocess.run([*prefix, *command], cwd=cwd, capture_output=True, text=True, errors="replace")

    return int(not all([parts[name](launch, options) for name in options.parts]))


if __name__ == "__main__":
    sys.exit(main())
