// flags: -lineinfo -std=c++17
// expect: fault 11
// about: each lane waits for its own copy, and reads another lane's.
#include <cuda_pipeline.h>

__global__ void stage(int* cells) {
  __shared__ int tile[32];
  __pipeline_memcpy_async(&tile[threadIdx.x], &cells[threadIdx.x], sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  cells[64 + threadIdx.x] = tile[31 - threadIdx.x];
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  stage<<<1, 32>>>(cells);
  cudaDeviceSynchronize();
}
