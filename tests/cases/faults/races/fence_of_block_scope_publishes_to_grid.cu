// flags: -lineinfo -std=c++17
// expect: fault 13
// about: the fence before a flag covers only the block.

__global__ void pass(int* data, volatile int* flag) {
  if (blockIdx.x == 0) {
    *data = 7;
    __threadfence_block();
    *flag = 1;
  } else {
    while (!*flag) {}
    __threadfence();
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
