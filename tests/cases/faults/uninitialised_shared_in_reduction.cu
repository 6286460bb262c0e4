// about: a reduction reads the part of a shared array that a short input left unset.
// flags: -lineinfo
// expect: fault 14
#include <cstdio>

__global__ void sum(int n, int* out) {
  __shared__ int cells[64];
  int t = threadIdx.x;
  if (t < n) cells[t] = t;
  for (int step = 32; step > 0; step /= 2) {
    __syncthreads();
    if (t < step) cells[t] += cells[t + step];
  }
  if (t == 0) *out = cells[0];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  sum<<<1, 64>>>(49 + argc, data);
  cudaDeviceSynchronize();
}
