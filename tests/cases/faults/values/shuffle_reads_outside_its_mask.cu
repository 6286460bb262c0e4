// flags: -lineinfo -std=c++17
// expect: fault 8
// about: half a warp sums with a stride that reaches the other half.

__global__ void total(int* out) {
  int value = threadIdx.x;
  if (threadIdx.x >= 16) return;
  for (int by = 16; by > 0; by /= 2) value += __shfl_down_sync(0xffff, value, by);
  if (threadIdx.x == 0) *out = value;
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  total<<<1, 32>>>(cells);
  cudaDeviceSynchronize();
}
