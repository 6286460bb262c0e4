// about: only half of an input is copied, and the other half steers a branch.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void find(int* values, int wanted) {
  if (values[threadIdx.x] == wanted)
    printf("found at %d\n", threadIdx.x);
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  int half[32] = {};
  cudaMemcpy(data, half, sizeof half, cudaMemcpyHostToDevice);
  find<<<1, 64>>>(data, 6 + argc);
  cudaDeviceSynchronize();
}
