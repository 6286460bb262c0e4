"""Python runs this at start-up under `warpcc run --cpu`. It adapts each client of CUDA as that is imported.

The CPU runs PTX, so the clients' compilers have to stop there, and their caches have to be kept from a GPU's.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

CACHES = {
    "cupy": ("CUPY_CACHE_DIR", "~/.cupy/kernel_cache"),
    "triton": ("TRITON_CACHE_DIR", "~/.triton/cache"),
    "numba": ("NUMBA_CACHE_DIR", "~/.cache/numba"),
}


def adapt_runtime(module: ModuleType) -> None:
    """cuda-bindings holds a static runtime without symbols, which other modules reach through Cython's table."""
    import ctypes

    release = int(sys.modules["cuda.bindings"].__version__.split(".")[0])
    find = ctypes.CDLL("libcuda.so.1").warpcc_runtime_function
    find.restype = ctypes.c_void_p
    suffix = "_ptsz" if os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0" else ""
    renamed = ("cudaGetDeviceProperties", "cudaStreamGetCaptureInfo") if release == 12 else ()
    for name, capsule in module.__pyx_capi__.items():
        if address := find((name + "_v2" * (name in renamed) + suffix).encode(), release):
            ctypes.pythonapi.PyCapsule_SetPointer(ctypes.py_object(capsule), ctypes.c_void_p(address))


def hide_linker(module: Any) -> None:
    """nvJitLink gives machine code. Without it, cuda.core and Numba link through the driver."""
    import warnings

    module._inspect_function_pointer = lambda name: 0
    warnings.filterwarnings("ignore", "(?s).*nvJitLink.*driver APIs", RuntimeWarning)


def adapt_cupy(module: Any) -> None:
    """Its other compiler is nvcc, whose cubin keeps its PTX if it has line information."""
    original = module._run_cc

    def run(command: list[str], *rest: Any, **named: Any) -> Any:
        return original([*command, "-lineinfo"] if "--cubin" in command else command, *rest, **named)

    module._run_cc = run


def adapt_triton(module: Any) -> None:
    module.CUDABackend.make_cubin = lambda backend, ptx, *rest: ptx.encode() + b"\0"


def adapt_pycuda(module: Any) -> None:
    original = module.compile_plain

    def compile_plain(source: str, options: list[str], keep: bool, nvcc: str, cache: str, target: str = "cubin") -> Any:
        return original(source, [*options, "-lineinfo"], keep, nvcc, cache, "ptx" if target == "cubin" else target)

    module.compile_plain = compile_plain


ADAPTERS: dict[str, Callable[[Any], None]] = {
    "cuda.bindings.cyruntime": adapt_runtime,
    "cuda.bindings._internal.nvjitlink": hide_linker,
    "cupy.cuda.compiler": adapt_cupy,
    "triton.backends.nvidia.compiler": adapt_triton,
    "pycuda.compiler": adapt_pycuda,
}


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> Any:
        if name in CACHES:
            variable, default = CACHES[name]
            folder = os.environ.get(variable) or os.path.expanduser(default)
            os.environ[variable] = os.path.join(folder.removesuffix("/warpcc-cpu"), "warpcc-cpu")
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path) if name in ADAPTERS else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                ADAPTERS[name](module)

            spec.loader.exec_module = execute_and_adapt
        return spec


def run_the_hidden_one() -> None:
    others = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    spec = importlib.machinery.PathFinder.find_spec(__name__, others)
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# CuPy's build of CUB has no PTX for Hopper. Its own kernels do the same work.
os.environ.setdefault("CUPY_ACCELERATORS", "")
os.environ.setdefault("CUPY_COMPILE_WITH_PTX", "1")
sys.meta_path.insert(0, Finder)
run_the_hidden_one()
