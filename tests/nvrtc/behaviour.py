"""What warpcc's library promises beyond NVRTC's answers. The second argument names the function to run."""

import ctypes
import json
import os
import random
import re
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from client import INCLUDES, compile_program

HEADERS = {
    "scale.h": "#pragma once\ntemplate <int N> struct Scale { __device__ static int of(int x) { return N * x; } };"
}


def numbered(number):
    source = f'#include "scale.h"\n__global__ void kernel_{number}(int* p) {{ *p = Scale<{number}>::of(*p) + OFFSET; }}'
    return compile_program(source, [f"-DOFFSET={number % 7}"], [f"kernel_{number}"], HEADERS, f"folder{number}/k.cu")


def threads_get_the_same_results():
    # No caller has to have a large stack.
    threading.stack_size(256 << 10)
    with ThreadPoolExecutor(12) as pool:
        together = list(pool.map(numbered, range(240)))
    assert all(found.status == 0 for found in together)
    assert together == [numbered(number) for number in range(240)]


def memory_is_steady():
    def peak_over(numbers):
        peak = 0
        for number in numbers:
            # Failures and classes have memory of their own.
            broken = f"struct S{number} {{ int a, b; }}; __global__ void k(S{number} s) {{ s.c; }}"
            assert numbered(number).status == 0 if number % 4 else compile_program(broken).status == 6
            peak = max(peak, int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE"))
        return peak

    early, late = peak_over(range(2000)), peak_over(range(2000, 10000))
    assert late < early + (6 << 20), (early, late)
    assert len(os.listdir("/proc/self/task")) <= 2 and len(os.listdir("/proc/self/fd")) < 10


def damaged_sources_give_a_log():
    text = Path(__file__).parents[2].joinpath("bench/typical/objects.cu").read_text()
    words, generator = re.findall(r"\w+|\s+|.", re.sub(r"#include.*", "", text[:2500])), random.Random(1)
    deep = ["(" * 20000, "{" * 20000 + "}" * 20000, "__device__ int x = " + "(" * 20000 + "1" + ")" * 20000 + ";"]
    endless = [
        '#include "k.cu"',
        "template <int N> struct S : S<N + 1> {}; __device__ S<0> s;",
        b"\xff\xfe\x01",
        "/*",
        '"',
    ]
    for source in deep + endless:
        found = compile_program(source)
        assert found.status == 6 and "error" in found.log, (source[:40], found.log[:300])
    for _ in range(300):
        damaged = list(words)
        damaged[generator.randrange(len(words))] = generator.choice(words)
        found = compile_program("".join(damaged), ["-default-device"])
        assert found.status == 0 or found.status == 6 and "error" in found.log, found.log


def a_fault_stays_inside():
    os.environ["WARPCC_OPT"] = "crash=simplify"
    found = numbered(1)
    assert found.status == 11 and "scale.h(2)" in found.log and "bug in warpcc" in found.log, found.log
    del os.environ["WARPCC_OPT"]
    assert numbered(1).status == 0


def edits_to_headers_are_seen():
    def kernel():
        return compile_program(
            '#include <name.h>\nextern "C" __global__ void NAME() {}', ["-Ifirst", "-Isecond"]
        ).entries

    def write(file, name):
        Path(file).parent.mkdir(exist_ok=True)
        Path(file).write_text(f"#define NAME {name}\n")
        os.utime(file, (1, 1))

    write("second/inner.h", "aa")
    Path("second/name.h").write_text("#include <inner.h>\n")
    # Only a file that has been at rest is known by its times alone.
    time.sleep(3.1)
    assert kernel() == kernel() == ["aa"]
    for file, name in [("second/inner.h", "bb"), ("second/inner.h", "cc"), ("first/inner.h", "dd")]:
        write(file, name)
        assert kernel() == kernel() == [name]
    os.remove("first/inner.h")
    assert kernel() == ["cc"]


def other_formats_are_refused_by_name():
    for option, name in [("-dlto", "LTO-IR"), ("--optix-ir", "OptiX IR"), ("--enable-tile", "tile")]:
        found = compile_program("__global__ void k() {}", [option])
        assert found.status == 5 and name in found.log, found.log


def warnings_are_steered():
    source = "extern __device__ int x; __global__ void k(int* p) { *p = x; }"
    assert re.match(r"k\.cu\(1\): warning #20044-D: ", compile_program(source).log)
    for options in (["-w"], ["--diag-suppress=1,20044"], ["-Xcudafe", "--diag_suppress=20044"]):
        assert compile_program(source, options).log == "\0"
    for options in (["--diag-error=20044"], ["-Werror", "all-warnings"]):
        assert compile_program(source, options).status == 6


def times_are_written():
    source = "#include <cuda_fp16.h>\n__global__ void k() {}"
    found = compile_program(source, ["--time=-", "--fdevice-time-trace=trace", "-arch=sm_90", *INCLUDES])
    assert "k.cu, ptxas, " in found.log
    assert any(event["name"] == "preprocess" for event in json.loads(Path("trace.json").read_text())["traceEvents"])
    assert compile_program("", ["--time=no/such/folder"]).status == 12


def caches_tell_it_from_nvrtc():
    assert re.match(r"// warpcc \S+ \((?!0{16})[0-9a-f]{16}\)", compile_program("").ptx)
    assert " build = 100" in compile_program("__device__ int build = __CUDACC_VER_BUILD__;").ptx
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    assert getenv(b"USE_PYTORCH_KERNEL_CACHE") == b"0"


def needs_no_host_compiler():
    os.environ["PATH"] = ""
    source = "#include <cub/block/block_reduce.cuh>\ntemplate <class T> __global__ void k(T* p) { *p = cub::BlockReduce<T, 64>().Sum(*p); }"
    found = compile_program(source, ["-arch=sm_90", *INCLUDES], ["k<float>"])
    assert found.status == 0 and b"_Z1kIfEvPT_" in found.cubin, found.log


def names_the_toolkit_that_it_lacks():
    found = compile_program("")
    assert found.status == 7 and "warpcc toolkit install 12" in found.log, found.log


globals()[sys.argv[2]]()
print("ok")
