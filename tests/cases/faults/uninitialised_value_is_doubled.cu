// about: an input that was never copied is doubled, which compilers do with a shift.
// flags: -lineinfo
// expect: fault 7
#include <cstdio>

__global__ void twice(const int* in, int* out) {
  out[threadIdx.x] = 2 * in[threadIdx.x];
}

int main(int argc, char**) {
  int* data;
  cudaMalloc(&data, 128 * sizeof *data);
  twice<<<argc, 64>>>(data, data + 64);
  cudaDeviceSynchronize();
}
