// about: blocks from the alloca instruction stay apart, and stackrestore gives them back.
// flags:
// expect: run
#include <cstdio>

__device__ __forceinline__ int* allocate(size_t bytes) {
  size_t local;
  asm volatile("alloca.u64 %0, %1, 16;" : "=l"(local) : "l"(bytes) : "memory");
  return (int*)__cvta_local_to_generic(local);
}

__global__ void kernel(int rounds, int* total) {
  for (int round = 0; round < rounds; ++round) {
    size_t top;
    asm volatile("stacksave.u64 %0;" : "=l"(top)::"memory");
    int n = 60 + threadIdx.x, *first = allocate(4 * n), *second = allocate(4 * n);
    for (int i = 0; i < n; ++i) first[i] = i, second[i] = 1;
    atomicAdd(total, first[n - 1] + second[0] - n + 1);
    asm volatile("stackrestore.u64 %0;" ::"l"(top) : "memory");
  }
}

int main() {
  int* total;
  cudaMallocManaged(&total, sizeof *total);
  *total = 0;
  kernel<<<1, 4>>>(3000, total);
  if (cudaDeviceSynchronize() || *total != 12000) return printf("%d\n", *total), 1;
  puts("ok");
}
