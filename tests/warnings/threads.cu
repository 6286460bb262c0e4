#include <cooperative_groups.h>
#define D __device__
D int counter;
D void work() { counter++; }
D void work_together() { work(); __syncthreads(); }

__global__ void barriers(int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x < 32) __syncthreads();                        // divergent-barrier
  if (i < n) { work(); block.sync(); }                          // divergent-barrier
  if (i % 2) work(); else work_together();                      // divergent-barrier
  for (int j = i; j < n; j += 64) __syncthreads();              // divergent-barrier
  if (blockIdx.x < 4 && n) __syncthreads();
  if (i - threadIdx.x < 64) __syncthreads();
  if (threadIdx.x < 32) { work(); __syncthreads(); } else { __syncthreads(); work(); }
  if (threadIdx.x < 32) __syncwarp();
  if (i >= n) return;
  __syncthreads();                                              // divergent-barrier
}

D int own_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__global__ void through_calls(int n) {
  auto block = cooperative_groups::this_thread_block();
  if (block.thread_rank() < 16) block.sync();                   // divergent-barrier
  if (own_index() < n) __syncthreads();                         // divergent-barrier
  if (block.size() > 32) block.sync();
}

__global__ void masks(int* p) {
  const int lane = threadIdx.x % warpSize;
  *p = __shfl_sync(0xfffffff, *p, 0);                           // warp-mask
  *p = __ballot_sync(0, *p);                                    // warp-mask
  if (lane < 16) *p = __shfl_down_sync(0xffffffff, *p, 1);      // warp-mask
  if (lane < 16) __syncwarp(0xff);                              // warp-mask
  if (lane == 0) __syncwarp();                                  // warp-mask
  *p = __shfl_sync(0xf, *p, 4);                                 // warp-mask
  if (lane < 16) *p = __shfl_down_sync(0xffff, *p, 1);
  if (threadIdx.x < 32) *p = __shfl_xor_sync(~0u, *p, 1);
  if (lane & 1) *p = __shfl_xor_sync(~0u, p[1], 1); else *p = __shfl_xor_sync(~0u, p[2], 1);
  if (p[3]) *p = __any_sync(0x5, *p);
}

struct Sum { float value; D Sum() : value(0) {} };
struct Defaulted { int n = 1; };
struct Idle { int n; D Idle() {} };
__global__ void constructors(float* out) {
  __shared__ Sum sums[4];                                       // shared-constructor
  __shared__ Defaulted defaulted;                               // shared-constructor
  __shared__ Idle idle;
  *out = sums[0].value + defaulted.n + idle.n;
}

struct Argued { int n; D Argued(int n = 1) : n(n) {} };
struct Outside { int n; D Outside(); };
D Outside::Outside() : n(1) {}
struct IdleOutside { int n; D IdleOutside(); };
D IdleOutside::IdleOutside() {}
struct Ends { int n; D ~Ends() { n = 0; } };
__global__ void other_constructors(int* out) {
  __shared__ Argued argued;                                     // shared-constructor
  __shared__ Outside outside;                                   // shared-constructor
  __shared__ Ends ends;                                         // shared-constructor
  __shared__ IdleOutside idle;
  *out = argued.n + outside.n + ends.n + idle.n;
}
