// about: a pointer that may be an array's end is not read there unless the program does.
// expect: run
#include <cstdio>

__device__ __noinline__ void count(int* calls) { ++*calls; }

__global__ void choose(int* out, int seed) {
  int values[256] = {seed, seed - 1};
  values[out[1]] = -1;
  const int* chosen = values + 1;
  if (out[2]) {
    count(out + 3);
    chosen = values + 256;
  }
  if (out[4]) out[0] = *chosen;
}

int main() {
  int* out;
  cudaMallocManaged(&out, 5 * sizeof(int));
  out[0] = 7, out[1] = 0, out[2] = 1, out[3] = 0, out[4] = 0;
  choose<<<1, 1>>>(out, -5);
  bool right = cudaDeviceSynchronize() == cudaSuccess && out[0] == 7 && out[3] == 1;
  out[2] = 0, out[4] = 1;
  choose<<<1, 1>>>(out, -5);
  right = right && cudaDeviceSynchronize() == cudaSuccess && out[0] == -6;
  puts(right ? "ok" : "failed");
}
