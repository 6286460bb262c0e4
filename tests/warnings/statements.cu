#define D __device__
D int next(int);
enum Colour { red, green, blue };

D int falls_off(int n) { if (n) return 1; }                     // return-type
D int no_value() { return; }                                    // return-type
D int open_switch(int n) { switch (n) { case 1: return 1; } }   // return-type
D int traps(int n) { if (n) return 1; __trap(); }
D int unreachable(int n) { if (n) return 1; __builtin_unreachable(); }
D int forever(int n) { while (true) { if (next(n)) return 1; } }
D int closed_switch(int n) { switch (n) { case 1: return 1; default: return 2; } }
template <int N> D int constant() { if (N == 1) return 1; }
D int instance() { return constant<1>(); }
[[noreturn]] D void returns() {}                                // noreturn-returns
D int again(int n) { return again(n - 1); }                     // endless-recursion
D int counts(int n) { if (!n) return 0; return counts(n - 1); }

D int* pointer() { int x = 0; return &x; }                      // returned-local
D int& reference() { int x = 0; return x; }                     // returned-local
D int* element() { int a[2] = {}; return a + 1; }               // returned-local
D const int& temporary() { return 1; }                          // returned-local
D int* shared() { __shared__ int a[2]; return a; }
D int& passed_on(int* p) { int& r = *p; return r; }

D void layout(int n, int* out, Colour colour) {
  if (n);                                                       // empty-body
  for (int i = 0; i < n; i++);                                  // empty-body
    *out += 1;
  while (next(n));
  if (n)
    out[0] = 1;
    out[1] = 2;                                                 // misleading-indentation
  if (n) if (*out) out[2] = 1; else out[2] = 2;                 // dangling-else
  for (int j = 0; j < n; ++*out) {}                             // unchanged-loop-condition
  switch (colour) { case red: case green: *out = 1; }           // switch
#pragma unrol                                                   // unknown-pragmas
  for (int i = 0; i < 4; i++) out[i] = 0;
#pragma unroll                                                  // unknown-pragmas
  *out = 0;
  return;
  while (n) { next(n--); }                                      // unreachable-code
}

[[nodiscard]] D int checked();
[[nodiscard("it may fail")]] D int explained();
struct [[nodiscard]] Status {};
D Status attempt();
[[deprecated]] D int old();
[[deprecated("use next")]] D int older();
struct [[deprecated]] Relic { int n; };
D void results(int n, int* p, volatile int* port) {
  n == 1;                                                       // unused-value
  p[n];                                                         // unused-value
  *p++;                                                         // unused-value
  *port;
  checked();                                                    // unused-result
  explained();                                                  // unused-result
  attempt();                                                    // unused-result
  (void)checked();
  old();                                                        // deprecated-declarations
  older();                                                      // deprecated-declarations
  Relic relic = {n};                                            // deprecated-declarations
  *p = relic.n;
}

struct Box {
  int first, second;
  D Box() : second(1), first(2) {}                              // reorder
};
struct Shape { D virtual int area(); };
D void release(Shape* shape) { delete shape; }                  // delete-non-virtual-dtor

D const int constant_result() { return 1; }                     // ignored-qualifiers
D int jumps(int n) {
  switch (n) {                                                  // skipped-initializer
    case 0: int twice = 2 * n; return twice;
    default: return 0;
  }
}
