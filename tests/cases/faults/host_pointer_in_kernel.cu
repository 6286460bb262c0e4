// about: a kernel is given an ordinary host pointer.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void fill(int* out) {
  out[threadIdx.x] = 1;
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  int on_host[64];
  fill<<<argc, 64>>>(on_host);
  cudaDeviceSynchronize();
}
