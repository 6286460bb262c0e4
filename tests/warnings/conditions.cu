#include <cstdio>
#include <cstring>
#define D __device__
D bool test(int);
D void use(const void*);

D void comparisons(int i, unsigned u, bool flag, int* out) {
  if (i < 1 && i > 5) ++*out;               // tautological-compare
  if (i != 1 || i != 2) ++*out;             // tautological-compare
  if (i > 1 && i < 5) ++*out;
  if ((i & 4) == 3) ++*out;                 // tautological-compare
  if ((i & 4) == 4) ++*out;
  if (i << 2) ++*out;                       // int-in-bool-context
  if (test(i) & test(u)) ++*out;            // bool-operation
  if (u == -1) ++*out;                      // sign-conversion
  switch (flag) { case true: ++*out; default:; }  // switch-bool
  for (int j = 0; j < i; j++) { ++*out; j++; }  // unchanged-loop-condition
}

D void constants(int* out, float* real, const char** text) {
  out[0] = 2 ^ 8;                           // xor-as-power
  out[1] = 0x2 ^ 8;
  out[2] = -1 << 2;                         // shift-negative-value
  out[3] = NULL;                            // conversion-null
  out[4] =- 1;                              // parentheses
  real[0] = 16777217;                       // float-conversion
  real[1] = 16777216;
  text[0] = "row " + *out;                  // string-plus-number
  text[1] = "\d";                           // unknown-escape
}
D void prints(const char* text) { printf(text); }  // format-security

D void memory(int* out, void* untyped) {
  int cells[4];
  memcpy(cells, out, 32);                   // array-bounds
  memcpy(cells, out, 16);
  memset(cells, sizeof cells, 0);           // transposed-memset
  use(cells + 5);                           // array-bounds
  use(cells + 4);
  use(untyped + 1);                         // pointer-arith
  *out = sizeof(cells) / sizeof(short);     // sizeof-pointer-div
  int spare = *out;
  [spare, out] { *out = 1; }();             // unused-capture
#pragma unroll 0                            // unknown-pragmas
  for (int i = 0; i < 4; i++) out[i] = cells[i];
}

#define BIT(n) (1 << (n))
#define SAME(a, b) ((a) == (b))
D void macros(int* out) {
  out[0] = BIT(40);                         // shift-count-overflow
  out[1] = SAME(*out, *out);
}

static D int unnamed;                       // unused-variable
namespace { D int hidden() { return 1; } }  // unused-function
