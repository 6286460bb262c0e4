// expect: compiles
// ptx-lacks: .nc
struct Promised { float* __restrict__ data; float* others[2]; };
__device__ __noinline__ void clear(Promised p) { p.data[0] = 0; }

// The host may pass one buffer as both `a` and `b`.
__global__ void also_used_directly(const float* a, float* b) {
  const float* __restrict__ weights = a + 100;
  b[1] = weights[0], b[2] = a[threadIdx.x];
}

__global__ void ends_with_its_block(const float* a, float* b) {
  float sum;
  { const float* __restrict__ in = a; sum = in[0]; }
  b[0] = sum;
}

__global__ void assigned_again(float* a, float* b) {
  float* __restrict__ at = a;
  const float old = at[0];
  at = b;
  at[0] = old + 1;
}

__global__ void member_goes_to_a_call(Promised p, float* out) { clear(p), out[0] = p.data[threadIdx.x]; }

__global__ void waits_for_another_kernel(const float* in, const volatile int* is_ready, float* __restrict__ out) {
  while (!*is_ready) {}
  out[0] = in[0];
}

// The second time round, the two may have changed places.
__global__ void block_runs_again(float* a, float* b, int n) {
  for (int i = 0; i < n; i++) {
    const float* __restrict__ in = a + 64 * i;
    float* __restrict__ out = b + 64 * i;
    out[0] = in[0];
  }
}

__global__ void reads_before_the_block(const float* a, float* b, int n) {
  const float old = a[0];
  if (n) {
    float* __restrict__ out = b;
    out[0] = 1, out[1] = old;
  }
}
