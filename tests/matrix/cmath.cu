#include <cmath>
#include <cstdlib>
#include "check.h"

__global__ void kernel(int one) {
  float x = 0.5f * one;
  double y = 2.0 * one;
  CHECK(near(std::sin(x), 0.479425539) && near(std::cos(y), -0.416146837) && sizeof(std::sin(x)) == 4);
  CHECK(near(std::pow(y, y), 4) && near(std::sqrt(4 * one), 2) && near(std::exp(x), 1.648721271));
  CHECK(std::abs(-x) == x && std::abs(-one) == 1 && std::fabs(-y) == y && std::floor(-x) == -1);
  CHECK(std::isfinite(x) && !std::isnan(y) && std::isinf(y / (one - 1)) && std::signbit(-x));
#if __cplusplus >= 201103L
  CHECK(near(std::hypot(3 * one, 4.0f), 5) && std::round(x) == 1 && std::fma(y, y, y) == 6 && std::fmax(x, y) == 2);
  CHECK(near(pow(y, 2.0f), 4) && near(std::pow(one + 1, x), 1.414213562) && near(std::sqrtf(x * 8), 2));
  static_assert(sizeof(pow(one, x)) == sizeof(double) && sizeof(std::signbit(x)) == sizeof(bool), "");
#endif
}

int main(int argc, char**) {
    kernel<<<1, 1>>>(int(std::pow(double(argc), 2.0f)));
  return finish();
}
