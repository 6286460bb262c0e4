// about: a loop refills a shared tile while another warp may still read it; the line is that of the write.
// flags: -lineinfo
// expect: fault 11
#include <cstdio>

__global__ void rounds(int* data, int n) {
  __shared__ int tile[64];
  int sum = 0;
#pragma unroll 1
  for (int round = 0; round < n; ++round) {
    tile[threadIdx.x] = round + threadIdx.x;
    __syncthreads();
    sum += tile[63 - threadIdx.x];
  }
  data[threadIdx.x] = sum;
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 64 * sizeof *data);
  rounds<<<1, 64>>>(data, 2 + argc);
  cudaDeviceSynchronize();
}
