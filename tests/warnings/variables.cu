#include <cassert>
#define D __device__
D int next(int);
D void fill(int*);
struct Pair { int x, y; };
struct Tag {};
struct Guard { D Guard(); D ~Guard(); };
struct Counter { D Counter(); int n; };

D void unused(Pair& p) {
  int plain;                     // unused-variable
  const int thread = threadIdx.x;  // unused-variable
  int called = next(1);          // unused-variable
  Pair pair{1, 2};               // unused-variable
  Pair& alias = p;               // unused-variable
  __shared__ float tile[8];      // unused-variable
  auto lambda = [] { return 1; };  // unused-variable
  int x = threadIdx.x;           // unused-variable
  p.x = 0;
done:;                           // unused-label
}
D int shadowed() {
  int sum = 0;                   // unused-variable
  { int sum = 1; return sum; }
}
D void only_set(int n) {         // unused-but-set-parameter
  int scalar;                    // unused-but-set-variable
  int array[2];                  // unused-but-set-variable
  scalar = 1, array[0] = 1, n = 2;
}
D int ignores(int n) { return 0; }  // unused-parameter
static D void forgotten() {}     // unused-function
static __attribute__((unused)) D void spare() {}

template <bool B> D int used_out_of_sight(int in_lambda, [[maybe_unused]] int excused, int) {
  int measured, discarded = 1, voided;
  [[maybe_unused]] int marked;
  volatile int port;
  Guard guard;
  Counter counter;
  (void)voided;
  if constexpr (B) return discarded;
  if (int tested = next(0)) return sizeof measured;
  return [&] { return in_lambda; }();
}
D void used_in_pragma(int* out) {
  constexpr int count = 2;
#pragma unroll count
  for (int i = 0; i < *out; i++) out[i + 1] = 0;
}
template <class T> D void dependent(T t) {
  T copy = t;                    // unused-variable
}
D void instances() { dependent(Pair{}); }
D int instance() { return used_out_of_sight<false>(1, 2, 3); }

D int at_once() { int a; return a; }                      // uninitialized
D int own_value() { int a = a + 1; return a; }            // uninitialized
D int member() { Pair p; return p.x; }                    // uninitialized
D void through() { int* p; *p = 1; }                      // uninitialized
D int sum(int n) { int s; for (int i = 0; i < n; i++) if (next(i)) s += i; return s; }         // uninitialized
D int most(int n) { int m; for (int i = 0; i < n; i++) m = max(m, next(i)); return m; }        // uninitialized
D int other_arm(int n) { int a; if (n) a = 1; else return a; return a; }                       // uninitialized
D int one_arm(int n) { int a; if (n == 1) a = 1; else if (n == 2) a = 4; return a; }           // sometimes-unset

D int all_set(int n) {
  int previous, total = 0, guarded, filled[2], both, first, broadcast, trapped, chosen, jumped;
  Tag tag;
  Tag copy = tag;
  (void)copy;
  for (int i = 0; i < n; i++) { if (i) total += previous; previous = i; }
  for (int i = 0; i < n; i++) { if (i == 0) first = n; total += first; }
  if (n) guarded = 1;
  if (n) total += guarded;
  fill(filled);
  if (n) both = 1; else both = 2;
  if (threadIdx.x == 0) broadcast = n;
  total += __shfl_sync(~0u, broadcast, 0);
  if (n) trapped = 1; else assert(false);
  total += trapped;
  switch (n) { case 0: chosen = 1; break; case 1: chosen = 2; }
  asm("mov.u32 %0, 1;" : "=r"(jumped));
  return total + filled[0] + both + chosen + jumped;
}

template <class T> D void set_in_template(T* p) {
  bool found = false;            // unused-but-set-variable
  if (*p) found = true;
}
struct Tile { static const int count = 2; int cells[count]; };
D void static_members(Tile* tiles, int i) {
  set_in_template(&i);
  for (int t = 0; t < tiles[i].count; t++) tiles[i + 1].cells[t] = (*tiles).count;
}
D int after_comma(int* p) { return (*p + 1, *p); }  // unused-value
