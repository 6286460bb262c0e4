// flags: -std=c++17
// expect: run
// The extensions of docs/language.md: nvcc refuses each of these.
#include <cstdio>

struct Counter { int n; __device__ Counter() { n = 3; } __device__ virtual int get() const { return n; } };
__device__ Counter counter;
inline __device__ int everywhere = 4;
struct Table {
    static __device__ int entry;
    static __global__ void member(int *out) { out[0] = entry; }
    friend __global__ void befriended(Table, int *out) { out[1] = 2; }
};
__device__ int Table::entry = 1;
__global__ void befriended(Table, int *);

__device__ int first(int value) { static int kept = value; return kept; }
template <class... Rest, class T> __global__ void packed(T *out, Rest...) noexcept {
    __constant__ const int seven = 7;
    float real = 1;
    asm("mov.b32 %0, %1;" : "=r"(out[7]) : "r"(real));
    out[2] = counter.get(), out[3] = everywhere, out[4] = first(5), out[5] = first(0) + 1, out[6] = seven;
}

int on_host = 8;
__host__ __device__ int unreached() { if (on_host < 0) throw 1; return on_host; }

int main() {
    int *out;
    cudaMallocManaged(&out, 8 * sizeof *out);
    Table::member<<<1, 1>>>(out);
    befriended<<<1, 1>>>(Table{}, out);
    packed<<<1, 1>>>(out, 'a');
    if (cudaDeviceSynchronize()) return puts("CUDA error"), 1;
    for (int at = 0; at < 7; ++at)
        if (out[at] != at + 1) return printf("cell %d is %d\n", at, out[at]), 1;
    puts(out[7] == 0x3f800000 && unreached() == 8 ? "ok" : "wrong");
}
