// about: a sum is added to memory that was never cleared.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void add(float* totals, float amount) {
  totals[threadIdx.x] += amount;
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  add<<<1, 64>>>((float*)data, 2 * argc);
  cudaDeviceSynchronize();
}
