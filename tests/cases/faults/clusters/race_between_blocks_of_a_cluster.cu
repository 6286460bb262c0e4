// flags: -lineinfo -std=c++17
// expect: fault 12
// about: only a block barrier lies between a write and the neighbour's read.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int cell;
  auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  cell = 1;
  __syncthreads();
  out[blockIdx.x] = *cluster.map_shared_rank(&cell, cluster.block_rank() ^ 1);
  cluster.sync();
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  exchange<<<2, 1>>>(cells);
  cudaDeviceSynchronize();
}
