"""NVRTC's C functions, in the library that the first argument names."""

import ctypes
import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

PATH = Path(sys.argv[1])
INCLUDES = [f"-I{os.environ['CUDA_HOME']}/include", f"-I{os.environ['CUDA_HOME']}/include/cccl"]

# NVIDIA's library asks the loader for its companion by name.
for companion in PATH.parent.glob("libnvrtc-builtins.so.*"):
    ctypes.CDLL(str(companion))
nvrtc = ctypes.CDLL(str(PATH))
nvrtc.nvrtcGetErrorString.restype = ctypes.c_char_p


def encoded(text):
    return text.encode() if isinstance(text, str) else text


def strings(words):
    return (ctypes.c_char_p * len(words))(*map(encoded, words))


def result(program, what):
    size = ctypes.c_size_t()
    assert nvrtc[f"nvrtcGet{what}Size"](program, ctypes.byref(size)) == 0
    buffer = ctypes.create_string_buffer(size.value)
    assert nvrtc[f"nvrtcGet{what}"](program, buffer) == 0
    return buffer.raw


def create(source, headers=None, name="k.cu"):
    program, headers = ctypes.c_void_p(), headers or {}
    texts = len(headers), strings(list(headers.values())), strings(list(headers))
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), encoded(source), encoded(name), *texts) == 0
    return program


def lowered(program, expression):
    name = ctypes.c_char_p()
    return nvrtc.nvrtcGetLoweredName(program, expression.encode(), ctypes.byref(name)) or name.value.decode()


def compile_program(source, options=(), names=(), headers=None, name="k.cu"):
    program = create(source, headers, name)
    for expression in names:
        assert nvrtc.nvrtcAddNameExpression(program, expression.encode()) == 0
    status = nvrtc.nvrtcCompileProgram(program, len(options), strings(options))
    ptx, log = (result(program, what).decode(errors="replace") for what in ("PTX", "ProgramLog"))
    assert ptx.index("\0") == len(ptx) - 1 and log.endswith("\0")
    found = SimpleNamespace(
        status=status,
        ptx=ptx,
        log=log,
        cubin=result(program, "CUBIN"),
        names=[lowered(program, expression) for expression in names],
        entries=sorted(set(re.findall(r"\.entry (\w+)", ptx))),
    )
    assert nvrtc.nvrtcDestroyProgram(ctypes.byref(program)) == 0
    return found
