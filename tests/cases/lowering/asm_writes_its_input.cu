// about: an asm statement that converts into one of its inputs changes that variable for later ones, as under nvcc.
// flags:
// expect: run
#include <cstdio>

__global__ void kernel(unsigned narrow, unsigned long long* out) {
  unsigned long long const wide = 0;
  asm volatile("cvt.u64.u32 %0, %1;" ::"l"(wide), "r"(narrow));
  asm volatile("st.u64 [%0], %1;" ::"l"(out), "l"(wide) : "memory");
}

int main() {
  unsigned long long got = 0, *d;
  cudaMalloc(&d, sizeof got);
  kernel<<<1, 1>>>(42, d);
  cudaMemcpy(&got, d, sizeof got, cudaMemcpyDeviceToHost);
  if (got != 42) return printf("%llu\n", got), 1;
  puts("ok");
}
