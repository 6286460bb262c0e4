// about: the host reads pinned memory after cudaFreeHost.
// flags: -lineinfo -std=c++17 -g
// expect: fault 10
#include <cstdio>

int main() {
  int* pinned;
  cudaMallocHost(&pinned, 64);
  cudaFreeHost(pinned);
  printf("%d\n", pinned[1]);
}
