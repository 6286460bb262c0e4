// about: an atomic counter was never cleared.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void count(int* counter) {
  atomicAdd(counter, 1);
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  count<<<argc, 64>>>(data);
  cudaDeviceSynchronize();
}
