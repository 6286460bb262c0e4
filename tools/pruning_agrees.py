#!/usr/bin/env python3
"""Shows that pruning changes no object.

    pruning_agrees.py --compiler warpcc                 the whole corpus, after corpus.py fetch
    pruning_agrees.py --compiler warpcc torch thrust    some of its sets
    pruning_agrees.py --compiler warpcc --database BUILD/compile_commands.json    a project that builds with warpcc

Each file's host code is compiled with and without --no-prune. It is not optimised, so that every function is there and
inlining plays no part. The two objects must define the same symbols, with the same sizes, and each function and variable,
initialisers included, must refer to the same symbols in the same order. What an optimising build would drop does not count:
private symbols that nothing refers to, and weak ones that only those need. Files that give only PTX are left out.

Two things in g++'s output follow from what it has read before. It may emit an inline constructor with or without the alias
for bases, so the two names of one body count as one. And it numbers the `auto` parameters of a whole file, which shows in
__PRETTY_FUNCTION__, so objects that differ are built again with -fno-pretty-templates, which does not list parameters.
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
MANGLED = re.compile(r"_Z\w+")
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


def listing(built: Path, option: str) -> str:
    return SERIAL_NUMBER.sub(r"\1\2", corpus.call(built.parent, "objdump", option, built))


def symbols_in(table: str) -> list[re.Match[str]]:
    return list(filter(None, map(SYMBOL.fullmatch, table.splitlines())))


def constructor_aliases(table: str) -> dict[str, str]:
    """For each weak constructor for bases that has the body of the one for whole objects, the latter's name."""
    pairs = [(it["section"].removeprefix(".text."), it["name"]) for it in symbols_in(table) if it["scope"] == " w"]
    return {
        base: whole for base, whole in pairs if base != whole and base.replace("C2", "C1") == whole.replace("C2", "C1")
    }


def references_in(relocations: str) -> dict[str, list[str]]:
    """What each section refers to."""
    references: dict[str, list[str]] = {}
    for line in relocations.splitlines():
        if section := re.fullmatch(r"RELOCATION RECORDS FOR \[(.*)\]:", line):
            targets = references.setdefault(section[1].replace(".gcc_except_table", ".text"), [])
        elif len(words := line.split()) > 2 and words[1].startswith("R_"):
            targets.append(re.sub(r"[+-]0x\w+$", "", words[2]))
    references.pop(".eh_frame", None)
    return references


def facts(table: str, relocations: str, aliases: dict[str, str]) -> set[str]:
    """What an object defines and refers to, but for private leftovers and the weak copies that only those need."""
    table, relocations = (MANGLED.sub(lambda name: aliases.get(name[0], name[0]), it) for it in (table, relocations))
    references, symbols = references_in(relocations), symbols_in(table)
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


def differences(pruned: Path, whole: Path) -> list[str]:
    tables = {built: listing(built, "-t") for built in (pruned, whole)}
    aliases = constructor_aliases(tables[pruned]) | constructor_aliases(tables[whole])
    with_pruning, without = (facts(table, listing(built, "-r"), aliases) for built, table in tables.items())
    found = [f"  only pruned: {fact[:400]}" for fact in sorted(with_pruning - without)[:3]]
    return found + [f"  only whole: {fact[:400]}" for fact in sorted(without - with_pruning)[:3]]


def compare_once(compiler: list[str], unit: Unit, limit: int) -> tuple[str, str]:
    """Returns the verdict, and what follows the file's name in the report."""
    with tempfile.TemporaryDirectory() as scratch:
        pruned, whole = Path(scratch, "pruned.o"), Path(scratch, "whole.o")
        for target, flags in (pruned, ["--keep", "--keep-dir", scratch]), (whole, ["--no-prune"]):
            built = corpus.execute([*compiler, *host_arguments(unit), *flags, "-o", str(target)], unit.folder, limit)
            if built.fault:
                return "FAIL", f": {built.fault}"
        found = differences(pruned, whole)
        note = ", since the pruned text was refused" if any(Path(scratch).glob("*whole.ii")) else ""
    return "DIFFERS" if found else "same", "\n".join([note, *found])


def compare(compiler: list[str], unit: Unit, limit: int) -> tuple[bool, str]:
    verdict, details = compare_once(compiler, unit, limit)
    if verdict == "DIFFERS" and compare_once([*compiler, "-Xcompiler=-fno-pretty-templates"], unit, limit) == (
        "same",
        "",
    ):
        verdict, details = "same", ", with -fno-pretty-templates"
    return verdict == "same", f"{verdict} {unit.name}{details}"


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
