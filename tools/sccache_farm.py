#!/usr/bin/env python3
"""Builds objects of the corpus on an sccache farm on this machine, and holds them against local builds.

    sccache_farm.py --warpcc target/release/warpcc ggml

It builds sccache's client, scheduler and server from its crate, unless --sccache names a folder that has them, and runs
them on the loopback interface. sccache's server needs root and bubblewrap. The status is 1 unless the server has built
every object, with the bytes of the local build.
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import corpus

RELEASE = "sccache@0.19.0"
SECONDS_TO_START = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def built_sccache() -> Path:
    root = Path(__file__).resolve().parent.parent / "target/sccache"
    features = ["--no-default-features", "--features", "dist-client,dist-server"]
    subprocess.run(["cargo", "install", "--debug", "--locked", *features, "--root", root, RELEASE], check=True)
    return root / "bin"


def configurations(scratch: Path, bubblewrap: str) -> dict[str, str]:
    address = f"127.0.0.1:{free_port()}"
    scheduler, token = f'scheduler_url = "http://{address}"', f'type = "token"\ntoken = "{secrets.token_hex()}"'
    folder = {name: json.dumps(str(scratch / name)) for name in ("toolchains", "builds", "sent")}
    return {
        "scheduler": f'public_addr = "{address}"\n[client_auth]\n{token}\n[server_auth]\n{token}\n',
        "server": f'public_addr = "127.0.0.1:{free_port()}"\n{scheduler}\ncache_dir = {folder["toolchains"]}\n'
        f'[builder]\ntype = "overlay"\nbuild_dir = {folder["builds"]}\nbwrap_path = {json.dumps(bubblewrap)}\n'
        f"[scheduler_auth]\n{token}\n",
        "client": f"[dist]\n{scheduler}\ncache_dir = {folder['sent']}\n[dist.auth]\n{token}\n",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="+", metavar="SET")
    parser.add_argument("--warpcc", type=Path, required=True)
    parser.add_argument("--sccache", type=Path, metavar="FOLDER")
    parser.add_argument("--flags", type=corpus.command_line, default=[], help="more flags for warpcc, such as -ccbin")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth file")
    options = parser.parse_args()
    bubblewrap = shutil.which("bwrap") or sys.exit("sccache_farm: install bubblewrap")
    programs, warpcc = (options.sccache or built_sccache()).resolve(), options.warpcc.resolve()
    manifest = json.loads(corpus.MANIFEST.read_text())
    units = [unit for name in options.sets for unit in corpus.units(manifest, name, "sm_90") if unit.output == "object"]
    units = units[:: options.every]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(XDG_CACHE_HOME=str(scratch / "cache"), SCCACHE_DIR=str(scratch / "objects"))
        os.environ.update(SCCACHE_CONF=str(scratch / "client"), SCCACHE_SERVER_PORT=str(free_port()))
        texts = configurations(scratch, bubblewrap)
        texts["client"] += corpus.call(scratch, warpcc, "sccache", "pack", "toolchain.tar.gz", *options.flags)
        for name, text in texts.items():
            (scratch / name).write_text(text)
        for name in "scheduler", "server":
            command = [programs / "sccache-dist", name, "--config", scratch / name]
            process = stack.enter_context(subprocess.Popen(command, env=os.environ | {"SCCACHE_NO_DAEMON": "1"}))
            stack.callback(process.kill)
            time.sleep(1)

        def sccache(*arguments: str | Path, folder: Path = scratch) -> str:
            return corpus.call(folder, programs / "sccache", *arguments)

        sccache("--start-server")
        stack.callback(sccache, "--stop-server")
        deadline = time.monotonic() + SECONDS_TO_START
        while '"num_servers":1' not in sccache("--dist-status"):
            if time.monotonic() > deadline:
                sys.exit("sccache_farm: the server has not joined the scheduler")
            time.sleep(1)
        output, same = scratch / "output.o", 0
        for unit in units:
            # sccache hands on the source's whole path, which shows in `__FILE__`.
            words = [str(unit.folder / word) if word.endswith(".cu") else word for word in unit.arguments]
            command = [warpcc, *options.flags, *words, "-o", output]
            sccache(*command, folder=unit.folder)
            remote = output.read_bytes()
            corpus.call(unit.folder, *command, WARPCC_CACHE="off")
            same += remote == output.read_bytes()
            print(unit.name, "same" if remote == output.read_bytes() else "DIFFERENT", flush=True)
        statistics = json.loads(sccache("--show-stats", "--stats-format=json"))["stats"]
        remote_builds = sum(statistics["dist_compiles"].values())
    print(f"Of {len(units)} objects, the server built {remote_builds}, and {same} have the bytes of a local build.")
    return int(not len(units) == remote_builds == same)


if __name__ == "__main__":
    sys.exit(main())
