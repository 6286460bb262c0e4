"""A plug-in for pytest. It runs only the tests that a file lists, and adds each outcome to another as it comes.

Many of CuPy's tests have names that pytest's command line cannot take, and some have several lines.
"""

import json
import os
from pathlib import Path

import pytest  # type: ignore[import-not-found]


def name_of(node_id: str) -> str:
    return node_id.splitlines()[0]


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if wanted := Path(os.environ["CHOSEN_TESTS"]).read_text().splitlines():
        by_name = {name_of(item.nodeid): item for item in reversed(items)}
        items[:] = [by_name[name] for name in wanted if name in by_name]


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if "PYTEST_XDIST_WORKER" not in os.environ and (report.when == "call" or not report.passed):
        outcome = "passed" if report.passed else f"{report.outcome}: {report.longreprtext[-3000:]}"
        with open(os.environ["TEST_OUTCOMES"], "a") as outcomes:
            print(json.dumps([name_of(report.nodeid), outcome]), file=outcomes)
