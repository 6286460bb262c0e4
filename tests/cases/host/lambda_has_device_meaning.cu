// about: what a host function declares has the device's meaning in a device lambda, however it is reached.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <array>
#include <cstdio>
#include <type_traits>
#include <vector>

namespace host { struct Add { __host__ __device__ int kind() const { return 1; } }; constexpr int lanes = 1; }
namespace device { struct Add { __host__ __device__ int kind() const { return 2; } }; constexpr int lanes = 32; }
#ifdef __CUDA_ARCH__
#define SIDE device
#else
#define SIDE host
#endif

int failures;
#define EXPECT(want, ...) if (int got = on_device(__VA_ARGS__); got != (want)) printf("line %d: %d\n", __LINE__, got), ++failures

template <class T, int N> void in_template(std::vector<T> values) {
  constexpr int count = N * SIDE::lanes;
  using Row = std::array<T, count>;
  EXPECT(64 * 2, [] __device__ () -> int { return sizeof(Row); });
  for (auto& value : values) {
    using Value = std::decay_t<decltype(value)>;
    EXPECT(2, [] __device__ () -> int { return sizeof(Value); });
  }
  [&](auto tag) {
    static constexpr int scaled = decltype(tag)::value * count;
    EXPECT(192, [] __device__ () -> int { return scaled; });
  }(std::integral_constant<int, 3>());
}

template <class... T> void each_type() {
  ([] {
    using Wide = T[SIDE::lanes];
    EXPECT(32 * sizeof(T), [] __device__ () -> int { return sizeof(Wide); });
  }(), ...);
}

int main() {
  const int plain = SIDE::lanes, twice = 2 * plain;
  EXPECT(64, [=] __device__ () -> int { return twice; });
  const float real = SIDE::lanes;
  EXPECT(16, [=] __device__ () -> int { return real / 2; });
  enum { width = SIDE::lanes + 1 };
  struct Local { enum { own = width + 1 }; };
  EXPECT(34, [] __device__ () -> int { return Local::own; });
  {
    using SIDE::lanes;
    EXPECT(32, [] __device__ () -> int { return lanes; });
  }
  {
    using namespace SIDE;
    namespace side = SIDE;
    EXPECT(34, [] __device__ () -> int { return side::lanes + Add().kind(); });
  }
  SIDE::Add written;
  auto deduced = SIDE::Add();
  using Deduced = decltype(deduced);
  EXPECT(222, [=] __device__ () -> int { return written.kind() + 10 * deduced.kind() + 100 * Deduced().kind(); });
  in_template<short, 2>({1});
  each_type<char, double>();
  if (!failures) puts("ok");
}
