// about: Kokkos counts trailing zeros through a reference to a wider type. Under nvcc the variable stays in a register.
// expect: run
#include <cstdio>

template <class T> __device__ int trailing_zeros(T value) { return __ffs(reinterpret_cast<int&>(value)) - 1; }

__global__ void count(int* cells) {
  cells[0] = trailing_zeros((unsigned char)cells[0]) + 10 * trailing_zeros((unsigned short)cells[1]);
}

int main() {
  int* cells;
  cudaMallocManaged(&cells, 2 * sizeof(int));
  cells[0] = 0x28, cells[1] = 0x200;
  count<<<1, 1>>>(cells);
  puts(cudaDeviceSynchronize() == cudaSuccess && cells[0] == 93 ? "ok" : "wrong");
}
