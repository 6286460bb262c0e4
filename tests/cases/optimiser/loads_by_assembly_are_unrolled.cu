// expect: compiles
// ptx-has: nounroll
// ptx-lacks: ld.shared
// `__ldg` is `asm volatile` in the toolkit's header. It neither hides the store before it, nor keeps its loop rolled.
__global__ void column(const float* in, float* out, int n, int stride) {
  __shared__ float start[256];
  start[threadIdx.x] = n;
  const float first = __ldg(in);
  float sum = start[threadIdx.x] + first;
  for (int i = 0; i < n; i++) sum += __ldg(in + i * stride + threadIdx.x);
  out[threadIdx.x] = sum;
}
