// about: assembly with registers of its own still sees what other statements put in a register outside it.
// flags:
// expect: run
#include <cstdio>

__device__ __forceinline__ int twice_outer() {
  int value;
  asm("{ .reg .s32 t; add.s32 t, outer, outer; mov.s32 %0, t; }" : "=r"(value));
  return value;
}

__global__ void kernel(int* out) {
  asm volatile(".reg .s32 outer;");
  asm volatile("mov.s32 outer, 3;");
  out[0] = twice_outer();
  asm volatile("mov.s32 outer, 5;");
  out[1] = twice_outer();
}

int main() {
  int* out;
  cudaMallocManaged(&out, 2 * sizeof *out);
  kernel<<<1, 1>>>(out);
  cudaDeviceSynchronize();
  puts(out[0] == 6 && out[1] == 10 ? "ok" : "wrong");
}
