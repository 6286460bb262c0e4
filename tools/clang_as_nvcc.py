#!/usr/bin/env python3
"""Runs clang's CUDA mode on an nvcc command line, so that the other tools can time it as a peer.

It needs CUDA_HOME. CLANG names the compiler (default clang++-22).
"""

import os
import shlex
import sys

CLANG = os.environ.get("CLANG", "clang++-22")
RENAMED = {
    "-ptx": ["--cuda-device-only", "-S"],
    "-rdc=true": ["-fgpu-rdc", "--offload-new-driver"],
    "-std=c++03": ["-std=c++98"],
    "-G": ["-g", "--cuda-noopt-device-debug"],
    "-lineinfo": ["-gline-tables-only"],
    "--use_fast_math": ["-fgpu-flush-denormals-to-zero", "-fgpu-approx-transcendentals"],
    "-use_fast_math": ["-fgpu-flush-denormals-to-zero", "-fgpu-approx-transcendentals"],
}
NEEDLESS = ("--expt-", "--extended-lambda", "-extended-lambda", "-static-global-template-stub")


def command(home: str, words: list[str]) -> list[str]:
    flags = [CLANG, f"--cuda-path={home}", "-Wno-unknown-cuda-version", "-isystem", f"{home}/include/cccl", "-O3"]
    rest = iter(words)
    for word in rest:
        if word.startswith("-arch="):
            flags.append(f"--offload-arch={word.removeprefix('-arch=')}")
        elif word in ("-Xcompiler", "--compiler-options"):
            flags += shlex.split(next(rest).replace(",", " "))
        elif word == "-cudart":
            next(rest)  # taken to be `shared`
        elif not word.startswith(NEEDLESS):
            flags += RENAMED.get(word, [word])
    links = not {"-c", "-ptx", "-E"} & set(words)
    runtime = "-lcudart" if "-cudart" in words else "-lcudart_static"
    return flags + [f"-L{home}/lib", f"-L{home}/lib64", runtime, "-ldl", "-lpthread", "-lrt"] * links


if __name__ == "__main__":
    os.execvp(CLANG, command(os.environ["CUDA_HOME"], sys.argv[1:]))
