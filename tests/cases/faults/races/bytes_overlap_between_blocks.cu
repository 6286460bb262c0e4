// flags: -lineinfo -std=c++17
// expect: fault 5
// about: the byte ranges of two blocks overlap by one.

__global__ void mark(char* bytes) { bytes[blockIdx.x * 31 + threadIdx.x] = 1 + blockIdx.x; }

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  mark<<<2, 32>>>((char*)cells);
  cudaDeviceSynchronize();
}
