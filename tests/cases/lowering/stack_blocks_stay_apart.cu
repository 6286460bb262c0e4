// about: without nvcc's round trip through a generic address, ptxas can confuse the results of two allocas.
// expect: compiles
// ptx-has: cvta.to.local.u64
#include <alloca.h>

__global__ void kernel(int n, int* total) {
  int *first = (int*)alloca(4 * n), *second = (int*)alloca(4 * n);
  for (int i = 0; i < n; ++i) first[i] = i, second[i] = 1;
  *total = first[n - 1] + second[0];
}
