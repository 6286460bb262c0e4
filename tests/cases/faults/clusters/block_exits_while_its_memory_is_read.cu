// flags: -lineinfo -std=c++17
// expect: fault 11
// about: no barrier keeps a block alive while its neighbour reads its shared memory.
#include <cooperative_groups.h>

__global__ void __cluster_dims__(2, 1, 1) exchange(int* out) {
  __shared__ int cell;
  auto cluster = cooperative_groups::this_cluster();
  cell = 1;
  cluster.sync();
  out[blockIdx.x] = *cluster.map_shared_rank(&cell, cluster.block_rank() ^ 1);
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  exchange<<<2, 1>>>(cells);
  cudaDeviceSynchronize();
}
