// flags: -lineinfo -std=c++17
// expect: fault 8
// about: no barrier lies between an mbarrier's initialisation and the arrivals of other warps.
#include <cuda/ptx>

__global__ void meet() {
  __shared__ uint64_t barrier;
  if (threadIdx.x == 0) cuda::ptx::mbarrier_init(&barrier, 64);
  __syncwarp();
  cuda::ptx::mbarrier_arrive(&barrier);
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  meet<<<1, 64>>>();
  cudaDeviceSynchronize();
}
