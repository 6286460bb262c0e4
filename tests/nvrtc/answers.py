"""Prints what a client can see of a library. warpcc's has to print the same as NVIDIA's."""

import ctypes
import re
import tempfile
from ctypes import byref
from pathlib import Path

from client import INCLUDES, compile_program, create, lowered, nvrtc, result

KERNEL = "__global__ void k() {}"
TEMPLATES = """
template <class T> __global__ void k(T) {}
template <int N> __device__ int v;
__device__ int a[3];
static __constant__ float c;
namespace n { struct S; extern "C" __global__ void plain() {} }
__device__ void f() {}
__global__ void o(int) {}
__global__ void o(float) {}
typedef unsigned U;
#define X int
"""
NAMES = """k<X> &k<U> (k<n::S*>) &v<2> v<2> a &a &a[1] &c f &f o k (void(*)(int))o static_cast<void(*)(int)>(k) n::plain
nothing 1 k<int>) k<int>;"""

OPTIONS = """-foo|-arch=sm_10|-arch|-arch sm_90|-arch=compute_90a|--gpu-architecture=sm_80|-O3|-ftz=1|--ftz|-ftz true|
-std=c++03|-std=c++11|-std=c++20|-std=gnu++17|-rdc=true -arch=sm_90|-ewp|-dc|-dw|-arch=sm_90 -Xptxas -v|
-arch=sm_90 -Xptxas=-bad|-arch=sm_90 -G|-lineinfo|-G -dopt=on|-dopt=off|-m64|--expt-relaxed-constexpr|-w|-w=1|-restrict|
--use_fast_math|-maxrregcount=32 -arch=sm_90|-minimal|--fdevice-syntax-only|-include=nothing.h|-Ofc=max|-Ofc=most|
--diag-suppress=177,550|-Xcudafe=--diag_suppress=177|--no-display-error-number|-jtd=50|--split-compile=2|-no-cache|
-Dk=other|-D k=other|-D=k=other|--define-macro=k=other -Uk"""

SOURCES = [
    "__global__ void k() { y = 1; }",
    "these are no declarations",
    "typedef missing T;",
    "missing __device__ f();",
    'static_assert(sizeof(missing), "");',
    "int f() { return 1; }",
    "constexpr int f() { return 1; }",
    "__host__ int f();",
    "struct S { S() = default; int f(); };",
    "struct S { struct T { __host__ int f(); }; };",
    "struct S { __device__ int f(); }; int S::f() { return 1; }",
    'extern "C" int printf(const char*, ...);',
    "int x; const int two = 2;",
    'const char* p = "a";',
    "typedef const int C; C one = 1; constexpr float two = 2;",
    "__global__ void k(char*, va_list) {}",
    "__global__ void k(__int128*) {}",
    "__global__ void k(int64_t*) {}",
    "typedef long long int64_t; namespace std { template <class, class> struct is_same; typedef unsigned long size_t; }",
    "__device__ float f() { return sqrt(2); }",
    "__device__ float f() { return fmax(1.f, 2.0); }",
    "__device__ int f(); __global__ void k(int* p) { *p = f(); }",
    "__global__ void k(int* p) { for (int x : {1, 2}) p[x] = std::move(x); new (p) int(3); delete new int; assert(p); }",
    "__device__ int f(int n, ...) { va_list l; va_start(l, n); n = va_arg(l, int); va_end(l); return n; }",
    "__global__ void k(float4* p, cudaTextureObject_t t) { *p = make_float4(tex1D<float>(t, 1), clock(), NULL, 0); }",
    "template <class, int...> struct E {}; __global__ void k(E<int,>) {}",
    "#include <stdint.h>",
    "#include <cuda_fp16.h>",
    "#error stop",
    "// \u00e4\r\n__global__ void k() {}\r\n",
    TEMPLATES + "static __device__ void unused() { (void)(void*)&k<char>; }",
    TEMPLATES + "static void unused() { auto p = reinterpret_cast<void*>(&k<char>); (void)p; }",
    TEMPLATES + "template __global__ void k(long); __device__ auto p = k<short>; using D = decltype(&k<bool>);",
    TEMPLATES + "template <class T> __device__ void w() { (void)&k<T>; } __global__ void z() { w<float>(); }",
    TEMPLATES + "struct S { __device__ void m() { (void)k<S>; } }; template <> __global__ void k(double) {}",
]

LIBRARIES = {
    "cuda_fp16.h": "atomicAdd((__half*)a, hsin(__float2half(a[1])));",
    "cuda_bf16.h": "a[0] = hexp(__nv_bfloat16(a[1]));",
    "mma.h": "nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> f; fill_fragment(f, 0);",
    "cooperative_groups.h": "cooperative_groups::this_grid().sync();",
    "cuda/std/complex": "a[0] = abs(exp(cuda::std::complex<float>(a[1], a[2])));",
}

MACROS = """__CUDACC_RTC__ __CUDACC__ __CUDA_ARCH__ __CUDA_ARCH_LIST__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __LP64__
CUDART_VERSION NULL __cplusplus __cpp_constexpr __cpp_concepts __cpp_aligned_new __CUDA_FTZ __CUDA_PREC_DIV __NVCC__ __GNUC__
__linux__ __x86_64__ INFINITY NAN INT_MAX offsetof assert __CUDACC_RDC__ __CUDACC_RTC_INT128__ __CUDACC_DEBUG__
__CUDA_ARCH_FEAT_SM90_ALL __NV_BUILTIN_MOVE_FORWARD __SIZEOF_INT128__""".split()


def show(title, *arguments, **named):
    found = compile_program(*arguments, **named)
    missing = re.findall(r'^(.*)\((\d+)\): catastrophic error: (.* open source file ".*?")', found.log, re.MULTILINE)
    target = re.findall(r"^\.target (\w+)", found.ptx, re.MULTILINE)
    variables = sorted(
        re.findall(r"^(?:\.visible )?\.(?:global|const) .* ([a-z])\b(?:\[\d*\])?(?: =.*)?;", found.ptx, re.M)
    )
    assert found.status == 0 or len(found.log) > 1
    print(repr(title), found.status, found.names, found.entries, variables, target, found.cubin[:4], missing)


def show_calls():
    number, size, nothing = ctypes.c_int(), ctypes.c_size_t(), ctypes.c_void_p()
    print([nvrtc.nvrtcGetErrorString(code) for code in (-1, *range(18), 99)])
    print(nvrtc.nvrtcVersion(byref(number), byref(ctypes.c_int())), number.value, nvrtc.nvrtcVersion(None, None))
    print(nvrtc.nvrtcGetNumSupportedArchs(byref(number)))
    architectures = (ctypes.c_int * number.value)()
    print(nvrtc.nvrtcGetSupportedArchs(architectures), list(architectures))
    for place, source, count in [(None, b"", 0), (nothing, None, 0), (nothing, b"", -1), (nothing, b"", 1)]:
        print(nvrtc.nvrtcCreateProgram(place if place is None else byref(place), source, None, count, None, None))
    program = create(KERNEL)
    for _ in range(2):
        print([len(result(program, what)) > 1 for what in ("PTX", "CUBIN", "LTOIR", "OptiXIR", "ProgramLog")])
        print(lowered(program, "k"), lowered(program, "other"), nvrtc.nvrtcAddNameExpression(program, b"k"))
        print(nvrtc.nvrtcGetPCHCreateStatus(program), nvrtc.nvrtcGetPCHHeapSizeRequired(program, byref(size)))
        print(nvrtc.nvrtcCompileProgram(program, -1, None), nvrtc.nvrtcCompileProgram(program, 0, None))
    print(
        nvrtc.nvrtcGetPTX(program, None),
        nvrtc.nvrtcGetPTXSize(None, byref(size)),
        nvrtc.nvrtcCompileProgram(None, 0, None),
    )
    print(nvrtc.nvrtcDestroyProgram(byref(program)), program.value, nvrtc.nvrtcDestroyProgram(byref(program)))
    program, cancel = create(KERNEL), ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: 1)
    print(nvrtc.nvrtcSetFlowCallback(program, None, None), nvrtc.nvrtcSetFlowCallback(program, cancel, None))
    print(nvrtc.nvrtcCompileProgram(program, 0, None))
    print(nvrtc.nvrtcSetPCHHeapSize(ctypes.c_size_t(5)), nvrtc.nvrtcGetPCHHeapSize(byref(size)), size.value)


def show_macros(options):
    tests = "".join(f"#ifdef {name}\n__device__ char text{name}[] = TEXT({name});\n#endif\n" for name in MACROS)
    ptx = compile_program(f"#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n{tests}", options).ptx
    texts = re.findall(r" text(\w+)\[\d+\] = \{(.*)\}", ptx)
    print(options, sorted((name, bytes(map(int, codes.split(","))).rstrip(b"\0")) for name, codes in texts))


def show_searches(folder):
    def kernel(name):
        return f'extern "C" __global__ void {name}() {{}}\n'

    for name in ("beside.h", "d/b.h", "disk/b.h", "disk/both.h"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(kernel("on_disk"))
    headers = {"d/a.h": '\n#include "b.h"\n', "d/b.h": kernel("nested"), "both.h": kernel("given")}
    for text in ('"both.h"', "<both.h>", '"./both.h"', '"d/a.h"', '"beside.h"', "<beside.h>"):
        for options in ([], [f"-I{folder}/disk"], ["-no-source-include"]):
            found = compile_program(f"#include {text}\n", options, headers=headers, name=f"{folder}/k.cu")
            print(text, len(options), found.status, found.entries)
    show("nested", '#include "d/a.h"', headers=headers)
    show("no name", '\n#include "x/y.h"', name=None)
    show("pre-include", "", ["-include", "both.h"], headers=headers)


show_calls()
# Jitify edits the declarations of variables by their lines, and finds the headers in use by their warnings.
found = compile_program(
    "#warning used\n__device__ float f, g = 1.5; __constant__ int i = 3; __device__ short a[2] = {4, 5};"
)
print(found.log.splitlines()[0], sorted(re.findall(r"^\.(?:global|const) .*", found.ptx, re.MULTILINE)))
for options in OPTIONS.replace("\n", "").split("|"):
    show(options, KERNEL, options.split(" "))
for expression in NAMES.split():
    show(expression, TEMPLATES, names=[expression])
for source in SOURCES:
    for options in ([], ["-default-device", "-device-int128"]):
        show(source[-70:], source, options)
for header, body in LIBRARIES.items():
    show(header, f"#include <{header}>\n__global__ void k(float* a) {{ {body} }}", ["-arch=sm_90", "-dc", *INCLUDES])
for options in (["-std=c++03"], [], ["-std=c++20", "-arch=compute_90a", "-dc", "--use_fast_math", "-device-int128"]):
    show_macros(options)
with tempfile.TemporaryDirectory() as name:
    show_searches(Path(name))
