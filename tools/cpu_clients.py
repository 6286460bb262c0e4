#!/usr/bin/env python3
"""Runs clients of the driver under `warpcc run --cpu`, with the checks on. FOLDER is from `nvrtc_clients.py fetch`.

This Python needs the clients and pytest. CuPy's outcomes are kept in FOLDER, and a later run goes on from them.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from nvrtc_clients import CLIENTS, PYTEST, kind, run_cudarc

NEEDS_CLOSED_LIBRARY = re.compile(r"cuGetExportTable|DynamicLibNotFoundError|lib(cu[a-zA-Z]+|nccl)\.so")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda word: Path(word).resolve())
    parser.add_argument("--warpcc", default="warpcc", help="a name on PATH, or an absolute path")
    parser.add_argument("--count", type=int, default=2000, help="how many of CuPy's tests")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    def launch(*command: str | Path, cwd: Path) -> subprocess.CompletedProcess[str]:
        prefix = [options.warpcc, "run", "--cpu", "--nvrtc"]
        return subprocess.run([*prefix, *command], cwd=cwd, capture_output=True, text=True)

    failures = 0
    for program in sorted((CLIENTS / "on_cpu").glob("*.py")):
        ran = launch(sys.executable, program, cwd=options.folder)
        failures += ran.returncode != 0
        print(f"{program.name}: {ran.stderr if ran.returncode else 'passed'}", flush=True)
    print(f"cudarc: {dict(Counter(run_cudarc(launch, options.folder).values()))}", flush=True)
    kept = options.folder / f"cupy-{options.count}-{options.seed}-cpu.jsonl"
    settings = [f"SAMPLE={options.count} {options.seed}", f"TEST_OUTCOMES={kept}"]
    tests = [
        "-s",
        "--assert=plain",
        "-p",
        "forked_tests",
        "-o",
        f"pythonpath={CLIENTS}",
        "tests/cupy_tests",
        "tests/cupyx_tests",
    ]
    launch("env", *settings, *PYTEST, *tests, cwd=options.folder / "cupy")
    outcomes = [json.loads(line)[1] for line in kept.read_text().splitlines()]
    kinds = Counter("need a closed library" if NEEDS_CLOSED_LIBRARY.search(it) else kind(it) for it in outcomes)
    print(f"CuPy: {dict(kinds)}")
    return int(failures > 0 or kinds["failed"] > 0.05 * (kinds["failed"] + kinds["passed"]))


if __name__ == "__main__":
    sys.exit(main())
