// expect: compiles
// ptx-has: ld.shared.f32
// ptx-lacks: ld.f32
// ptx-lacks: divisor
// ptx-lacks: unused
__device__ __noinline__ float sum(const float* row, int count) {
  float total = 0;
  for (int i = 0; i < count; i++) total += row[i];
  return total;
}
__device__ __noinline__ int unused(int x) { return x * x; }
__device__ unsigned divisor(unsigned a, unsigned b) { return b == 0 ? a : divisor(b, a % b); }

__global__ void kernel(float* out, unsigned a, unsigned b) {
  __shared__ float row[64];
  row[threadIdx.x] = a;
  __syncthreads();
  unused(a);
  *out = sum(row, divisor(a, b));
}
