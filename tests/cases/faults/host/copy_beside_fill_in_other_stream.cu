// about: cudaMemcpy does not wait for a non-blocking stream.
// flags: -lineinfo -std=c++17 -g
// expect: fault 11
#include <cstdio>

int main() {
  int *cells, host[32];
  cudaStream_t stream;
  cudaMalloc(&cells, sizeof host), cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMemsetAsync(cells, 0, sizeof host, stream);
  cudaMemcpy(host, cells, sizeof host, cudaMemcpyDeviceToHost);
}
