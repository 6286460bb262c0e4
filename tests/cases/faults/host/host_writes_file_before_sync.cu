// about: the host hands a pinned buffer to fwrite before the copy into it has been waited for.
// flags: -lineinfo -std=c++17 -g
// expect: fault 10
#include <cstdio>

int main() {
  char *device, *pinned;
  cudaMalloc(&device, 1 << 16), cudaMallocHost(&pinned, 1 << 16), cudaMemset(device, 1, 1 << 16);
  cudaMemcpyAsync(pinned, device, 1 << 16, cudaMemcpyDeviceToHost);
  fwrite(pinned, 1, 1 << 16, tmpfile());
}
