#!/usr/bin/env python3
"""Finds the functions that rustc has miscompiled as it does lost_comparison.rs: they read a bool that nothing sets.

RUSTFLAGS=--emit=mir cargo build --release && tools/lost_comparison.py target/release/deps/*.mir
"""

import re
import sys
from pathlib import Path

DECLARED = re.compile(r"let (?:mut )?(_\d+): bool;")
SET = re.compile(r"^\s+(_\d+) = |(?:&mut|&raw mut) (_\d+)\b", re.MULTILINE)
READ = re.compile(r"(?:copy|move) (_\d+)\b")


def is_miscompiled(function: str) -> bool:
    unset = set(DECLARED.findall(function)) - {assigned or borrowed for assigned, borrowed in SET.findall(function)}
    return bool(unset and unset & set(READ.findall(function)))


def main() -> int:
    found = [
        f"{path.name}: {function.partition('(')[0]}"
        for path in map(Path, sys.argv[1:])
        for function in path.read_text().split("\nfn ")[1:]
        if is_miscompiled(function)
    ]
    print("\n".join(found) or "no comparison is lost")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main() if sys.argv[1:] else __doc__)
