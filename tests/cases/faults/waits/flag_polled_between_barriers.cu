// flags: -lineinfo -std=c++17
// expect: fault 6
// about: a block polls a flag between its barriers, and nothing raises it.

__global__ void await(volatile int* flag) {
  while (__syncthreads_or(threadIdx.x == 0 && !*flag)) {}
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  await<<<2, 64>>>(cells);
  cudaDeviceSynchronize();
}
