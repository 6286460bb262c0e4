// about: a launch asks for elements where it should ask for bytes of shared memory.
// flags: -lineinfo
// expect: fault 8
#include <cstdio>

__global__ void stage(int* data) {
  extern __shared__ int cells[];
  cells[threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = cells[63 - threadIdx.x];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  stage<<<argc, 64, 64>>>(data);
  cudaDeviceSynchronize();
}
