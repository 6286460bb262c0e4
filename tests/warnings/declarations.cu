#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>
#define D __device__
D void use(const void*);
D void take(int*);
struct Pair { int x, y; };
D Pair make();
enum Mode { slow, fast, fastest };
enum Shape { square = 1 };

#ifdef NOTHING else                                                      // endif-labels
#endif NOTHING                                                           // endif-labels

constexpr int spare_count = 4;                                           // unused-variable
const size_t spare_size = 4;                                             // unused-variable
constexpr int used_count = 4;
const int twice_used = 2 * used_count;                                   // unused-variable
static D int written;                                                    // unused-but-set-variable
static D int only_declared();                                            // unused-function
D char narrow = 300;                                                     // overflow
D unsigned all_ones = ~0;
struct Defaults { unsigned count = -1; };                                // sign-conversion
D void defaulted(char c = 300);                                          // overflow
D void initialisers(Defaults* out) {
  *out = Defaults();
  written = used_count;
  defaulted();
  static int spare;                                                      // unused-variable
  typedef int Spare;                                                     // unused-local-typedefs
  using Used = int;
  Pair pair = make();                                                    // unused-variable
  out->count = Used(1);
}

int sides(int);
__host__ __device__ int sides(int x) { return x; }                       // redeclared-sides
D int device_sides(int);
__host__ __device__ int device_sides(int x) { return x; }                // redeclared-sides
D const void nothing() {}                                                // ignored-qualifiers
[[nodiscard]] D void no_result() {}                                      // attributes
[[noretrun]] D void misspelt() {}                                        // attributes
struct Self { D operator Self() const { return {}; } };                  // class-conversion
struct Tight { Mode mode : 1; D Mode get() { return mode; } };           // odd-bit-field
struct Roomy { Mode mode : 2; D Mode get() { return mode; } };
class Tagged;                                                            // mismatched-tags
struct Tagged { D void run() {} };
struct [[deprecated]] Old { int n; };
D int old_parameter(Old* old) { return old->n; }                         // deprecated-declarations
D int old_size() { return sizeof(Old*); }                                // deprecated-declarations

D void text(int* out, int i, float f) {
  const const int twice = i;                                             // ignored-qualifiers
  __attribute__((alined(16))) int aligned = twice;                       // attributes
  out[0] = (const int)f;                                                 // ignored-qualifiers
  out[1] = *(const int*)out + aligned;
  if (; i) ++*out;                                                       // empty-body
  if ((i == 1)) ++*out;                                                  // parentheses
  if ((i + 1 == 1)) ++*out;
  out[2] = i; /* one /* two */                                           // comment
  out[3] = '\400';                                                       // overflow
  out[4] = "100\%"[i];                                                   // unknown-escape
  out[5] = "\377\x7f"[i];
#pragma simd                                                             // unknown-pragmas
  for (int n = 0; n < i; n++) out[n]++;
}

D void values(float* out, unsigned char* byte, unsigned* word, bool flag, int i, Mode mode) {
  out[0] = 1e-50;                                                        // overflow
  out[1] = 1e-40;
  out[2] = out[3] / RAND_MAX;                                            // float-conversion
  out[4] = out[5] / (float)RAND_MAX;
  byte[0] = ~0u;                                                         // overflow
  byte[1] = ~0x10;
  word[0] = -0x10;                                                       // sign-conversion
  word[1] = i | flag ? 1 : 2;                                            // parentheses
  if (flag || !flag) ++*word;                                            // tautological-compare
  switch (mode) {
    case square: ++*word;                                                // enum-compare
    default: break;
  }
  printf("%+u", *word);                                                  // format
  printf("%ld", 1ll);                                                    // format
  printf("%-5d %#x %05.1f", i, i, *out);
}

template <bool verbose, int n> D int never_runs(int i, float f) {
  if (verbose) printf("%d", f);                                          // format
  if (n) return i / n;
  return 0;
}
D int dead(int i, float f) {
  const float none = 0;
  f /= none;                                                             // div-by-zero
  if (false) return i / 0;                                               // div-by-zero
  int one[1] = {i};
  if (false) return one[1];
  return true ? never_runs<false, 0>(i, f) : 1 / 0;
}

struct Nested { Pair pair; int z; };
struct Wrapper { int all[2]; };
D void braces(Nested* nested, Wrapper* wrapper, const char** name, int i) {
  nested[0] = Nested{1, 2, 3};                                           // missing-braces
  nested[1] = Nested{{1, 2}, 3};
  nested[2] = Nested{0};
  nested[3] = Nested{{1, 2}, {3}};                                       // braced-number
  *wrapper = Wrapper{1, 2};
  int single[1][1] = {{i}};
  const char* names[] = {"a", "b" "c", "d"};                             // missing-comma
  name[0] = names[single[0][0]];
  name[1] = *name + 'a';                                                 // string-plus-number
}

struct __attribute__((packed)) Packed { char tag; int value; };
struct Hidden { int shown; D size_t offset(); private: int hidden; };
D size_t Hidden::offset() { return offsetof(Hidden, hidden); }           // invalid-offsetof
struct Dynamic { D virtual void run(); int n; };
D size_t dynamic_offset() { return offsetof(Dynamic, n); }               // invalid-offsetof
D int adds(int);
D void addresses(Packed* packed, int* out, char* bytes) {
  take(&packed->value);                                                  // address-of-packed-member
  memcpy(out, &packed->value, 4);
  use(&packed->tag);
  memcpy(out, nullptr, 4);                                               // nonnull
  int local[2];
  free(local);                                                           // free-nonheap-object
  take((int*)malloc(2));                                                 // small-allocation
  take((int*)malloc(4));
  *out = bytes - (char*)0;                                               // pointer-arith
  ((void (*)(float))adds)(1);                                            // cast-function-type
}

struct Owner { int* data; D Owner(); D Owner(const Owner&); };
struct Mover { D Mover(); D Mover(Mover&&); };
struct Large { int all[32]; };
D Mover returns_parameter(Mover mover) { return std::move(mover); }      // redundant-move
D void copies(Owner* owners, Large (&large)[2], int (&numbers)[2], int* out) {
  owners[0] = owners[1];                                                 // deprecated-copy
  Mover made = std::move(Mover());                                       // pessimizing-move
  Pair&& gone = std::move(Pair{1, 2});                                   // returned-local
  const Pair& kept = Pair{1, 2};
  for (const Large each : large) *out += each.all[0];                    // range-loop-construct
  for (const long& each : numbers) *out += each;                         // range-loop-construct
  for (const int each : numbers) *out += each + gone.x + kept.x;
  use(&made);
}

constexpr const char* pattern = "%f";
D __attribute__((format(printf, 2, 3))) void report(int, const char*, ...);
D void other_formats(int i) {
  printf(pattern, i);                                                    // format
  report(1, "%f", i);                                                    // format
  report(1, "%d", i);
}
