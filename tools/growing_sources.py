"""Sources that grow in one way each, for benchmark.py's check that ten times the size costs about ten times as much."""

from collections.abc import Callable

KERNEL = "__global__ void kernel(float* data, int* keys, int n)"


def lines(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(map(line, range(count))) + "\n"


def kernel(*parts: str) -> str:
    return f"{KERNEL} {{\nfloat x = data[threadIdx.x];\n{''.join(parts)}data[threadIdx.x] = x;\n}}\n"


def kernels(count: int) -> str:
    loop = "for (int i = threadIdx.x; i < n; i += 32)"
    return lines(count, lambda i: f"__global__ void k{i}(float* data, int n) {{ {loop} data[i] *= {i}; }}")


def statements(count: int) -> str:
    return kernel(lines(count, lambda i: f"x = x * data[n + {i}] + {i}; data[keys[{i}]] = x;"))


def unrolled_iterations(count: int) -> str:
    return kernel(f"#pragma unroll\nfor (int i = 0; i < {count}; i++) if (keys[i] > n) x = x * data[i * n] + i;\n")


def instantiations(count: int) -> str:
    template = "template <int I> struct Step { __device__ static float of(float x) { return x * I + 1; } };\n"
    return template + kernel(lines(count, lambda i: f"x = Step<{i}>::of(x);"))


def kernel_instantiations(count: int) -> str:
    template = "template <int I> __global__ void scale(float* data) { data[threadIdx.x] *= I; }\n"
    return template + lines(count, lambda i: f"template __global__ void scale<{i}>(float*);")


def local_variables(count: int) -> str:
    return kernel(lines(count, lambda i: f"float v{i} = data[{i}];"), lines(count, lambda i: f"x = x * v{i} + 1;"))


def branches(count: int) -> str:
    return kernel(lines(count, lambda i: f"if (keys[{i}] > n) {{ float y = x * {i}; data[{i}] = y; x += y; }}"))


def early_returns(count: int) -> str:
    return kernel(lines(count, lambda i: f"if (keys[{i}] == n) return;\nx += data[{i}];"))


def loops(count: int) -> str:
    return kernel(lines(count, lambda i: f"for (int i = 0; i < keys[{i}]; i++) x += data[i + {i}];"))


def nested_calls(count: int) -> str:
    first = "__device__ float f0(float x) { return x; }\n"
    chain = lines(count, lambda i: f"__device__ float f{i + 1}(float x) {{ return f{i}(x) * x + {i}; }}")
    return first + chain + kernel(f"x = f{count}(x);\n")


def initialisers(count: int) -> str:
    table = lines(count, lambda i: f"{{{i * 7919 % 10007}, {i}.5f}},")
    entry = "struct Entry { int key; float value; };\n"
    return f"{entry}__device__ const Entry table[] = {{\n{table}}};\n" + kernel("x += table[n].value;\n")


def switch_cases(count: int) -> str:
    cases = lines(count, lambda i: f"case {i}: x = x * {i} + data[{i}]; break;")
    return kernel(f"for (int i = 0; i < n; i++) switch (keys[i]) {{\n{cases}}}\n")


# The smaller size of each is large enough that the headers are no more than about half of the time.
SMALLER_SIZES: dict[Callable[[int], str], int] = {
    kernels: 300,
    statements: 2000,
    unrolled_iterations: 2000,
    instantiations: 2000,
    kernel_instantiations: 300,
    local_variables: 2000,
    branches: 1000,
    early_returns: 1000,
    loops: 300,
    nested_calls: 300,
    initialisers: 10000,
    switch_cases: 1000,
}
