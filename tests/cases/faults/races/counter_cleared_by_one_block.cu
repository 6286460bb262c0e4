// flags: -lineinfo -std=c++17
// expect: fault 6
// about: block 0 clears a sum that the other blocks add to, with nothing between.

__global__ void total(int* sum) {
  if (blockIdx.x == 0 && threadIdx.x == 0) *sum = 0;
  __syncthreads();
  atomicAdd(sum, 1);
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  total<<<4, 64>>>(cells);
  cudaDeviceSynchronize();
}
