#include <cstdio>
__device__ __noinline__ void fill(int* p, int n) { for (int i = 0; i < n; i++) p[i] = clock(); }

__global__ void indexed(const int* in, int* out) {
  int counts[64] = {};
  counts[*in] = 1;
  *out = counts[in[1]];                // local-memory
}
__global__ void passed(int* out) {
  int values[16];
  fill(values, *out);                  // local-memory
  *out = values[3];
}
__global__ void unrolled(const int* in, int* out) {
  int values[4];
  for (int i = 0; i < 4; i++) values[i] = in[i];
  printf("%d", values[0] + values[3]);
  *out = values[1];
}
