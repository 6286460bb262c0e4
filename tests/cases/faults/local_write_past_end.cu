// about: an index runs past a local array.
// flags: -lineinfo
// expect: fault 8
#include <cstdio>

__global__ void tally(int* data, int n) {
  int bins[8] = {};
  for (int i = 0; i <= n; ++i) bins[i + data[i]] = i;
  data[threadIdx.x] = bins[data[9]];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  cudaMemset(data, 0, 64 * sizeof *data);
  tally<<<1, 1>>>(data, 7 + argc);
  cudaDeviceSynchronize();
}
