// expect: compiles
// ptx-has: ld.global.nc.f32
// ptx-lacks: ld.global.f32
struct Plain { const float* in; float* out; };
struct Input { int n; const float* __restrict__ in; };
struct Promised : Input { float* out; };

__global__ void locals(const float* a, float* b) {
  const float* __restrict__ in = a + blockIdx.x;
  b[0] = in[0], b[1] = in[1];
}

__global__ void locals_from_members(Plain p) {
  const float* __restrict__ in = p.in;
  p.out[0] = in[0], p.out[1] = in[1];
}

__global__ void members(Promised p) { p.out[0] = p.in[0], p.out[1] = p.in[p.n]; }

__global__ void only_the_output(const float* in, float* __restrict__ out) { out[0] = in[0], out[1] = in[1]; }

__global__ void either(const float* __restrict__ a, const float* __restrict__ b, float* out) {
  out[0] = (threadIdx.x & 1 ? a : b)[threadIdx.x];
}

__global__ void tests_alignment(const float* __restrict__ in, float* out) { out[0] = size_t(in) % 16 ? in[0] : in[1] + in[2]; }

__global__ void in_the_only_block(const float* a, float* b, int n) {
  if (threadIdx.x < n) {
    const float* __restrict__ in = a + threadIdx.x;
    b[0] = in[0], b[n] = in[n];
  }
}

__global__ void stepped(const float* a, float* b, int n) {
  const float* __restrict__ in = a;
  for (int i = 0; i < n; i++, in += n) b[i] = *in;
}
