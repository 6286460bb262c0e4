// about: the intrinsics' old names without underscores work, unless the program has its own.
// flags:
// expect: run
#include <cstdio>

__device__ int mul24(int a, int b) { return a - b; }
__managed__ float out;

__global__ void kernel(float x) { out = saturate(x) + int_as_float(float_as_int(x) + (1 << 23)) + mul24(30, 20) + mulhi(1u << 31, 200u); }

int main() {
  kernel<<<1, 1>>>(2.5f);
  cudaThreadSynchronize();
  out == 1 + 5 + 10 + 100 ? puts("ok") : printf("%g\n", out);
}
