// about: memory from cudaMallocAsync is used in a stream that does not follow its allocation.
// flags: -lineinfo -std=c++17 -g
// expect: fault 10
#include <cstdio>

int main() {
  int* cells;
  cudaStream_t owner, other;
  cudaStreamCreate(&owner), cudaStreamCreate(&other);
  cudaMallocAsync(&cells, 128, owner);
  cudaMemsetAsync(cells, 0, 128, other);
  cudaDeviceSynchronize();
}
