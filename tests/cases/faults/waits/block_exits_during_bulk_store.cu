// flags: -lineinfo -std=c++17
// expect: fault 14
// about: nothing waits for a copy out of shared memory.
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
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  send<<<1, 64>>>(cells);
  cudaDeviceSynchronize();
}
