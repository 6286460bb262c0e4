// flags: -lineinfo -std=c++17
// expect: fault 13
// about: the wait lets one group stay in flight, and that is the one that is read.
#include <cuda_pipeline.h>

__global__ void stage(int* cells) {
  __shared__ int tiles[2][32];
  for (int i = 0; i < 2; ++i) {
    __pipeline_memcpy_async(&tiles[i][threadIdx.x], &cells[32 * i + threadIdx.x], sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(1);
  cells[64 + threadIdx.x] = tiles[1][threadIdx.x];
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  stage<<<1, 32>>>(cells);
  cudaDeviceSynchronize();
}
