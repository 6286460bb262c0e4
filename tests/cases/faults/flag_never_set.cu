// about: a thread waits for a flag that nothing sets. Hangs a GPU.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void wait(volatile int* flag) {
  while (*flag == 0) {}
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  cudaMemset(data, 0, 64 * sizeof *data);
  wait<<<argc, 64>>>(data);
  cudaDeviceSynchronize();
}
