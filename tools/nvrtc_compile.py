#!/usr/bin/env python3
"""Compiles one file to PTX with NVRTC and prints the wall and CPU seconds of that call: nvrtc_compile.py TOOLKIT FLAGS"""

import ctypes
import sys
import time
from pathlib import Path


def main(toolkit: Path, arguments: list[str]) -> int:
    source = next(Path(word) for word in arguments if word.endswith(".cu"))
    flags = [word.replace("=sm_", "=compute_") for word in arguments if word.startswith(("-I", "-D", "-std", "-arch"))]
    flags += [f"-I{source.parent}", f"-I{toolkit}/include", f"-I{toolkit}/include/cccl", "-default-device"]
    ctypes.CDLL(str(min(toolkit.glob("lib*/libnvrtc-builtins.so.*"))))
    nvrtc = ctypes.CDLL(str(min(toolkit.glob("lib*/libnvrtc.so.*"))))
    program = ctypes.c_void_p()
    words = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    start, used = time.perf_counter(), time.process_time()
    status = nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), bytes(source), 0, None, None)
    status = status or nvrtc.nvrtcCompileProgram(program, len(flags), words)
    print(time.perf_counter() - start, time.process_time() - used)
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
