// What the generated kernels use. A program is three phases with a barrier between them, run by one block.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEVICE __device__ inline
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;
enum { THREADS = 64, ROW = 32, OUTPUTS = 48, INPUTS = 256, TOTALS = 4 };

struct alignas(16) Quad { u32 lane[4]; };
struct alignas(8) Pair { u32 low, high; };
struct Bits { u32 a : 3; int b : 9; u32 c : 17; u64 d : 40; };
struct Mixed { unsigned char tag; short half; u32 word; u64 wide; };
struct State { u32 v[4]; u64 w[2]; float f[2]; double d; Bits bits; Mixed mixed; Pair pair; };
struct Totals { u32 word[TOTALS]; u64 wide; };
struct Sizes { int n, offset, length; u32 keys[5]; };
struct Memory { alignas(16) u32 input[INPUTS], rows[THREADS][ROW], outputs[THREADS][OUTPUTS]; Totals totals; u64 digests[THREADS]; };

// `before` is read by all threads, and each has its own element of `after`. `tile` is used between barriers of its own.
struct Thread { int tid, n, offset, length; u32 *before, *after; const u32* keys; };
__shared__ u32 tile[THREADS], counts[TOTALS];
__constant__ short table[8] = {3, -1, 4, -1, 5, -9, 2, 6000};

// `row` and `alias` overlap. They and `out` belong to the thread.
#define PARAMETERS State &s, u32 (&local)[8], const u32* __restrict__ in, u32 *row, u32 *alias, u32* __restrict__ out, Totals *totals, Thread t
#define ARGUMENTS s, local, in, row, alias, out, totals, t

template <class T> DEVICE T least(T a, T b) { return b < a ? b : a; }
template <int N> DEVICE u32 rotate(u32 x) { return x << N | x >> (32 - N); }
template <class... T> DEVICE u32 fold(T... values) { return (0u ^ ... ^ (u32(values) * 33u)); }
template <class T> DEVICE void exchange(T& a, T& b) { T kept = a; a = b; b = kept; }
template <class To> DEVICE To load(const void* from) { To value; memcpy(&value, from, sizeof value); return value; }
template <class T> DEVICE int whole(T x) { return x > T(-2e9) && x < T(2e9) ? int(x) : 7; }
template <class T> DEVICE T whole_parts(T x, T n) { return (x - x % n) / n; }
DEVICE u32 magnitude(u32 x) { u32 sign = int(x) >> 31; return (x ^ sign) - sign; }
DEVICE u64 bits_of(double x) { return x == x ? load<u64>(&x) : 0; }
DEVICE u32 recurse(u32 x, int depth) { return depth <= 0 ? x : recurse(x * 5 + 1, depth - 1) ^ x; }
__device__ __noinline__ Pair opaque(Pair p, u32* through) { return {p.high ^ (*through += 3), p.low}; }

struct Shape { u32 size; DEVICE explicit Shape(u32 s) : size(s) {} DEVICE virtual u32 area(u32 x) const { return size + x; } };
struct Square : Shape { DEVICE explicit Square(u32 s) : Shape(s) {} DEVICE u32 area(u32 x) const override { return size * size - x; } };
DEVICE u32 dispatch(bool which, u32 size, u32 x) { Shape a(size); Square b(x); return (which ? a : b).area(x ^ size); }
struct Restore { u32 &target, saved; DEVICE explicit Restore(u32& t) : target(t), saved(t) {} DEVICE ~Restore() { target ^= saved; } };

template <class... T> DEVICE u64 digest(T... parts) {
  u64 sum = 0;
  ((sum = sum * 1000003 + u64(parts)), ...);
  return sum;
}

template <class P>
__global__ void kernel(const u32* __restrict__ in, u32* rows, u32* __restrict__ outputs, Totals* totals, u64* digests, Sizes sizes) {
  __shared__ u32 shared[2][THREADS];
  int tid = threadIdx.x;
  const u32* own = in + tid;
  State s = {{own[0], own[1], u32(tid), 0}, {u64(own[2]) << 32 | own[3], 1}, {float(own[4] % 64) / 8, -1.5f}, 0.1,
             {1, -2, 3, 4}, {5, -6, own[6], 7}, {own[7], 8}};
  u32 local[8] = {own[4], own[5]}, *row = rows + tid * ROW, *alias = row + sizes.offset, *out = outputs + tid * OUTPUTS;
  shared[0][tid] = shared[1][tid] = own[0];
  if (tid < TOTALS) counts[tid] = 0;
  Thread t = {tid, sizes.n, sizes.offset, sizes.length, shared[0], shared[1], sizes.keys};
  __syncthreads();
  P::first(ARGUMENTS);
  __syncthreads(), exchange(t.before, t.after);
  P::second(ARGUMENTS);
  __syncthreads(), exchange(t.before, t.after);
  P::third(ARGUMENTS);
  __syncthreads();
  digests[tid] = digest(s.v[0], s.v[1], s.v[2], s.v[3], s.w[0], s.w[1], bits_of(s.f[0]), bits_of(s.f[1]), bits_of(s.d), s.bits.a,
                        s.bits.b, s.bits.c, s.bits.d, s.mixed.tag, s.mixed.half, s.mixed.word, s.mixed.wide, s.pair.low, s.pair.high,
                        local[0], local[1], local[2], local[3], local[4], local[5], local[6], local[7], shared[0][tid],
                        shared[1][tid], counts[tid % TOTALS]);
}

static Memory memory;
static Sizes sizes;

template <class P> bool launch() {
#ifdef __CUDACC__
  static Memory* m;
  if (!m) cudaMalloc(&m, sizeof memory);
  cudaMemcpy(m, &memory, sizeof memory, cudaMemcpyHostToDevice);
  kernel<P><<<1, THREADS>>>(m->input, m->rows[0], m->outputs[0], &m->totals, m->digests, sizes);
  return cudaMemcpy(&memory, m, sizeof memory, cudaMemcpyDeviceToHost) == cudaSuccess;
#else
  block::run(THREADS, [] { kernel<P>(memory.input, memory.rows[0], memory.outputs[0], &memory.totals, memory.digests, sizes); });
  return true;
#endif
}

// Each program runs on three inputs, so that its loops have different numbers of trips.
static void report(u64 seed, bool launch()) {
  u64 state = seed, sum = 0;
  auto random = [&] { return state = state * 6364136223846793005ull + 1, u32(state >> 32); };
  for (int round = 0; round < 3; round++) {
    memset(&memory, 0, sizeof memory);
    for (u32& word : memory.input) word = random(), word >>= random() % 2 * 24;
    sizes = {int(1 + random() % 8), int(random() % 5), int(random() % OUTPUTS), {random(), random(), 0, 1, random() % 99}};
    if (!launch()) return;
    for (u32 at = 0; at < sizeof memory; at++) sum = sum * 1000003 + ((unsigned char*)&memory)[at];
  }
  printf("%llu %llx\n", seed, sum);
}
