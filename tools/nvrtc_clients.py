#!/usr/bin/env python3
"""Runs NVRTC's clients on a GPU, with NVIDIA's library and with warpcc's, and compares what passes.

    nvrtc_clients.py fetch FOLDER                  gets CuPy's tests and builds cudarc's; needs no GPU
    nvrtc_clients.py run FOLDER --warpcc PROGRAM   needs CuPy, PyTorch and pytest-xdist in this Python

Of CuPy's test functions, a seed chooses some, and one set of parameters for each. The outcomes with each library are
kept in FOLDER, and NVIDIA's are used again by a later run. The status is 1 if an outcome differs.
"""

import argparse
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.parse
import urllib.request
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import corpus

CUPY_VERSION = "14.2.0"
CUDARC_VERSION = "0.19.10"
CUDARC_FEATURES = "std,driver,nvrtc,runtime,cuda-13000,dynamic-loading"
CLIENTS = Path(__file__).with_name("projects")
CORES = os.cpu_count() or 1
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "not slow and not multi_gpu"]

Result = TypeVar("Result")
Outcomes = dict[str, str]
Launcher = Callable[..., subprocess.CompletedProcess[str]]


def fetch_cupy_tests(folder: Path) -> None:
    """pip would run the build script of a source package, so it is taken from pip's index directly."""
    pip = subprocess.run([sys.executable, "-m", "pip", "download", "--help"], capture_output=True, text=True).stdout
    default = re.findall(r"\(default\s+(http\S+)\)", re.sub(r"\s*\n\s*", " ", pip))[0]
    page = os.environ.get("PIP_INDEX_URL", default).rstrip("/") + "/cupy/"
    links = re.findall(r'href="([^"]+)"', urllib.request.urlopen(page).read().decode())
    link = next(link for link in links if f"cupy-{CUPY_VERSION}.tar.gz" in link)
    with tarfile.open(fileobj=urllib.request.urlopen(urllib.parse.urljoin(page, link)), mode="r|gz") as archive:
        for member in archive:
            member.name = member.name.partition("/")[2]
            if member.name.startswith(("tests/", "pyproject.toml")):
                archive.extract(member, folder / "cupy", filter="data")


def build_cudarc_tests(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        source = corpus.download("cudarc", {"from": "crate", "version": CUDARC_VERSION}, Path(scratch))
        command = ["cargo", "test", "--lib", "--no-run", "--no-default-features", "--features", CUDARC_FEATURES]
        built = subprocess.run([*command, "--message-format=json"], cwd=source, stdout=subprocess.PIPE, check=True)
        messages = map(json.loads, built.stdout.splitlines())
        shutil.copy(next(it["executable"] for it in messages if it.get("executable")), folder / "cudarc-tests")
        shutil.copytree(source / "examples", folder / "examples", dirs_exist_ok=True)


def in_parts(work: Callable[[list[str]], Result], items: list[str], size: int) -> list[Result]:
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, [items[start : start + size] for start in range(0, len(items), size)]))


def chosen_cupy_tests(folder: Path, count: int, seed: int) -> list[str]:
    kept = folder / f"cupy-{count}-{seed}.txt"
    if not kept.exists():
        files = sorted(str(path.relative_to(folder / "cupy")) for path in folder.glob("cupy/tests/cupy*/**/test_*.py"))
        random.Random(0).shuffle(files)

        def collect(part: list[str]) -> str:
            command = [*PYTEST, "--collect-only", *part]
            return subprocess.run(command, cwd=folder / "cupy", capture_output=True, text=True).stdout

        by_function = defaultdict(list)
        for test in sorted(re.findall(r"^tests/\S+::.*", "".join(in_parts(collect, files, 16)), re.MULTILINE)):
            by_function[test.partition("[")[0]].append(test)
        generator = random.Random(seed)
        chosen = [generator.choice(by_function[name]) for name in generator.sample(sorted(by_function), count)]
        kept.write_text("\n".join(sorted(chosen)))
    return kept.read_text().splitlines()


def run_pytest(launch: Launcher, folder: Path, tests: list[str], *arguments: str) -> Outcomes:
    with tempfile.TemporaryDirectory() as scratch:
        chosen, outcomes = Path(scratch, "chosen"), Path(scratch, "outcomes")
        chosen.write_text("\n".join(tests))
        outcomes.touch()
        settings = [f"PYTHONPATH={CLIENTS}", f"CHOSEN_TESTS={chosen}", f"TEST_OUTCOMES={outcomes}"]
        files = sorted({test.partition("::")[0] for test in tests})
        launch("env", *settings, *PYTEST, "-p", "chosen_tests", *files, *arguments, cwd=folder)
        return dict(map(json.loads, outcomes.read_text().splitlines()))


def run_cupy(launch: Launcher, folder: Path, tests: list[str], known: Outcomes) -> Outcomes:
    outcomes = {test: known.get(test, "not run") for test in tests}
    # A crash ends the tests that were to follow.
    for size in (32, 1):
        left = [test for test in tests if outcomes[test] == "not run"]
        for part in in_parts(lambda part: run_pytest(launch, folder, part), left, size):
            outcomes |= part
    return outcomes


def run_cudarc(launch: Launcher, folder: Path) -> Outcomes:
    printed = launch(folder / "cudarc-tests", "--test-threads=1", cwd=folder).stdout
    words = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
    found = re.findall(r"^test (\S+) (?:- should panic )?\.\.\. .*?(ok|FAILED|ignored)", printed, re.M | re.S)
    return {name: words[word] for name, word in found}


def outcomes_with(prefix: list[str], client: str, options: argparse.Namespace, known: Outcomes) -> Outcomes:
    """Every cache starts empty."""
    with tempfile.TemporaryDirectory() as caches:
        names = ("CUPY_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH", "CUDA_CACHE_PATH")
        environment = {name: caches for name in names} | {"OMP_NUM_THREADS": "1"} | dict(os.environ)

        def launch(*command: str | Path, cwd: Path) -> subprocess.CompletedProcess[str]:
            return subprocess.run([*prefix, *command], cwd=cwd, env=environment, capture_output=True, text=True)

        if client == "cupy":
            tests = chosen_cupy_tests(options.folder, options.count, options.seed)
            return run_cupy(launch, options.folder / "cupy", tests, known)
        if client == "jiterator":
            return run_pytest(launch, CLIENTS, [], "jiterator.py", f"--numprocesses={CORES}")
        return run_cudarc(launch, options.folder)


def kind(outcome: str) -> str:
    return outcome.partition(":")[0]


def compare(client: str, options: argparse.Namespace) -> int:
    results = []
    for library, prefix in (("warpcc", [options.warpcc, "run", "--nvrtc"]), ("NVRTC", [])):
        kept = options.folder / f"{client}-{options.count}-{options.seed}-{library}.json"
        known = json.loads(kept.read_text()) if kept.exists() and not prefix else {}
        if client == "cupy" or not known:
            start = time.perf_counter()
            kept.write_text(json.dumps(outcomes_with(prefix, client, options, known), indent=1))
            print(f"{client} with {library} took {time.perf_counter() - start:.0f} s", flush=True)
        results.append(json.loads(kept.read_text()))
        print(f"{client} with {library}: {dict(Counter(map(kind, results[-1].values())))}", flush=True)
    own, real = results
    different = [name for name in sorted({*real, *own}) if kind(real.get(name, "")) != kind(own.get(name, ""))]
    for name in different:
        print(f"  {name}: {kind(real.get(name, 'not run'))} with NVRTC, {kind(own.get(name, 'not run'))} with warpcc")
    return len(different) + (not real or "not run" in real.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["fetch", "run"])
    parser.add_argument("folder", type=lambda word: Path(word).resolve())
    parser.add_argument("--warpcc", default="warpcc", type=lambda word: os.path.abspath(shutil.which(word) or word))
    parser.add_argument("--clients", default="cudarc,jiterator,cupy")
    parser.add_argument("--count", type=int, default=2000, help="how many of CuPy's tests")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.action == "fetch":
        options.folder.mkdir(parents=True, exist_ok=True)
        fetch_cupy_tests(options.folder)
        build_cudarc_tests(options.folder)
        return 0
    return int(sum(compare(client, options) for client in options.clients.split(",")) > 0)


if __name__ == "__main__":
    sys.exit(main())
