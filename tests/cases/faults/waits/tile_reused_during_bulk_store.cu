// flags: -lineinfo -std=c++17
// expect: fault 18
// about: a tile is overwritten before anything waits for the copy out of it.
#include <cuda/ptx>

namespace ptx = cuda::ptx;

__global__ void send(int* cells) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, cells, tile, sizeof tile);
    ptx::cp_async_bulk_commit_group();
  }
  __syncthreads();
  tile[threadIdx.x] = -1;
  __syncthreads();
  cells[64 + threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  send<<<1, 64>>>(cells);
  cudaDeviceSynchronize();
}
