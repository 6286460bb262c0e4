// about: two warps wait at different calls of __syncthreads.
// flags: -lineinfo
// expect: fault 9
#include <cstdio>

__global__ void split(int* data) {
  if (threadIdx.x < 32) {
    atomicAdd(data, 1);
    __syncthreads();
    printf("first\n");
  } else {
    printf("second\n");
    __syncthreads();
    atomicAdd(data + 1, 1);
  }
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  cudaMemset(data, 0, 64 * sizeof *data);
  split<<<argc, 64>>>(data);
  cudaDeviceSynchronize();
}
