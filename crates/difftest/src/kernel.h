// What the generated kernels use. A program is three phases, with a barrier and a warp operation between them.
// The host runs each phase for all threads in turn, which is the reference.
#include <cstdio>
#include <cstring>

#define HD __host__ __device__ inline
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;
enum { THREADS = 64, ROW = 32, INPUTS = 256, TOTALS = 4 };

struct alignas(16) Quad { u32 lane[4]; };
struct alignas(8) Pair { u32 low, high; };
struct Bits { u32 a : 3; int b : 9; u32 c : 17; u64 d : 40; };
struct Mixed { unsigned char tag; short half; u32 word; u64 wide; };
struct State { u32 v[4]; u64 w[2]; u32 local[8]; Bits bits; Mixed mixed; Pair pair; };
struct Memory { alignas(16) u32 input[INPUTS], rows[THREADS][ROW], totals[TOTALS]; u64 digests[THREADS]; };
struct Thread { int tid, n, offset; const u32* before; u32* after; };

template <class T> HD T least(T a, T b) { return b < a ? b : a; }
template <int N> HD u32 rotate(u32 x) { return x << N | x >> (32 - N); }
template <class... T> HD u32 fold(T... values) { return (0u ^ ... ^ (u32(values) * 33u)); }
template <class T> HD void exchange(T& a, T& b) { T kept = a; a = b; b = kept; }
template <class To> HD To load(const void* from) { To value; memcpy(&value, from, sizeof value); return value; }
HD u32 recurse(u32 x, int depth) { return depth <= 0 ? x : recurse(x * 5 + 1, depth - 1) ^ x; }
__host__ __device__ __attribute__((noinline)) Pair opaque(Pair p, u32* through) { return {p.high ^ (*through += 3), p.low}; }

struct Shape { u32 size; HD explicit Shape(u32 s) : size(s) {} HD virtual u32 area(u32 x) const { return size + x; } };
struct Square : Shape { using Shape::Shape; HD u32 area(u32 x) const override { return size * size - x; } };
HD u32 dispatch(bool which, u32 size, u32 x) { Shape a(size); Square b(x); return (which ? a : b).area(x ^ size); }
struct Restore { u32 &target, saved; HD explicit Restore(u32& t) : target(t), saved(t) {} HD ~Restore() { target ^= saved; } };

// Each total has one operation, so that the order of threads does not matter.
template <int WHICH> HD void accumulate(u32* totals, u32 x) {
  u32* total = totals + WHICH;
#ifdef __CUDA_ARCH__
  WHICH == 0 ? atomicAdd(total, x) : WHICH == 1 ? atomicXor(total, x) : WHICH == 2 ? atomicMax(total, x) : atomicOr(total, x);
#else
  *total = WHICH == 0 ? *total + x : WHICH == 1 ? *total ^ x : WHICH == 2 ? (x > *total ? x : *total) : *total | x;
#endif
}

HD State start(const u32* input, int tid) {
  const u32* in = input + tid;
  return {{in[0], in[1], u32(tid), 0}, {u64(in[2]) << 32 | in[3], 1}, {in[4], in[5]}, {1, -2, 3, 4}, {5, -6, in[6], 7}, {in[7], 8}};
}

HD u64 digest(const State& s) {
  u64 parts[] = {s.v[0], s.v[1], s.v[2], s.v[3], s.w[0], s.w[1], s.bits.a, u64(s.bits.b), s.bits.c, s.bits.d,
                 s.mixed.tag, u64(s.mixed.half), s.mixed.word, s.mixed.wide, s.pair.low, s.pair.high};
  u64 sum = 0;
  for (u64 part : parts) sum = sum * 1000003 + part;
  for (u32 part : s.local) sum = sum * 1000003 + part;
  return sum;
}

__device__ inline u32 warp_operation(int kind, u32 x, int tid) {
  return kind < 32 ? __shfl_xor_sync(~0u, x, kind) : kind < 48 ? __shfl_down_sync(~0u, x, kind - 32)
       : kind < 56 ? __shfl_sync(~0u, x, tid * kind % 32) : __ballot_sync(~0u, x & 4);
}

inline u32 warp_operation_on_host(int kind, const u32* all, int tid) {
  const u32* warp = all + tid / 32 * 32;
  int lane = tid % 32;
  if (kind < 32) return warp[lane ^ kind];
  if (kind < 48) return warp[lane + kind - 32 < 32 ? lane + kind - 32 : lane];
  if (kind < 56) return warp[tid * kind % 32];
  u32 votes = 0;
  for (int other = 0; other < 32; other++) votes |= (warp[other] >> 2 & 1) << other;
  return votes;
}

template <class P> HD void phase(int which, State& s, Memory* m, Thread t) {
  u32* row = m->rows[t.tid];
  auto* body = which == 0 ? P::first : which == 1 ? P::second : P::third;
  body(s, m->input, row, row + t.offset, m->totals, t);
}

template <class P> __global__ void kernel(Memory* m, int n, int offset) {
  __shared__ u32 shared[2][THREADS];
  int tid = threadIdx.x;
  State s = start(m->input, tid);
  shared[0][tid] = shared[1][tid] = m->input[tid];
#pragma unroll
  for (int which = 0; which < 3; which++) {
    __syncthreads();
    phase<P>(which, s, m, {tid, n, offset, shared[which % 2], shared[1 - which % 2]});
    s.v[which] += warp_operation(P::warp >> 6 * which & 63, s.v[3], tid);
  }
#ifdef DEVICE_ERROR
  s.v[0] += DEVICE_ERROR;
#endif
  m->digests[tid] = digest(s);
}

template <class P> void reference(Memory* m, int n, int offset) {
  u32 shared[2][THREADS], sent[THREADS];
  State s[THREADS];
  for (int tid = 0; tid < THREADS; tid++) s[tid] = start(m->input, tid), shared[0][tid] = shared[1][tid] = m->input[tid];
  for (int which = 0; which < 3; which++) {
    for (int tid = 0; tid < THREADS; tid++) {
      phase<P>(which, s[tid], m, {tid, n, offset, shared[which % 2], shared[1 - which % 2]});
      sent[tid] = s[tid].v[3];
    }
    for (int tid = 0; tid < THREADS; tid++) s[tid].v[which] += warp_operation_on_host(P::warp >> 6 * which & 63, sent, tid);
  }
  for (int tid = 0; tid < THREADS; tid++) m->digests[tid] = digest(s[tid]);
}

template <class P> void check(u64 seed) {
  static Memory expected, got, *device;
  memset(&expected, 0, sizeof expected);
  u64 state = seed;
  for (u32& word : expected.input) state = state * 6364136223846793005ull + 1, word = u32(state >> 32) >> (state >> 20 & 1) * 24;
  if (!device) cudaMalloc(&device, sizeof got);
  cudaMemcpy(device, &expected, sizeof got, cudaMemcpyHostToDevice);
  int n = 1 + seed % 8, offset = seed / 8 % 5;
  kernel<P><<<1, THREADS>>>(device, n, offset);
  reference<P>(&expected, n, offset);
  bool same = cudaMemcpy(&got, device, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && !memcmp(&got, &expected, sizeof got);
  printf("%s %llu\n", same ? "same" : "differs", seed), fflush(stdout);
}
