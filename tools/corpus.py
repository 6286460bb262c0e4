#!/usr/bin/env python3
"""Fetches third-party CUDA code and builds it with any nvcc-style compiler.

    corpus.py fetch kernels ggml      into $WARPCC_CORPUS or ~/.cache/warpcc-corpus; runs none of it
    corpus.py list [SET...]           the sets; with names, each unit's command
    corpus.py build --compiler warpcc --against nvcc kernels ggml
    corpus.py build --compiler warpcc --flags '-cudart shared' --launcher 'warpcc run --cpu' programs
    corpus.py build --compiler warpcc --out DIR programs      then run DIR/programs/* on a GPU

A manifest pins `packages` and lists `sets`. A set has groups of units that share a package, a
folder, flags and an output: ptx, object or program. A unit names its sources; a program passes by
exiting 0. In flags, {NAME} is the folder of another package. Units are built one at a time, and
no timing is kept between runs. Switch off a compiler's own cache before timing it.
"""

import argparse
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

Json = dict[str, Any]
CACHE = Path(os.environ.get("WARPCC_CORPUS") or Path.home() / ".cache/warpcc-corpus").resolve()
MANIFEST = Path(__file__).resolve().with_name("corpus.json")
OUTPUTS = {"ptx": (["-ptx"], ".ptx"), "object": (["-c"], ".o"), "program": ([], "")}
PLACEHOLDER = re.compile(r"\{([\w-]+)\}")


class Unit(NamedTuple):
    name: str
    output: str
    folder: Path
    arguments: list[str]


class Outcome(NamedTuple):
    fault: str | None
    seconds: float = 0.0


def call(folder: Path, *command: str | Path, **environment: str) -> str:
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"corpus: {shlex.join(map(str, command))} failed:\n{done.stdout[-1000:]}{done.stderr[-1000:]}")
    return done.stdout


def apt_get(scratch: Path, kind: str, suite: str, *command: str) -> None:
    """Uses the system's mirror with private lists, so that the system's apt state stays as it is."""
    targets = call(scratch, "apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    own = platform.freedesktop_os_release().get("VERSION_CODENAME")
    mirror = re.search(rf"^(?:{suite}|{own}) (\S+)$", targets, re.MULTILINE) or sys.exit("corpus: apt has no mirror")
    (scratch / "lists/partial").mkdir(parents=True)
    (scratch / "sources.list").write_text(f"{kind} {mirror[1]} {suite} main contrib\n")
    paths = {"Etc::sourcelist": "sources.list", "Etc::sourceparts": "none", "State::lists": "lists", "Cache": "."}
    private = [f"-oDir::{key}={scratch / path}" for key, path in paths.items()]
    call(scratch, "apt-get", *private, "-oAcquire::Languages=none", "update")
    call(scratch, "apt-get", *private, *command)


def download(name: str, package: Json, scratch: Path) -> Path:
    """Returns the unpacked tree. PyPI gives wheels only, since pip runs an sdist's build script."""
    version, tree = package["version"], scratch / "tree"
    tree.mkdir()
    match package["from"]:
        case "crate":
            call(scratch, "cargo", "info", f"{name}@{version}")
            crates = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo", "registry/cache")
            call(tree, "tar", "--strip-components=1", "-xf", next(crates.glob(f"*/{name}-{version}.crate")))
        case "wheel":
            pip = [sys.executable, "-m", "pip"]
            call(scratch, *pip, "download", "--no-deps", "--only-binary=:all:", f"{name}=={version}")
            shutil.unpack_archive(next(scratch.glob("*.whl")), tree, "zip")
        case "debian":
            apt_get(scratch, "deb", package["suite"], "download", f"{name}={version}")
            call(scratch, "dpkg-deb", "-x", next(scratch.glob("*.deb")), tree)
        case "debian-source":
            apt_get(scratch, "deb-src", package["suite"], "source", "--download-only", f"{name}={version}")
            call(tree, "tar", "--strip-components=1", "-xf", min(scratch.glob("*.orig.tar.*")))
        case "conda":
            create = ["create", "-y", "-p", str(tree / "env"), "--override-channels", "-c", "conda-forge", "--no-deps"]
            spec = f"{name}={version}={package['build']}"
            call(scratch, "micromamba", *create, "--download-only", spec, CONDA_PKGS_DIRS=str(scratch))
            return next(scratch.rglob(f"{name}-{version}-{package['build']}"))
        case other:
            sys.exit(f"corpus: {name} comes from '{other}', which is not a known kind of package")
    return tree


def kept_at(name: str, package: Json) -> Path:
    return CACHE / f"{name}-{package['version']}"


def packages(manifest: Json, sets: list[str]) -> dict[str, Path]:
    """Returns where each package that the sets need is kept."""
    groups = [group for name in sets for group in manifest["sets"][name]["groups"]]
    names = [name for group in groups for name in (group["package"], *PLACEHOLDER.findall(group["flags"]))]
    return {name: kept_at(name, manifest["packages"][name]) for name in names}


def units(manifest: Json, name: str, arch: str) -> list[Unit]:
    roots, found = packages(manifest, [name]), []
    for group in manifest["sets"][name]["groups"]:
        mode, suffix = OUTPUTS[group["output"]]
        flags = [PLACEHOLDER.sub(lambda match: str(roots[match[1]]), flag) for flag in shlex.split(group["flags"])]
        for sources in map(str.split, group["units"]):
            arguments = [f"-arch={group.get('arch', arch)}", *mode, *sources, *flags]
            folder = roots[group["package"]] / group["folder"]
            found.append(Unit(f"{name}/{Path(sources[0]).stem}{suffix}", group["output"], folder, arguments))
    return found


def fetched(name: str, package: Json) -> Path:
    """Returns the package's folder, and downloads it the first time."""
    root = kept_at(name, package)
    if not root.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download(name, package, Path(scratch)).rename(root)
    return root


def fetch(manifest: Json, options: argparse.Namespace) -> int:
    for name in packages(manifest, options.sets or list(manifest["sets"])):
        print(fetched(name, manifest["packages"][name]), flush=True)
    return 0


def show(manifest: Json, options: argparse.Namespace) -> int:
    for name in options.sets or manifest["sets"]:
        members = units(manifest, name, options.arch)
        print(f"{name}: {len(members)} units. {manifest['sets'][name]['about']}")
        for unit in members if options.sets else []:
            print(f"  {unit.name}: cd {shlex.quote(str(unit.folder))} && $CC {shlex.join(unit.arguments)}")
    return 0


def execute(command: list[str], folder: Path, limit: int) -> Outcome:
    start = time.perf_counter()
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=limit)
    except (subprocess.TimeoutExpired, OSError) as problem:
        return Outcome(str(problem) if isinstance(problem, OSError) else f"not done after {limit} s")
    if done.returncode == 0:
        return Outcome(None, time.perf_counter() - start)
    lines = (done.stdout + done.stderr).strip().splitlines() or [""]
    errors = [line for line in lines if re.search(r"\berror\b|panicked", line, re.IGNORECASE)]
    return Outcome(f"exit {done.returncode}: {(errors or lines[-1:])[0][:300]}")


def compile_unit(compiler: list[str], unit: Unit, target: Path, options: argparse.Namespace) -> Outcome:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    built = execute([*compiler, *unit.arguments, *options.flags, "-o", str(target)], unit.folder, options.timeout)
    return built if built.fault or (target.is_file() and target.stat().st_size) else Outcome("exit 0, but no output")


def build_set(name: str, members: list[Unit], out: Path, options: argparse.Namespace) -> int:
    """Prints one set's results and returns how many of its units passed."""
    passed, ratios = 0, []
    for unit in members:
        built = compile_unit(options.compiler, unit, out / unit.name, options)
        fault = built.fault and f"build, {built.fault}"
        if not fault and options.launcher and unit.output == "program":
            with tempfile.TemporaryDirectory() as scratch:
                ran = execute([*options.launcher, str(out / unit.name)], Path(scratch), options.timeout)
            fault = ran.fault and f"run, {ran.fault}"
        if fault:
            print(f"FAIL {unit.name}: {fault}", flush=True)
            continue
        passed += 1
        if options.against:
            other = compile_unit(options.against, unit, out / "against" / unit.name, options)
            ratios += [] if other.fault else [other.seconds / built.seconds]
            print(f"  {unit.name}: {built.seconds:.2f} s against {other.fault or f'{other.seconds:.2f} s'}", flush=True)
    speed = f", {geometric_mean(ratios):.2f}x as fast (wall time, geometric mean of {len(ratios)})" if ratios else ""
    print(f"{name}: {passed} of {len(members)}{speed}", flush=True)
    return passed


def build(manifest: Json, options: argparse.Namespace) -> int:
    # An earlier run must not shorten the times.
    os.environ.setdefault("WARPCC_CACHE_SIZE", "0")
    sets = options.sets or list(manifest["sets"])
    if missing := [name for name, root in packages(manifest, sets).items() if not root.exists()]:
        sys.exit(f"corpus: not fetched yet: {', '.join(missing)}; run the fetch command first")
    passed = total = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in sets:
            if members := [unit for unit in units(manifest, name, options.arch) if options.only in unit.name]:
                passed += build_set(name, members, (options.out or Path(scratch)).resolve(), options)
                total += len(members)
    print(f"{passed} passed, {total - passed} failed")
    return 0 if 0 < passed == total else 1


def command_line(text: str) -> list[str]:
    """Splits a command. A relative program becomes absolute, since units build in their own folders."""
    return [os.path.abspath(word) if at == 0 and "/" in word else word for at, word in enumerate(shlex.split(text))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--manifest", type=Path, default=MANIFEST)
    commands = parser.add_subparsers(required=True, metavar="{fetch,list,build}")
    for name, action in ("fetch", fetch), ("list", show), ("build", build):
        command = commands.add_parser(name)
        command.add_argument("sets", nargs="*", metavar="SET", help="default: all")
        command.set_defaults(action=action, arch="sm_90")
    command.add_argument("--compiler", required=True, type=command_line, help="may include flags for it alone")
    command.add_argument("--against", type=command_line, help="a compiler to time on each unit that passes")
    command.add_argument("--flags", default="", type=shlex.split, help="for both compilers; write one as --flags=-G")
    command.add_argument("--launcher", type=command_line, help="runs each program; 'env' runs it directly")
    command.add_argument("--out", type=Path, help="keeps outputs in OUT/SET, those of --against in OUT/against/SET")
    command.add_argument("--only", default="", metavar="TEXT", help="just the units with TEXT in their name")
    command.add_argument("--arch", default="sm_90", help="for the groups that name none")
    command.add_argument("--timeout", type=int, default=600, help="seconds for one build or run")
    options = parser.parse_args()
    manifest = json.loads(options.manifest.read_text())
    if unknown := [name for name in options.sets if name not in manifest["sets"]]:
        parser.error(f"no set {', '.join(unknown)}; there are {', '.join(manifest['sets'])}")
    return int(options.action(manifest, options))


if __name__ == "__main__":
    sys.exit(main())
