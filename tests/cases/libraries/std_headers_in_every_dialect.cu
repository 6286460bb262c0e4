// about: <array>, <initializer_list>, <limits>, <tuple>, <type_traits> and <utility> give a kernel what they give the host.
// flags: -std=c++17
// expect: run
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <initializer_list>
#include <limits>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>

struct Log {
  double values[128];
  int count;
  template <class T> __host__ __device__ void operator()(T value) { values[count++] = double(value); }
  template <class T> __host__ __device__ void operator()(std::complex<T> z) { (*this)(z.real()), (*this)(z.imag()); }
};

template <class T> __host__ __device__ void numbers(Log& log, T x) {
  typedef std::numeric_limits<T> Limits;
  log(Limits::epsilon() * Limits::max() / Limits::max()), log(Limits::lowest() < 0), log(std::isnan(Limits::quiet_NaN()));
  log(std::isinf(Limits::infinity())), log(std::isfinite(x)), log(std::isnormal(Limits::denorm_min()));
  log(std::fma(x, x, x)), log(std::cbrt(x)), log(std::erf(x)), log(std::tgamma(x)), log(std::atan2(x, 2)), log(std::pow(x, 2));
  log(std::lround(x)), log(std::copysign(x, -1)), log(std::fmod(x, T(2))), log(std::abs(-x)), log(std::ilogb(x));
  std::complex<T> z(x, 1), w = std::polar(x, T(0.5));
  log(z * w), log(z / w), log(std::conj(z) + x), log(std::norm(z)), log(std::arg(z)), log(std::log(z)), log(std::sin(z));
  log(std::pow(z, w)), log(std::pow(z, 2)), log(std::tanh(z)), log(std::asin(z)), log(z == w);
}

template <class Tuple, std::size_t... I> __host__ __device__ double sum(const Tuple& all, std::index_sequence<I...>) {
  double total = 0;
  for (double each : {double(std::get<I>(all))...}) total += each;
  return total;
}

__host__ __device__ void containers(Log& log, int n) {
  const std::array<int, 4> array{{n, 1, 7, 4}};
  log(array[2] + array.size() + std::get<0>(array) + array.back());
  log(std::max({n, 9, 2}) + std::min(n, 2) + std::minmax({n, 8, 1}).second + *std::max_element(&array[0], &array[0] + 4));
  auto pair = std::make_pair(n, 'a');
  auto all = std::tuple_cat(std::make_tuple(1.5f, n), std::tuple<>(), pair);
  static_assert(std::is_same<std::tuple_element_t<3, decltype(all)>, char>::value, "");
  log(sum(all, std::make_index_sequence<std::tuple_size<decltype(all)>::value>()) + std::get<float>(all));
  log(std::tie(n, pair.second) < std::make_tuple(3, 'b')), log(pair != std::make_pair(4, 'a'));
  std::aligned_storage_t<sizeof all, alignof(decltype(all))> storage;
  log(std::get<1>(*new (&storage) decltype(all)(std::move(all))));
#if __cplusplus >= 201703L
  auto [number, letter] = pair;
  log(std::clamp(number, 5, 6) + letter + std::apply([](auto... x) { return (x + ...); }, std::tuple(n, 2.5)));
  log(std::get<1>(std::make_from_tuple<std::pair<int, long>>(std::array{n, 8})) + std::size(array));
#endif
#if __cplusplus >= 202002L
  auto copy = array;
  std::reverse(copy.begin(), copy.end()), std::swap(copy[0], copy[1]), std::rotate(copy.begin(), copy.begin() + 1, copy.end());
  log(copy[0] + (copy == array) + std::exchange(n, 5) + *std::lower_bound(array.begin() + 1, array.end() - 1, 3));
  std::fill_n(copy.begin(), 2, n), std::copy(array.begin(), array.begin() + 1, copy.begin() + 3);
  log(std::count(copy.begin(), copy.end(), 5) + std::lerp(1.0, 3.0, 0.25 * n) + std::cmp_less(-n, 1u));
#endif
}

__host__ __device__ void everything(Log& log, int n) { numbers(log, 0.75f * n), numbers(log, 0.75 * n), containers(log, n); }

__managed__ Log device_log;
__global__ void kernel(int n) { everything(device_log, n); }

int main() {
  Log want = {};
  everything(want, 3);
  kernel<<<1, 1>>>(3);
  if (cudaDeviceSynchronize() != cudaSuccess || device_log.count != want.count) return puts("the kernel failed"), 1;
  for (int i = 0; i < want.count; ++i)
    if (!(std::abs(device_log.values[i] - want.values[i]) <= 1e-5 * std::abs(want.values[i])))
      return printf("%d: %g, not %g\n", i, device_log.values[i], want.values[i]), 1;
  puts("ok");
}
