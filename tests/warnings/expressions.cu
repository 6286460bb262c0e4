#include <cstdio>
#include <cstring>
#define D __device__
D int next(int);
enum Colour { red };
enum Shape { square };

D void formats(int i, unsigned u, size_t size, float f, const char* text, void* address) {
  printf("%d", size);                      // format
  printf("%d", f);                         // format
  printf("%f", i);                         // format
  printf("%s", i);                         // format
  printf("%lld", i);                       // format
  printf("%d %d", i);                      // format
  printf("%y", i);                         // format
  printf("%d", i, i);                      // format-extra-args
  printf("%d %u %#08x %c %hhd %zu %llu 100%%", u, i, i, 'c', i, size, 1ull);
  printf("%llu", size);                    // format
  printf("%*.*f %lf %s %p %p %lx", i, i, f, 1.0, text, text, nullptr, address);
}

D void conversions(int i, double d, float f, unsigned* out) {
  char narrow{i};                          // narrowing
  float2 pair{d, f};                       // narrowing
  const int small = 3;
  char fits{small};
  unsigned char byte = 256;                // overflow
  int whole = 1e20;                        // overflow
  unsigned negative = -1;                  // sign-conversion
  int half = 0.5;                          // float-conversion
  int bits = 0xffffffff, thousand = 1e3;
  unsigned all = ~0, cast = (unsigned)-1 + (char)300 + unsigned(-2);
  char* text = "text";                     // write-strings
  *out = narrow + pair.x + fits + byte + whole + negative + half + bits + thousand + all + cast + *text;
  *out = 'ab';                             // multichar
  *out = *(int*)i;                         // int-to-pointer-cast
  *out = (int)out;                         // pointer-truncation
  *out = f * 0.5;                          // double-promotion
  *out = f * 0.5f + (double)f * d;         // double-promotion
  *out = (double)f * d;
}

template <int N> D int guarded(int i) {
  int a[2] = {i, i};
  if (N >= 2) return 0;
  return a[N];
}

D void operators(int i, int j, unsigned u, bool b, char c, int* out, int fixed[4]) {
  int a[4] = {};
  __shared__ int tile[2][2];
  *out = i << 32;                          // shift-count-overflow
  *out >>= -1;                             // shift-count-negative
  *out = 3 << 31;                          // shift-overflow
  *out = (1 << 31) + (sizeof(int) > 4 ? i << 32 : guarded<2>(i));
  *out = i / 0;                            // div-by-zero
  *out = i % 0;                            // div-by-zero
  *out = 1024 * 1024 * 1024 * 4;           // overflow
  *out = a[4];                             // array-bounds
  tile[2][0] = 1;                          // array-bounds
  *out = &a[4] - a + tile[1][1];
  *out = a[c];                             // char-subscripts
  *(int*)0 = 1;                            // null-dereference
  if (i = 1) *out = 1;                     // parentheses
  if (i = j) *out = 1;                     // parentheses
  if ((i = next(j))) *out = 1;
  *out = i & 1 == 0;                       // parentheses
  *out = 1 << i + 1;                       // parentheses
  *out = 0 < i < j;                        // parentheses
  *out = !i == j;                          // parentheses
  *out = i + b ? 1 : 2;                    // parentheses
  *out = i && j || b;                      // parentheses
  *out = (i < j & j < 4) + (!i == b) + (i < j == b);
  *out = u >= 0;                           // type-limits
  *out = c == 300;                         // type-limits
  *out = i == i;                           // tautological-compare
  *out = i < u;                            // sign-compare
  *out = (Colour)i == square;              // enum-compare
  if (next) *out = 1;                      // address
  *out = (char*)out == "text";             // address
  *out = ~b;                               // bool-operation
  *out = i && 4;                           // number-as-truth
  *out = i++ * i;                          // sequence-point
  j = j;                                   // self-assignment
  *out = sizeof(fixed);                    // sizeof-array-argument
  *out = sizeof(out) / sizeof(out[0]);     // sizeof-pointer-div
  memset(out, 0, sizeof(out));             // sizeof-pointer-memaccess
  memset(a, 0, sizeof(a) / sizeof(a[0]));
}
