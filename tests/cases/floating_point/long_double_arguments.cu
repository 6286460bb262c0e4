// about: a constexpr call that takes a constant long double, as every floating-point literal operator does, is folded.
// flags: -std=c++17
// expect: run
#include <chrono>
#include <complex>
#include <cstdio>

struct Metres {
  float value;
  constexpr Metres(long double metres) : value(metres) {}
};
constexpr Metres operator""_km(long double kilometres) { return kilometres * 1000; }
template <class T> constexpr T narrowed(const long double& value) { return T(value); }

__managed__ double results[4];
__global__ void kernel(float scale) {
  using namespace std::literals;
  results[0] = scale * (1.5_km).value + Metres(2.0L).value;
  results[1] = scale * narrowed<float>(0.25L);
  results[2] = (double(scale) * 2.5i).imag();
  results[3] = scale * std::chrono::duration<double>(0.5s).count();
}

int main() {
  kernel<<<1, 1>>>(2);
  cudaDeviceSynchronize();
  puts(results[0] == 3002 && results[1] == 0.5 && results[2] == 5 && results[3] == 1 ? "ok" : "wrong");
}
