// about: an index runs past a constant array.
// flags: -lineinfo
// expect: fault 9
#include <cstdio>

__constant__ int weights[8], more[8];

__global__ void weigh(int* data) {
  data[threadIdx.x] = weights[threadIdx.x];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  weigh<<<1, 8 + argc>>>(data);
  cudaDeviceSynchronize();
}
