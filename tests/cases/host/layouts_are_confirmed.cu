// about: asking the host compiler for layouts disturbs no class, and `__CUDA_ARCH__` may change one behind a pointer.
// flags: -std=c++17 -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include <cstdio>
#include <string>

struct BySide {
#ifdef __CUDA_ARCH__
  unsigned value;
#else
  int value;
  std::string name;
#endif
};
struct Opaque;
template <int N> struct Endless { Endless<2 * N>* left; Endless<2 * N + 1>* right; };
typedef struct { int first; unsigned bits : 3, : 2; } Unnamed;
struct Derived : Unnamed { char last; };
struct Inherits : Unnamed {};
struct Named { int Named; };
class Mixed {
  char hidden = 1;
 public:
  mutable volatile short changing;
  union { int whole; char bytes[4]; };
  struct { float x; } inner;
  enum { one } kind;
  void (*call)(int) noexcept;
  int Mixed::*member;
  Opaque* opaque;
  Endless<1>* endless;
  Mixed* next;
  __device__ int sum() const { return hidden + whole; }
};
extern "C" { struct InC { long count; double rest[2][2]; }; }

__managed__ int result;
__global__ void kernel(BySide* side, const Mixed* mixed, Derived derived, Inherits inherits, Named named, InC c) {
  result = side->value + mixed->sum() + derived.last + inherits.first + named.Named + c.count;
}

int main() {
  BySide* side;
  Mixed* mixed;
  cudaMallocManaged(&side, sizeof *side);
  cudaMallocManaged(&mixed, sizeof *mixed);
  side->value = 2;
  (new (mixed) Mixed)->whole = 4;
  kernel<<<1, 1>>>(side, mixed, {{0, 0}, 8}, {{16, 0}}, {32}, {64, {}});
  cudaDeviceSynchronize();
  result == 127 ? puts("ok") : printf("%d\n", result);
}
