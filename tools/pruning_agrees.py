#!/usr/bin/env python3
"""Shows that pruning changes no object.

    pruning_agrees.py --compiler warpcc                 the whole corpus, after corpus.py fetch
    pruning_agrees.py --compiler warpcc torch thrust    some of its sets
    pruning_agrees.py --compiler warpcc --database BUILD/compile_commands.json    a project that builds with warpcc

Each file's host code is compiled with and without --no-prune. It is not optimised, so that every function is there and
inlining plays no part. The two objects must define the same symbols, with the same sizes, and each function and variable,
initialisers included, must refer to the same symbols in the same order. What an optimising build would drop does not count:
private symbols that nothing refers to, and weak ones that only those need. Files that give only PTX are left out.
"""

import argparse
import json
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import corpus
from corpus import Unit

# The host compiler numbers its own names through the whole text, and warpcc's depend on the command.
SERIAL_NUMBER = re.compile(r"(\.LC|\.L|\._anon_|\._|\$_|\bC\.)\d+|(_warpcc_)[0-9a-f]{16}")
SYMBOL = re.compile(r"\w+ (?P<scope>..).{4}[FO] (?P<section>\S+)\s+(?P<size>\w+) (?:\.\w+ )?(?P<name>\S+)")
WITH_OPERAND = {"-o", "-MF", "-MT"}
LEFT_OUT = {"-c", "-dc", "-MD", "-MMD"}


def corpus_units(sets: list[str]) -> Iterator[Unit]:
    manifest = json.loads(corpus.MANIFEST.read_text())
    for name in sets or manifest["sets"]:
        for unit in corpus.units(manifest, name, "sm_90"):
            if unit.output == "ptx":
                continue
            sources = [word for word in unit.arguments if word.endswith((".cu", ".cpp"))]
            flags = [word for word in unit.arguments if word not in sources]
            for source in filter(lambda source: source.endswith(".cu"), sources):
                yield unit._replace(name=f"{name}/{source}", arguments=[source, *flags])
        if name == "torch":
            source = str(Path(__file__).resolve().parent / "projects/torch_library.cu")
            interface = f"-I{corpus.packages(manifest, [name])['libtorch']}/include/torch/csrc/api/include"
            yield unit._replace(name=f"{name}/torch_library.cu", arguments=[source, interface, *flags])


def database_units(database: Path, compiler: str) -> Iterator[Unit]:
    for entry in json.loads(database.read_text()):
        program, *arguments = entry.get("arguments") or shlex.split(entry["command"])
        if Path(program).name in (Path(compiler).name, "nvcc"):
            yield Unit(entry["file"], "object", Path(entry["directory"]), arguments)


def host_arguments(unit: Unit) -> list[str]:
    before = ["", *unit.arguments]
    kept = [word for word, last in zip(unit.arguments, before) if WITH_OPERAND.isdisjoint((word, last))]
    relocatable = ["-rdc=true"] if "-dc" in kept else []
    # Without the last, g++ omits the clean-up after a call if it happens to have seen that the callee cannot throw.
    for_host = "-Xcompiler=-ffunction-sections,-fdata-sections,-g0,-O0,-fnon-call-exceptions"
    return [*(word for word in kept if word not in LEFT_OUT), *relocatable, "-c", "--cuda-host-only", "-O0", for_host]


def listing(built: Path, *command: str) -> list[str]:
    return SERIAL_NUMBER.sub(r"\1\2", corpus.call(built.parent, *command, built)).splitlines()


def references_of(built: Path) -> dict[str, list[str]]:
    """What each section refers to."""
    references: dict[str, list[str]] = {}
    for line in listing(built, "objdump", "-r"):
        if section := re.fullmatch(r"RELOCATION RECORDS FOR \[(.*)\]:", line):
            targets = references.setdefault(section[1].replace(".gcc_except_table", ".text"), [])
        elif len(words := line.split()) > 2 and words[1].startswith("R_"):
            targets.append(re.sub(r"[+-]0x\w+$", "", words[2]))
    references.pop(".eh_frame", None)
    return references


def facts(built: Path) -> set[str]:
    """What an object defines and refers to, but for private leftovers and the weak copies that only those need."""
    references, symbols = (
        references_of(built),
        list(filter(None, map(SYMBOL.fullmatch, listing(built, "objdump", "-t")))),
    )
    home = {symbol["name"]: symbol["section"] for symbol in symbols}
    used = {section: {home.get(name, name) for name in names} - {section} for section, names in references.items()}
    anywhere = set[str]().union(*used.values())
    pending = [section for section in references if section.startswith((".init_array", ".fini_array"))]
    for symbol in symbols:
        is_leftover = symbol["scope"][0] == "l" or symbol["scope"][0] != "g" and symbol["section"] in anywhere
        pending += [] if is_leftover else [symbol["section"]]
    kept = set()
    while pending:
        if (section := pending.pop()) not in kept:
            kept.add(section)
            pending += used.get(section, ())
    found = {f"{section} refers to {references[section]}" for section in kept & references.keys()}
    return found | {"{name} is '{scope}', of size {size}".format_map(it) for it in symbols if it["section"] in kept}


def compare(compiler: list[str], unit: Unit, limit: int) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as scratch:
        pruned, whole = Path(scratch, "pruned.o"), Path(scratch, "whole.o")
        for target, flags in (pruned, ["--keep", "--keep-dir", scratch]), (whole, ["--no-prune"]):
            built = corpus.execute([*compiler, *host_arguments(unit), *flags, "-o", str(target)], unit.folder, limit)
            if built.fault:
                return False, f"FAIL {unit.name}: {built.fault}"
        with_pruning, without = facts(pruned), facts(whole)
        note = ", since the pruned text was refused" if any(Path(scratch).glob("*whole.ii")) else ""
    differences = [f"  only pruned: {fact[:400]}" for fact in sorted(with_pruning - without)[:3]]
    differences += [f"  only whole: {fact[:400]}" for fact in sorted(without - with_pruning)[:3]]
    return not differences, "\n".join([f"{'DIFFERS' if differences else 'same'} {unit.name}{note}", *differences])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", metavar="SET", help="default: all, unless there is a database")
    parser.add_argument("--compiler", required=True, type=corpus.command_line, help="may include flags")
    parser.add_argument("--database", type=Path, action="append", default=[], help="a compile_commands.json")
    parser.add_argument("--only", default="", metavar="TEXT", help="just the files with TEXT in their name")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=600, help="seconds for one build")
    options = parser.parse_args()
    units = list(corpus_units(options.sets)) if options.sets or not options.database else []
    units += [unit for database in options.database for unit in database_units(database, options.compiler[0])]
    units = [unit for unit in units if options.only in unit.name]
    agreeing = 0
    with ThreadPoolExecutor(options.jobs) as pool:
        for agrees, report in pool.map(lambda unit: compare(options.compiler, unit, options.timeout), units):
            agreeing += agrees
            print(report, flush=True)
    print(f"{agreeing} of {len(units)} objects are the same with and without pruning")
    return 0 if 0 < agreeing == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
