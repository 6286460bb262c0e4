// flags: -lineinfo -std=c++17
// expect: fault 13
// about: a flag is stored with release, but read with a relaxed load.
#include <cuda/atomic>

__global__ void pass(int* data, int* word) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(*word);
  if (blockIdx.x == 0) {
    *data = 7;
    flag.store(1, cuda::memory_order_release);
  } else {
    while (!flag.load(cuda::memory_order_relaxed)) {}
    data[1] = *data;
  }
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  pass<<<2, 1>>>(cells, cells + 64);
  cudaDeviceSynchronize();
}
