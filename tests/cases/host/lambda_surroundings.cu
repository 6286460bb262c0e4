// about: a device lambda uses every kind of name that a host function can declare.
// flags: -std=c++20 --extended-lambda -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include <array>
#include <concepts>
#include <cstdio>
#include <memory>
#include <utility>

template <class F> __global__ void call(F f, long long* out) { *out = f(); }
int failures;
template <class F> void expect(int line, long long want, F f) {
  long long got = -1, *out;
  cudaMalloc(&out, sizeof got);
  call<<<1, 1>>>(f, out);
  cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost);
  if (got != want) printf("line %d: %lld\n", line, got), ++failures;
}
#define EXPECT(...) expect(__LINE__, __VA_ARGS__)

// Libraries learn a lambda's parameters from its call operator, as a member of the lambda's own type.
template <class F> struct Parameters {
  template <class A> static A of(int (F::*)(A&) const);
  using Only = decltype(of(&F::operator()));
};

template <class T> struct Box { T value; };
template <template <class> class B, std::integral T, int... Ns> void templates(T x) {
  EXPECT(x + 6, [=] __device__ { return B<T>{x}.value + (Ns + ...); });
}

namespace library {
constexpr int offset = 40;
struct Meter {
  static constexpr int scale = 3;
  using Wide = long long;
  static void measure(int x);
  void own(int x) const;
};
void free_function(int x);
}
void library::Meter::measure(int x) { EXPECT(3 * x + 40, [=] __device__ { return Wide(scale) * x + offset; }); }
void library::Meter::own(int x) const { EXPECT(3 + x, [=, *this] __device__ { return scale + x; }); }
void library::free_function(int x) { EXPECT(x + 40, [x] __device__ { return x + offset; }); }

int main(int argc, char**) {
  constexpr int N = 3;
  constexpr float half = 0.5f;
  constexpr std::array<int, N> table = {N, 20, 300};
  static constexpr short lookup[2] = {7, 9};
  const int late = argc + 1, *none = nullptr;
  typedef unsigned char Byte;
  using Pair = std::pair<Byte, int>;
  enum class Mode : Byte { low = N, high };
  struct Local { int cells[N]; __host__ __device__ int last() const { return cells[N - 1]; } };
  auto owner = std::make_unique<int>(5);
  auto [first, second] = Pair(1, 2 * argc);
  int copied = second + first, (*unused)[2] = nullptr;
  Local local = {{1, 2, 3 * argc}};
  Mode mode = Mode::high;

  EXPECT(N + 4, [] __device__ { int cells[N] = {}; return sizeof cells / sizeof(int) + int(8 * half); });
  EXPECT(329, [=] __device__ { return table[late] + std::get<1>(table) + lookup[argc] + !!none + !!unused; });
  EXPECT(3 + 4, [=] __device__ { return local.last() + int(mode); });
  EXPECT(9 + 1, [=] __device__ { int owner = 9; return owner + sizeof(Pair::first_type); });
  EXPECT(5 + 3, [value = *owner, copied] __host__ __device__() -> long { return value + copied; });
  if (int inner = 2 * argc; inner > 0)
    for (short step : {short(10)})
      switch (argc) {
        case 1: EXPECT(12, [=] __device__ { return inner + step; });
      }
  EXPECT(2, [=] __device__ {
#ifdef __CUDA_ARCH__
    return late * sizeof(Byte);
#else
    return 0ul;
#endif
  });
  auto deducible = [argc] __host__ __device__(short& x) { return x + argc; };
  static_assert(std::same_as<Parameters<decltype(deducible)>::Only, short>);
  templates<Box, short, 1, 2, 3>(argc);
  library::Meter::measure(argc);
  library::Meter().own(argc);
  library::free_function(argc);
  if (!failures) puts("ok");
  return failures;
}
