// about: nvcc accepts a bare return from a function with a result, and an ordered comparison of a pointer with 0.
// expect: run
#include <cstdio>

__device__ int store(int* to, bool skip) {
  if (skip) return;
  return *to = 5;
}

__managed__ int result;
__global__ void kernel(int* none, bool skip) { result = store(&result, skip) + 10 * (&result > 0) + 100 * (0 < none); }

int main() {
  kernel<<<1, 1>>>(nullptr, false);
  puts(cudaDeviceSynchronize() == cudaSuccess && result == 15 ? "ok" : "failed");
}
