// A kernel launches a plain kernel and a kernel template through cudadevrt.
#include <cstdio>

__global__ void add(int* out, int amount) { atomicAdd(out, amount + threadIdx.x); }
template <class T> __global__ void add_twice(T* out, T amount) { atomicAdd(out, 2 * amount); }

__global__ void parent(int* out) {
  add<<<2, 4>>>(out, 10);
  add_twice<<<1, 3>>>(out, 100);
}

int main() {
  int got = 0, *out;
  cudaMalloc(&out, sizeof got);
  cudaMemset(out, 0, sizeof got);
  parent<<<1, 1>>>(out);
  if (cudaError_t status = cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost)) return puts(cudaGetErrorString(status)), 1;
  if (got != 2 * (40 + 6) + 600) return printf("%d\n", got), 1;
  puts("ok");
}
