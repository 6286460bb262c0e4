// about: the host's standard library in kernels gives what it gives on the host.
// flags: -std=c++20
// expect: run
#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <chrono>
#include <complex>
#include <cstdio>
#include <functional>
#include <memory>
#include <numbers>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <span>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>
#define PART(name) __host__ __device__ long name(int n)
using namespace std;

template <class R> __host__ __device__ long digest(R&& range) {
  unsigned long sum = 0;
  for (auto&& x : range) sum = sum * 31 + x;
  return sum;
}
__host__ __device__ array<int, 40> scrambled(int n) {
  array<int, 40> a;
  generate(a.begin(), a.end(), [&] { return n = (n * 37 + 11) % 101; });
  return a;
}

PART(sorting) {
  auto a = scrambled(n), b = a, c = a;
  sort(a.begin(), a.end(), greater<>());
  ranges::sort(b, {}, [](int x) { return pair(x % 7, x); });
  nth_element(c.begin(), c.begin() + 9, c.end());
  rotate(a.begin(), a.begin() + 3, a.end());
  next_permutation(b.begin(), b.end());
  return digest(a) ^ digest(b) ^ c[9];
}
PART(numerics) {
  auto a = scrambled(n);
  inclusive_scan(a.begin(), a.end(), a.begin());
  return transform_reduce(a.begin(), a.end(), a.rbegin(), 0L) + gcd(n * 12, 18) + midpoint(n, 100) + clamp(n, 5, 9) +
         popcount(bit_cast<unsigned>(numbers::pi_v<float> * n)) + bit_ceil(unsigned(n)) + ranges::max({n, 7, 2});
}
PART(pipelines) {
  auto a = scrambled(n);
  auto odd = a | views::filter([](int x) { return x & 1; }) | views::transform([n](int x) { return x * n; });
  auto grid = views::iota(0, n) | views::transform([](int i) { return views::iota(0, i); }) | views::join;
  return digest(odd | views::drop(2) | views::take(5)) ^ digest(grid) ^ digest(span(a).subspan<3, 4>() | views::reverse);
}
PART(tuples) {
  auto t = tuple_cat(tuple(n, 2.5), make_pair('a', 4L));
  auto [i, d, c, l] = t;
  tie(i, l) = make_tuple(l, i * 2);
  return apply([](auto... x) { return (x + ...); }, t) + i * l + (t < tuple(n, 2.5, 'b', 0L)) + get<char>(t);
}
PART(variants) {
  variant<monostate, int, array<int, 2>> v;
  optional<int> o;
  if (n > 2) v.emplace<2>(array{n, 5}), o = n;
  auto size = [](auto x) -> long { return sizeof x; };
  auto copy = v;
  return visit(size, copy) + get<2>(v)[0] + o.value_or(9) + (o > 1) + (v == copy);
}
PART(callables) {
  struct Point { int x; __host__ __device__ int twice() const { return 2 * x; } } p{n};
  auto add = bind_front(plus<>(), n);
  auto swapped = bind(minus<int>(), placeholders::_2, placeholders::_1);
  return invoke(&Point::twice, ref(p)) + mem_fn(&Point::x)(&p) + add(4) + swapped(1, n) + not_fn(less<>())(n, 2);
}
PART(owners) {
  auto one = make_unique<pair<int, int>>(n, 2);
  auto many = make_unique<int[]>(n);
  vector<int> v(n, 1);
  for (int i = 0; i < 9; ++i) v.push_back(i * one->first);
  v.erase(v.begin() + 1);
  return digest(v) + many[1];
}
PART(texts) {
  constexpr auto text = "one two three"sv;
  bitset<100> bits(n);
  return text.substr(n).find("thr") + text.starts_with("one") + (text <=> "two" < 0) + (~(bits << 70)).count();
}
PART(clocks) {
  using namespace chrono;
  year_month_day day = sys_days(2024y / February / 27) + days(n);
  return unsigned(day.month()) * 100 + unsigned(day.day()) + duration_cast<seconds>(n * 1min + 1500ms).count();
}
PART(randoms) {
  minstd_rand engine(n);
  uniform_int_distribution<int> dice(1, 600);
  auto z = complex<double>(n, 1) * complex<double>(2, -3) / 2.0;
  return dice(engine) + long(z.real() * 10 + norm(z));
}

constexpr int parts = 10;
__host__ __device__ void all(long* out, int n) {
  for (auto part : {sorting, numerics, pipelines, tuples, variants, callables, owners, texts, clocks, randoms}) *out++ = part(n);
}
__global__ void kernel(long* out, int n) { all(out, n); }

int main() {
  long *actual, expected[parts];
    cudaDeviceSetLimit(cudaLimitStackSize, 16384);  // Unoptimised, the indirect calls outgrow the default.
  cudaMallocManaged(&actual, sizeof expected);
  kernel<<<1, 1>>>(actual, 4);
  if (cudaDeviceSynchronize()) return puts("the kernel failed"), 1;
  all(expected, 4);
  for (int i = 0; i < parts; ++i)
    if (actual[i] != expected[i]) return printf("part %d gives %ld, not %ld\n", i, actual[i], expected[i]), 1;
  puts("ok");
}
