#!/usr/bin/env python3
"""Builds and runs a seeded sample of the test suites of libcu++, Thrust and CUB.

    cccl_tests.py --compiler warpcc --launcher env                    200 tests, run on the GPU
    cccl_tests.py --compiler warpcc --launcher env --against nvcc     200 of those that nvcc builds
    cccl_tests.py --compiler warpcc --only cuda/annotated_ptr --list

The tests and the headers are those of Debian's `cccl` source package, which is fetched into the corpus's folder. They
need a 12.x toolkit. CUB's Catch2 tests also include <metal.hpp>, of the Metal 2.1 library, which Debian lacks: name its
folder with --flags=-IFOLDER, or they fail to build.
"""

import argparse
import os
import random
import re
import shlex
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import corpus

CCCL = {"from": "debian-source", "version": "2.3.2-2", "suite": "trixie"}
CATCH2 = {"from": "debian", "version": "2.13.10-1", "suite": "bookworm"}
COMMON_FLAGS = "-std=c++17 -arch=sm_90 -w --extended-lambda -Ilibcudacxx/include -Ithrust -Icub".split()
# What a libcu++ test may ask about the flags above, in the terms of its test runner.
FEATURES = {"true", "*", "c++17", "nvcc", "nvcc-12", "gcc", "linux", "glibc", "libcpp-no-exceptions"}
RAN, BUILT, NOT_RAN, NOT_BUILT = "pass", "build", "fail when run", "do not build"


class Suite(NamedTuple):
    name: str
    patterns: list[str]
    flags: list[str]
    shared_sources: list[str]


class Test(NamedTuple):
    path: str
    suite: Suite
    flags: list[str]

    @property
    def runs(self) -> bool:
        return not self.path.endswith(".compile.pass.cpp")


def suites(catch2: Path) -> list[Suite]:
    """Each suite with the flags and the support code that its own build gives it."""
    libcudacxx = "-x cu -Ilibcudacxx/test/support -include libcudacxx/test/libcudacxx/force_include.h".split()
    libcudacxx += ["-Xcompiler=-fno-exceptions,-fno-rtti", "-D_LIBCUDACXX_NO_RTTI"]
    thrust = [f"thrust/testing/{folder}*.cu" for folder in ("", "cuda/", "async/*/")]
    framework = [f"thrust/testing/unittest/{folder}testframework.cu" for folder in ("", "cuda/")]
    cub = ["-Icub/test", f"-I{catch2}/usr/include", "-DC2H_HAS_CURAND=0"]
    runner = [f"cub/test/{name}" for name in ("catch2_runner.cpp", "catch2_runner_helper.cu", "c2h/generators.cu")]
    return [
        Suite("libcu++", ["libcudacxx/test/libcudacxx/**/*.pass.cpp"], libcudacxx, []),
        Suite("Thrust", thrust, ["-Ithrust/testing", "-DTHRUST_TEST_DEVICE_SIDE"], framework),
        Suite("CUB", ["cub/test/test_*.cu"], ["-Icub/test", "-DCUB_DETAIL_DEBUG_ENABLE_SYNC"], []),
        Suite("CUB", ["cub/test/catch2_test_*.cu"], cub, runner),
    ]


def directives(text: str, keyword: str) -> list[str]:
    return [item for line in re.findall(rf"^// *{keyword}:(.*)", text, re.MULTILINE) for item in line.split(",")]


def holds(condition: str) -> bool:
    """Evaluates a condition such as `c++20 && (nvcc || !msvc)`, innermost parentheses first."""
    if inner := re.search(r"\(([^()]*)\)", condition):
        return holds(condition[: inner.start()] + ("true" if holds(inner[1]) else "false") + condition[inner.end() :])
    terms = [[word.strip() for word in term.split("&&")] for term in condition.split("||")]
    return any(all((word.lstrip("! ") in FEATURES) != word.startswith("!") for word in term) for term in terms)


def applies(text: str) -> bool:
    excuses = directives(text, "UNSUPPORTED") + directives(text, "XFAIL")
    return all(map(holds, directives(text, "REQUIRES"))) and not any(map(holds, excuses))


def own_flags(source: Path, text: str) -> list[str]:
    """The flags that a test asks for. Of CUB's variants this is the first."""
    variant = [f"-D{name}={value}" for name, value in re.findall(r"// +%PARAM% +(\S+) +\S+ +([^:\s]+)", text)]
    script = source.with_suffix(".cmake")
    scripted = re.findall(r"NVIDIA>:(-[^>\s]+)>", script.read_text()) if script.exists() else []
    stated = shlex.split(" ".join(directives(text, "ADDITIONAL_COMPILE_FLAGS")))
    return [*variant, "-DVAR_IDX=0", *scripted, *(flag for flag in stated if not flag.startswith("-W"))]


def population(root: Path, catch2: Path) -> list[Test]:
    found = []
    for suite in suites(catch2):
        for source in (source for pattern in suite.patterns for source in root.glob(pattern)):
            if applies(text := source.read_text(errors="replace")):
                found.append(Test(str(source.relative_to(root)), suite, own_flags(source, text)))
    return sorted(found)


class Builder:
    """Builds tests with one compiler, and each suite's support code once."""

    def __init__(self, compiler: list[str], root: Path, out: Path, tests: list[Test], options: argparse.Namespace):
        self.command = [*compiler, *COMMON_FLAGS, *options.flags]
        self.root, self.out, self.timeout = root, out, options.timeout
        out.mkdir(parents=True, exist_ok=True)
        shared = {source: test.suite.flags for test in tests for source in test.suite.shared_sources}
        with ThreadPoolExecutor(options.jobs) as pool:
            faults = pool.map(lambda source: self.compile(source, ["-c", *shared[source]], ".o"), shared)
            self.shared_faults = dict(zip(shared, faults))

    def output(self, source: str, suffix: str = ".out") -> str:
        return str(self.out / (source.replace("/", ".") + suffix))

    def compile(self, source: str, arguments: list[str], suffix: str = ".out") -> str | None:
        command = [*self.command, *arguments, source, "-o", self.output(source, suffix)]
        return corpus.execute(command, self.root, self.timeout).fault

    def build(self, test: Test) -> str | None:
        shared = test.suite.shared_sources
        fault = next(filter(None, map(self.shared_faults.get, shared)), None)
        rest = [self.output(source, ".o") for source in shared] if test.runs else ["-c"]
        return fault or self.compile(test.path, [*test.suite.flags, *test.flags, *rest])


def built_by(peer: Builder, tests: list[Test], options: argparse.Namespace) -> list[Test]:
    """The first `--count` tests that the peer builds."""
    sample: list[Test] = []
    with ThreadPoolExecutor(options.jobs) as pool:
        while batch := tests[: options.count - len(sample)]:
            tests = tests[len(batch) :]
            for test, fault in zip(batch, pool.map(peer.build, batch)):
                if fault:
                    print(f"left out {test.path}: {fault}", flush=True)
                else:
                    sample.append(test)
    return sample


def judge(builder: Builder, test: Test, options: argparse.Namespace) -> str:
    verdict, fault = NOT_BUILT, builder.build(test)
    if not fault and options.launcher and test.runs:
        command = [*options.launcher, builder.output(test.path)]
        verdict, fault = NOT_RAN, corpus.execute(command, builder.out, options.timeout).fault
    Path(builder.output(test.path)).unlink(missing_ok=True)
    # One write, so that threads do not mix their lines.
    print(f"FAIL {test.path}: {verdict}, {fault}\n" if fault else f"ok {test.path}\n", end="", flush=True)
    return verdict if fault else RAN if options.launcher else BUILT


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compiler", default="warpcc", type=corpus.command_line, help="may include flags for it alone")
    parser.add_argument("--against", type=corpus.command_line, help="only tests that this compiler builds count")
    parser.add_argument("--flags", default="", type=shlex.split, help="for both compilers; write one as --flags=-G")
    parser.add_argument("--launcher", type=corpus.command_line, help="runs each program; 'env' runs it directly")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=200, help="the size of the sample")
    parser.add_argument("--only", default="", metavar="REGEX", help="samples just the tests whose path this matches")
    parser.add_argument("--list", action="store_true", help="prints the sample, and builds nothing")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=1200, help="seconds for one build or run")
    options = parser.parse_args()

    root = corpus.fetched("cccl", CCCL)
    tests = population(root, corpus.fetched("catch2", CATCH2))
    print(f"{len(tests)} tests apply", file=sys.stderr)
    random.Random(options.seed).shuffle(tests)
    tests = [test for test in tests if re.search(options.only, test.path)]
    sample = tests[: options.count]
    if options.list:
        print(*(test.path for test in sample), sep="\n")
        return 0

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        if options.against:
            sample = built_by(Builder(options.against, root, Path(scratch, "peer"), tests, options), tests, options)
        builder = Builder(options.compiler, root, Path(scratch, "own"), sample, options)
        verdicts = list(pool.map(lambda test: judge(builder, test, options), sample))
    for (suite, verdict), count in sorted(Counter(zip((test.suite.name for test in sample), verdicts)).items()):
        print(f"{suite}: {count} {verdict}")
    return 0 if verdicts and set(verdicts) <= {RAN, BUILT} else 1


if __name__ == "__main__":
    sys.exit(main())
