// about: old shuffles and votes, in inline PTX too, run over the lanes that are active.
// flags:
// expect: run
#include <cstdio>
#include <cuda_fp16.h>

__managed__ int out[32];

__global__ void warp() {
  int lane = threadIdx.x, below;
  unsigned votes;
  if (lane % 2) return;
  asm volatile("{ .reg .pred p; shfl.up.b32 %0|p, %2, 2, 0; vote.ballot.b32 %1, p; }" : "=r"(below), "=r"(votes) : "r"(lane));
  out[lane] = (votes == 0x55555554) + (__ballot(1) == 0x55555555) + __all(lane % 2 == 0) + 10 * below;
  out[lane + 1] = __shfl_xor(0.5 * lane, 2) + __half2float(__shfl(__int2half_rn(100 * lane), 4));
}

int main() {
  warp<<<1, 32>>>();
  cudaDeviceSynchronize();
  for (int lane = 0; lane < 32; lane += 2)
    if (out[lane] != 3 + 10 * (lane ? lane - 2 : 0) || out[lane + 1] != (lane ^ 2) / 2 + 400)
      return printf("lane %d: %d %d\n", lane, out[lane], out[lane + 1]), 1;
  puts("ok");
}
