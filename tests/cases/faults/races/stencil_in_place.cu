// flags: -lineinfo -std=c++17
// expect: fault 8
// about: a stencil overwrites the cells that the neighbouring block reads.

__global__ void smooth(int* cells) {
  int i = 1 + blockIdx.x * blockDim.x + threadIdx.x, sum = cells[i - 1] + cells[i + 1];
  __syncthreads();
  cells[i] = sum + i;
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  smooth<<<4, 64>>>(cells);
  cudaDeviceSynchronize();
}
