#!/usr/bin/env python3
"""Launches candle's element-wise kernels from two compilers' PTX on a GPU, and compares the bytes that they write.

corpus.py build --compiler warpcc --against nvcc --out DIR kernels
kernels_agree.py DIR
"""

import ctypes
import random
import re
import sys
from pathlib import Path

ROWS, COLUMNS = 48, 80
BYTES = ROWS * COLUMNS * 8
# Each kernel takes an element count, a rank, the shape and strides, its inputs and its output.
INPUTS_BY_FILE = {"unary": 1, "cast": 1, "binary": 2}
DRIVER = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    if status := getattr(DRIVER, name)(*arguments):
        sys.exit(f"kernels_agree: {name} failed with {status}")


def upload(data: bytes) -> ctypes.c_uint64:
    address = ctypes.c_uint64()
    call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(len(data)))
    call("cuMemcpyHtoD_v2", address, data, ctypes.c_size_t(len(data)))
    return address


def load(ptx: Path) -> ctypes.c_void_p:
    module = ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), ptx.read_bytes())
    return module


def launch(module: ctypes.c_void_p, kernel: str, arguments: list[ctypes.c_uint64]) -> bytes:
    function, output, written = ctypes.c_void_p(), upload(bytes(BYTES)), ctypes.create_string_buffer(BYTES)
    call("cuModuleGetFunction", ctypes.byref(function), module, kernel.encode())
    pointers = (ctypes.c_void_p * (len(arguments) + 1))(*map(ctypes.addressof, [*arguments, output]))
    call("cuLaunchKernel", function, 4, 1, 1, 128, 1, 1, 0, None, pointers, None)
    call("cuMemcpyDtoH_v2", written, output, ctypes.c_size_t(BYTES))
    return written.raw


def kernels(ptx: Path, parameter_count: int) -> list[str]:
    entries = re.findall(r"\.entry (\w+)\s*\(([^)]*)\)", ptx.read_text())
    return [name for name, parameters in entries if parameters.count(".param") == parameter_count]


def main(folder: Path) -> int:
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    generator, count, different = random.Random(1), 0, []
    for stem, input_count in INPUTS_BY_FILE.items():
        paths = [folder / "kernels" / f"{stem}.ptx", folder / "against/kernels" / f"{stem}.ptx"]
        modules = [load(path) for path in paths]
        transposed = [ROWS, COLUMNS, *[1, ROWS] * input_count]
        shape = upload(b"".join(value.to_bytes(8, "little") for value in transposed))
        inputs = [upload(generator.randbytes(BYTES)) for _ in range(input_count)]
        arguments = [ctypes.c_uint64(ROWS * COLUMNS), ctypes.c_uint64(2), shape, *inputs]
        for kernel in kernels(paths[1], len(arguments) + 1):
            count += 1
            if launch(modules[0], kernel, arguments) != launch(modules[1], kernel, arguments):
                different.append(kernel)
    print(f"{count - len(different)} of {count} kernels agree", *different)
    return int(bool(different))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
