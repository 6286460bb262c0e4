// expect: compiles
// ptx-has: ld.global.nc.v4
// ptx-has: st.global.v4
// ptx-lacks: st.global.u16
struct alignas(16) Pack { short lanes[8]; };
__device__ void shift(const Pack* __restrict__ in, Pack* __restrict__ out) {
  Pack pack = in[threadIdx.x];
  pack.lanes[3] = 7;
  out[threadIdx.x] = pack;
}
__global__ void kernel(const Pack* in, Pack* out) { shift(in, out); }
