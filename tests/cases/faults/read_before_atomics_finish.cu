// about: a histogram in shared memory is read with no barrier after the atomics that fill it.
// flags: -lineinfo
// expect: fault 11
#include <cstdio>

__global__ void histogram(int seed, int* totals) {
  __shared__ int bins[64];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[(threadIdx.x * seed + 32) % 64], 1);
  atomicAdd(&totals[threadIdx.x], bins[threadIdx.x]);
}

int main(int argc, char**) {
  int* totals;
  cudaMalloc(&totals, 64 * sizeof *totals);
  cudaMemset(totals, 0, 64 * sizeof *totals);
  histogram<<<1, 64>>>(argc, totals);
  cudaDeviceSynchronize();
}
