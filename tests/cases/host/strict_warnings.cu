// about: launch stubs raise none of the host compiler's stricter warnings.
// flags: -Xcompiler -Wall,-Wextra,-Wcast-qual,-Werror
// expect: run
#include <cstdio>

static __global__ void scale(const float* __restrict__ in, float* __restrict__ out, const int factor) {
  *out = *in * factor;
}

int main() {
  float value = 3, *d;
  cudaMalloc(&d, 2 * sizeof value);
  cudaMemcpy(d, &value, sizeof value, cudaMemcpyHostToDevice);
  scale<<<1, 1>>>(d, d + 1, 5);
  cudaMemcpy(&value, d + 1, sizeof value, cudaMemcpyDeviceToHost);
  if (value != 15) return printf("%g\n", value), 1;
  puts("ok");
}
