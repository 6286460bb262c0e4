"""A pytest plugin that runs a seeded sample of test functions, each with one set of parameters and in its own process.

On the CPU a report or a missing call ends the process. `SAMPLE` is a count and a seed, and `TEST_OUTCOMES` names a file
that gets a line for each test. Tests that it already holds are not run again.
"""

import gc
import json
import os
import random
import signal
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from _pytest.runner import runtestprotocol  # type: ignore[import-not-found]

SECONDS = 600


def run(item: Any) -> str:
    with tempfile.TemporaryFile("w+") as output:
        if (child := os.fork()) == 0:
            os.dup2(output.fileno(), 2)
            signal.alarm(SECONDS)
            reports = runtestprotocol(item, log=False)
            failure = next((report.longreprtext for report in reports if report.failed), "")
            os.write(2, failure.encode())
            os._exit(1 if failure else 2 if any(report.skipped for report in reports) else 0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        output.seek(0)
        return {0: "passed", 2: "skipped"}.get(status, f"failed: status {status}\n{output.read()}")


def pytest_runtestloop(session: Any) -> bool:
    count, seed = map(int, os.environ["SAMPLE"].split())
    generator, by_function = random.Random(seed), defaultdict(list)
    for item in session.items:
        by_function[item.nodeid.partition("[")[0]].append(item)
    names = generator.sample(sorted(by_function), min(count, len(by_function)))
    chosen = [generator.choice(by_function[name]) for name in names]
    outcomes = Path(os.environ["TEST_OUTCOMES"])
    outcomes.touch()
    known = dict(map(json.loads, outcomes.read_text().splitlines()))
    gc.freeze()
    for item in chosen:
        if item.nodeid not in known:
            line = json.dumps([item.nodeid, run(item)])
            with outcomes.open("a") as file:
                print(line, file=file)
    return True
