// about: the __nv_atomic_* builtins, and the vector and 128-bit atomics, count correctly under contention.
// flags: -std=c++17
// expect: run
#include <cstdio>

struct Totals {
  unsigned __int128 wide;
  float4 four;
  float2 two;
  double real;
  long long least;
  int count, swapped;
  unsigned bits;
  unsigned short narrow;
};
__device__ Totals totals;

__global__ void count() {
  int lane = threadIdx.x;
  __nv_atomic_add(&totals.count, 3, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_fetch_sub(&totals.count, 1, __NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_CLUSTER);
  __nv_atomic_fetch_add(&totals.real, 0.5, __NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_min(&totals.least, -lane, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_SYSTEM);
  __nv_atomic_fetch_or(&totals.bits, 1u << lane, __NV_ATOMIC_ACQUIRE);
  __nv_atomic_thread_fence(__NV_ATOMIC_ACQ_REL, __NV_THREAD_SCOPE_DEVICE);
  int seen = __nv_atomic_load_n(&totals.swapped, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE);
  while (!__nv_atomic_compare_exchange_n(&totals.swapped, &seen, seen + 1, false, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_ACQUIRE,
                                         __NV_THREAD_SCOPE_DEVICE)) {}
  for (unsigned short old = 0, now; (now = atomicCAS(&totals.narrow, old, old + 1)) != old;) old = now;
  for (unsigned __int128 old = 0, now; (now = atomicCAS(&totals.wide, old, old + ~0ull)) != old;) old = now;
  atomicAdd(&totals.two, make_float2(1, 2)), atomicAdd_block(&totals.four, make_float4(1, 2, 3, 4));
}

int main() {
  Totals t;
  count<<<1, 32>>>();
  cudaMemcpyFromSymbol(&t, totals, sizeof t);
  bool is_right = t.count == 64 && t.real == 16 && t.least == -31 && t.bits == ~0u && t.swapped == 32 && t.narrow == 32;
  puts(is_right && t.wide == (unsigned __int128)~0ull * 32 && t.two.y == 64 && t.four.z == 96 ? "ok" : "wrong");
}
