"""A pytest plugin that runs a seeded sample of CuPy's test functions, each with one set of parameters.

On the CPU a report spoils the context and a missing call ends the process, so the tests run in a child, which is then
replaced. `SAMPLE` is a count and a seed, and `TEST_OUTCOMES` names a file that gets a line for each test. Tests that it
already holds are not run again.
"""

import gc
import json
import os
import random
import signal
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import IO, Any, NoReturn

import cupy  # type: ignore[import-not-found]

SECONDS = 600
reports: list[Any] = []


def pytest_runtest_logreport(report: Any) -> None:
    reports.append(report)


def record(outcomes: Path, item: Any, outcome: str) -> None:
    with outcomes.open("a") as file:
        print(json.dumps([item.nodeid, outcome]), file=file)


def failure(why: str, output: IO[str]) -> str:
    output.seek(0)
    return f"failed: {output.read()}{why}"


def run_until_spoilt(items: list[Any], outcomes: Path, output: IO[str]) -> NoReturn:
    os.dup2(output.fileno(), 2)
    for item in items:
        output.truncate(0)
        signal.alarm(SECONDS)
        reports.clear()
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        why = "".join(report.longreprtext for report in reports if report.failed)
        try:
            cupy.cuda.runtime.deviceSynchronize()
        except cupy.cuda.runtime.CUDARuntimeError as error:
            record(outcomes, item, failure(why or str(error), output))
            break
        is_skipped = any(report.skipped for report in reports)
        record(outcomes, item, failure(why, output) if why else "skipped" if is_skipped else "passed")
    os._exit(0)


def pytest_runtestloop(session: Any) -> bool:
    count, seed = map(int, os.environ["SAMPLE"].split())
    generator, by_function = random.Random(seed), defaultdict(list)
    for item in session.items:
        by_function[item.nodeid.partition("[")[0]].append(item)
    names = generator.sample(sorted(by_function), min(count, len(by_function)))
    chosen = [generator.choice(by_function[name]) for name in names]
    outcomes = Path(os.environ["TEST_OUTCOMES"])
    outcomes.touch()

    def left() -> list[Any]:
        known = dict(map(json.loads, outcomes.read_text().splitlines()))
        return [item for item in chosen if item.nodeid not in known]

    # Each child would otherwise pay for the first kernel.
    (cupy.arange(3) * 2.5).get()
    gc.freeze()
    while items := left():
        with tempfile.TemporaryFile("a+", errors="replace") as output:
            if (child := os.fork()) == 0:
                run_until_spoilt(items, outcomes, output)
            if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
                record(outcomes, left()[0], failure(f"status {status}", output))
    return True
