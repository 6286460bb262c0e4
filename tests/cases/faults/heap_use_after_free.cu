// about: a kernel writes to a block that it has freed.
// flags: -lineinfo
// expect: fault 9
#include <cstdio>

__global__ void churn(int* data) {
  volatile int* block = (int*)malloc(16);
  free((void*)block);
  block[1] = data[0];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  cudaMemset(data, 0, 64 * sizeof *data);
  churn<<<argc, 1>>>(data);
  cudaDeviceSynchronize();
}
