// flags: -lineinfo -std=c++17
// expect: fault 7
// about: a lock is released with no fence after the data.

__global__ void add(int* sum, int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {}
  *sum += 1;
  atomicExch(lock, 0);
}

int main() {
  int* cells;
  cudaMalloc(&cells, 1 << 16);
  cudaMemset(cells, 0, 1 << 16);
  add<<<4, 1>>>(cells, cells + 64);
  cudaDeviceSynchronize();
}
