// As much of CUDA as the generated programs use, for the host compiler. Its results are the reference.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __constant__
#define __shared__ static
#define __forceinline__ inline
#define __noinline__

// The threads of the one block take turns, and each runs until it has to wait for others.
namespace block {
enum { MOST = 64 };
static ucontext_t scheduler, threads[MOST];
static unsigned long long awaited[MOST];
static unsigned offered[MOST], seen[MOST][MOST];
static int current, running;

// Waits for the threads whose bits are in `group`, and returns what each brought.
static const unsigned* meet(unsigned long long group, unsigned value) {
  awaited[current] = group, offered[current] = value;
  bool is_last = true;
  for (int other = MOST; other-- && is_last;) is_last = !(group >> other & 1) || awaited[other] == group;
  for (int other = 0; other < MOST && is_last; other++)
    if (group >> other & 1) awaited[other] = 0, memcpy(seen[other], offered, sizeof offered);
  while (awaited[current]) swapcontext(&threads[current], &scheduler);
  return seen[current];
}

static const unsigned* meet_lanes(unsigned mask, unsigned value) {
  int first = current / 32 * 32;
  return meet((unsigned long long)mask << first, value) + first;
}

static void run(int count, void (*kernel)()) {
  static char stacks[MOST][1 << 16];
  static void (*body)();
  body = kernel, running = count;
  for (int thread = 0; thread < count; thread++) {
    getcontext(&threads[thread]);
    threads[thread].uc_stack = {stacks[thread], 0, sizeof stacks[thread]};
    threads[thread].uc_link = &scheduler;
    makecontext(&threads[thread], [] { body(), awaited[current] = 1, running--; }, 0);
  }
  while (running)
    for (current = 0; current < count; current++)
      if (!awaited[current]) swapcontext(&scheduler, &threads[current]);
  memset(awaited, 0, sizeof awaited);
}
}  // namespace block

static const struct { const int& x; } threadIdx{block::current};

static void __syncthreads() { block::meet(~0ull, 0); }
static void __syncwarp() { block::meet_lanes(~0u, 0); }
static int __syncthreads_count(bool holds) {
  const unsigned* all = block::meet(~0ull, holds);
  int count = 0;
  for (int thread = 0; thread < block::MOST; thread++) count += all[thread];
  return count;
}

static unsigned __shfl_sync(unsigned mask, unsigned x, int lane) { return block::meet_lanes(mask, x)[lane % 32]; }
static unsigned __shfl_xor_sync(unsigned mask, unsigned x, int bits) { return __shfl_sync(mask, x, block::current ^ bits); }
static unsigned __shfl_down_sync(unsigned mask, unsigned x, int by) {
  return __shfl_sync(mask, x, block::current + (block::current % 32 + by < 32 ? by : 0));
}
static unsigned __shfl_up_sync(unsigned mask, unsigned x, int by) {
  return __shfl_sync(mask, x, block::current - (block::current % 32 >= by ? by : 0));
}
static unsigned __ballot_sync(unsigned mask, bool holds) {
  const unsigned* lanes = block::meet_lanes(mask, holds);
  unsigned votes = 0;
  for (int lane = 0; lane < 32; lane++) votes |= (lanes[lane] & 1) << lane;
  return votes & mask;
}
static int __any_sync(unsigned mask, bool holds) { return __ballot_sync(mask, holds) != 0; }

template <class T> T atomicExch(T* at, T x) { T old = *at; *at = x; return old; }
template <class T> T atomicAdd(T* at, T x) { return atomicExch<T>(at, *at + x); }
template <class T> T atomicXor(T* at, T x) { return atomicExch<T>(at, *at ^ x); }
template <class T> T atomicOr(T* at, T x) { return atomicExch<T>(at, *at | x); }
template <class T> T atomicMax(T* at, T x) { return atomicExch<T>(at, *at < x ? x : *at); }
template <class T> T atomicCAS(T* at, T expected, T x) { return atomicExch<T>(at, *at == expected ? x : *at); }

static int __popc(unsigned x) { return __builtin_popcount(x); }
static int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
static int __ffs(unsigned x) { return __builtin_ffs(x); }
static unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> T __ldg(const T* at) { return *at; }
