#include <math.h>
#include "check.h"

__global__ void kernel(int one) {
  float x = 0.5f * one;
  double y = 2.0 * one;
  CHECK(near(sinf(x), 0.479425539) && near(cos(y), -0.416146837) && near(log(x), -0.693147181));
  CHECK(near(rsqrtf(4.0f * one), 0.5) && near(sinpi(y / 4), 1) && near(atan2(y, y), 0.785398163));
  CHECK(fminf(x, 2) == x && abs(-y) == y && min(one, 3) == 1 && ldexp(y, 3) == 16 && lround(x) == 1);
  CHECK(isfinite(x) && !isnan(y) && isinf(x / (one - 1)) && signbit(-y));
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
