// about: a pointer that may be an array's end is not read there unless the program does.
// expect: run
#include <cstdio>

__global__ void choose(int* out, int seed) {
  int values[64] = {seed, seed - 1};
  values[out[1]] = -1;
  const int* chosen = out[2] ? values + 64 : values + 1;
  out[0] = *chosen;
}

int main() {
  int* out;
  cudaMallocManaged(&out, 3 * sizeof(int));
  out[0] = 7, out[1] = out[2] = 0;
  choose<<<1, 1>>>(out, -5);
  puts(cudaDeviceSynchronize() == cudaSuccess && out[0] == -6 ? "ok" : "failed");
}
