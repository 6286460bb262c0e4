// about: lanes exchange values through shared memory without __syncwarp.
// flags: -lineinfo
// expect: fault 9
#include <cstdio>

__global__ void swap(int* data) {
  __shared__ int cells[32];
  cells[threadIdx.x] = threadIdx.x;
  data[threadIdx.x] = cells[threadIdx.x ^ 1];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  swap<<<argc, 32>>>(data);
  cudaDeviceSynchronize();
}
