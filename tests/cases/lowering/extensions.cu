// about: complex numbers, vectors, statement expressions, case ranges and packed bit-fields compute as on the host.
// flags: -std=c++17
// expect: run
#include <complex>

#include "both_sides.h"

typedef int Vector __attribute__((vector_size(16)));

struct __attribute__((packed)) Packed {
  char first;
  int narrow : 3;
  unsigned long long wide : 61;
  bool flag : 1;
  short last;
};

BOTH void note(Log& log, std::complex<double> z) { NOTE(llround(z.real() * 1e9)), NOTE(llround(z.imag() * 1e9)); }

BOTH void compute(Log& log, int one) {
  _Complex float a = {1.0f * one, 2.0f}, huge = {3e30f, 4e30f * one};
  a *= a + 1, __imag__ a -= 1;
  NOTE(__real__ a), NOTE(__imag__ ~a), NOTE(a == a), NOTE(__real__(huge / huge) + 0.5f), NOTE(std::isinf(__real__(a / (a - a))));

  std::complex<double> points[] = {{0.3 * one, 0.9}, {-2.0 * one, 0.5}, {-0.5 * one, -3}, {1.5 * one, 0}};
  for (std::complex<double> z : points) {
    note(log, exp(z)), note(log, std::log(z)), note(log, sqrt(z)), note(log, pow(z, points[0])), note(log, {abs(z), arg(z)});
    note(log, sin(z)), note(log, cos(z)), note(log, tan(z)), note(log, sinh(z)), note(log, cosh(z)), note(log, tanh(z));
    note(log, asin(z)), note(log, acos(z)), note(log, atan(z)), note(log, asinh(z)), note(log, acosh(z)), note(log, atanh(z));
  }

  Vector v = {one, 2, 3, 4}, w = v * v - 2;
  w[one] += 10;
  NOTE(w[0]), NOTE(w[1]), NOTE((w > v)[one + 1]), NOTE((-w << 1)[3]);

  Packed packed = {'x', -3 * one, 0x1234567890abcdefull, true, 7};
  NOTE(packed.narrow += 9), NOTE(packed.wide++), NOTE(packed.wide *= 5), NOTE(packed.flag), NOTE(packed.first + packed.last);

  for (int n = 0; n < 12; n += 3 * one) switch (n) {
      case 1 ... 4: NOTE(({ int twice = 2 * n; twice + 1; })); break;
      case 6: continue;
      default: NOTE(n ?: 100);
    }
}
