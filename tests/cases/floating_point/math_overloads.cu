// about: every <cmath> function takes integers and mixed arguments, in std and outside it.
// flags: -std=c++17
// expect: run
#include <math.h>
#include <stdlib.h>

#include <cmath>
#include <cstdlib>

#include "../lowering/both_sides.h"

#define CLOSE(...) NOTE(llround((__VA_ARGS__) * 1000.0)), NOTE(sizeof(__VA_ARGS__))
#define ONE(f) CLOSE(std::f(n)), CLOSE(f(n)), CLOSE(std::f(x)), CLOSE(f(x)), CLOSE(std::f(y));
#define TWO(f) CLOSE(std::f(n, 3)), CLOSE(f(x, n)), CLOSE(std::f(x, y)), CLOSE(f(x, x)), CLOSE(std::f(3l, x));

BOTH void compute(Log& log, int n) {
  float x = 0.75f * n;
  double y = 0.25 * n;
  ONE(acos) ONE(asin) ONE(asinh) ONE(atan) ONE(cbrt) ONE(ceil) ONE(cos) ONE(cosh) ONE(erf) ONE(erfc) ONE(exp) ONE(exp2)
  ONE(expm1) ONE(fabs) ONE(floor) ONE(ilogb) ONE(lgamma) ONE(llrint) ONE(llround) ONE(log10) ONE(log1p) ONE(log2)
  ONE(logb) ONE(lrint) ONE(lround) ONE(nearbyint) ONE(rint) ONE(round) ONE(sin) ONE(sinh) ONE(sqrt) ONE(tan) ONE(tanh)
  ONE(tgamma) ONE(trunc) ONE(abs) ONE(isfinite) ONE(isnormal) ONE(signbit) ONE(fpclassify)
  TWO(atan2) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot) TWO(nextafter) TWO(pow) TWO(remainder)
  TWO(isgreater) TWO(islessequal) TWO(isunordered)
  int exponent;
  CLOSE(std::log(n + 1)), CLOSE(std::acosh(n + 1)), CLOSE(std::atanh(x)), CLOSE(std::fma(x, n, y)), CLOSE(std::hypot(x, x, y));
  CLOSE(std::frexp(n, &exponent)), CLOSE(std::ldexp(n, 3)), CLOSE(std::scalbln(x, 2l)), CLOSE(std::remquo(7, x, &exponent));
  CLOSE(std::modf(x, &x)), CLOSE(std::isnan(n)), CLOSE(std::isinf(x)), CLOSE(std::abs(-2ll * n)), CLOSE(std::labs(-n));
  CLOSE(std::div(7, 2 * n).rem), CLOSE(ldiv(-7l, 2l * n).quot), CLOSE(std::lldiv(9, 4 * n).quot);
}
