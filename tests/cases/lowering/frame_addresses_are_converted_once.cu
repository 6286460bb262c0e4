// about: ptxas 13.0 miscompiles a conversion of a local's address that diverged threads repeat.
// flags: --device-opt=0
// expect: compiles
// ptx-has: cvta.local.u64 %rd1, __local_0;
// ptx-lacks: cvta.local.u64 %rd2
__device__ __noinline__ void fill(int* to) { *to = 1; }
__global__ void kernel() {
  int cell;
  if (threadIdx.x & 1) fill(&cell); else if (threadIdx.x & 2) fill(&cell + 0);
}
