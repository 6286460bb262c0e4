// expect: run
// PTX is ASCII, so every kind of symbol has to be respelled, and the host has to register the same spelling.
#include <cstdio>

struct Größe { int é; };
__device__ int größe = 3;
__constant__ int 系数 = 5;
__device__ __noinline__ int 变量(int x) { return x * 系数 + gr\u00f6\u00dfe; }
template <class T> __global__ void ядро(T* out) {
  __shared__ int ü[2];
  static int zähler = 1;
  ü[threadIdx.x] = zähler++;
  out->é = 变量(ü[0]);
}
extern "C" __global__ void añadir(Größe* out) { out->é += 100; }

int main() {
  Größe* out;
  int four = 4;
  cudaMallocManaged(&out, sizeof *out);
  cudaMemcpyToSymbol(größe, &four, sizeof four);
  ядро<<<1, 1>>>(out);
  añadir<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  puts(out->é == 109 ? "ok" : "wrong");
}
