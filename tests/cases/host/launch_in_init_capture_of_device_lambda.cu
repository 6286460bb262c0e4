// flags: -std=c++20 --extended-lambda
// expect: run
// The initialiser of a device lambda's init-capture is host code, and may launch a kernel.
#include <cstdio>
int* cell;
__global__ void put(int* out) { *out = 4; }
template <class F> __global__ void call(F f, int* out) { *out = f(); }
int main() {
  cudaMallocManaged(&cell, sizeof *cell);
  auto lambda = [size = [] { put<<<1, 1>>>(cell); cudaDeviceSynchronize(); return *cell; }()] __device__ { return size + 1; };
  call<<<1, 1>>>(lambda, cell);
  cudaDeviceSynchronize();
  puts(*cell == 5 ? "ok" : "wrong");
}
