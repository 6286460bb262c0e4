#include "check.h"

__device__ unsigned seen[6];

__global__ void kernel(int) {
  const dim3 block = blockDim, grid = gridDim;
  const uint3 thread = threadIdx;
  CHECK(block.x == 4 && block.y == 2 && block.z == 2 && grid.x == 2 && grid.y == 3 && grid.z == 1 && warpSize == 32);
  unsigned* own = &seen[blockIdx.x + 2 * blockIdx.y + blockIdx.z];
  atomicOr(own, 1u << (thread.x + 4 * thread.y + 8 * thread.z));
  __syncthreads();
  CHECK(*own == 0xffff);
}

int main(int argc, char**) {
  kernel<<<dim3(2, 3, 1), dim3(4, 2, 2)>>>(argc);
  return finish();
}
