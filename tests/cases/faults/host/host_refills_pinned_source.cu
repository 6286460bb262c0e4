// about: the host refills a pinned buffer that an asynchronous copy may still be reading.
// flags: -lineinfo -std=c++17 -g
// expect: fault 11
#include <cstdio>
#include <cstring>

int main(int argc, char**) {
  char *device, *pinned;
  cudaMalloc(&device, 1 << 16), cudaMallocHost(&pinned, 1 << 16);
  for (int round = 0; round < 2; ++round) {
    memset(pinned, round, argc << 16);
    cudaMemcpyAsync(device, pinned, 1 << 16, cudaMemcpyHostToDevice);
  }
  cudaDeviceSynchronize();
}
