// expect: compiles
// ptx-has: .pragma "nounroll"
// ptx-has: , 99;
__global__ void kernel(unsigned* out) {
  unsigned value = *out;
#pragma unroll
  for (int i = 0; i < 100; i++) asm volatile("add.u32 %0, %0, %1;" : "+r"(value) : "n"(i));
#pragma unroll 1
  for (int i = 0; i < 2; i++) out[i] = value;
}
