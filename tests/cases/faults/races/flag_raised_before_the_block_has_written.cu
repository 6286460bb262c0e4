// flags: -lineinfo -std=c++17
// expect: fault 13
// about: one thread raises the flag without waiting for its block.

__global__ void pass(int* data, int* flag) {
  if (blockIdx.x == 0) {
    data[threadIdx.x] = 7;
    __threadfence();
    if (threadIdx.x == 0) atomicExch(flag, 1);
  } else {
    while (!atomicAdd(flag, 0)) {}
    __threadfence();
    data[64 + threadIdx.x] = data[threadIdx.x];
  }
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  pass<<<2, 64>>>(cells, cells + 256);
  cudaDeviceSynchronize();
}
