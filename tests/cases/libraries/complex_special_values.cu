// about: std::complex on zeros, infinities, NaNs and huge numbers, against the host's C library; std::sqrtf and its kin.
// flags: -std=c++14
// not-on-windows: MinGW's complex functions, which would be the reference, are far off
// expect: run
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>

#define EACH(X) X(z + r) X(r + z) X(z - r) X(r - z) X(z * r) X(r * z) X(z / r) X(proj(z)) X(exp(z)) X(log(z)) X(log10(z)) \
  X(sqrt(z)) X(sin(z)) X(cos(z)) X(tan(z)) X(sinh(z)) X(cosh(z)) X(tanh(z)) X(asin(z)) X(acos(z)) X(atan(z)) X(asinh(z)) \
  X(acosh(z)) X(atanh(z)) X(std::fabsf(r)) X(std::floorf(r))
#define NAME(e) #e,
#define STORE(e) *out++ = e;
const char* const names[] = {EACH(NAME)};
constexpr int FORMS = sizeof names / sizeof *names, COUNT = 15;

template <class T> struct Values { T of[COUNT]; };
template <class T> __host__ __device__ void all(const Values<T>& values, int i, std::complex<T>* out) {
  const std::complex<T> z(values.of[i / COUNT], values.of[i % COUNT]);
  const T r = values.of[(i / COUNT + i) % COUNT];
  EACH(STORE)
}
template <class T> __global__ void kernel(Values<T> values, std::complex<T>* out) { all(values, threadIdx.x, out + threadIdx.x * FORMS); }

// Annex G leaves the sign of a part open beside a NaN.
template <class T> bool agree(T got, T want, T other, bool has_nan) {
  if (has_nan) got = std::fabs(got), want = std::fabs(want);
  if (want != want) return got != got;
  if (got == want) return std::signbit(got) == std::signbit(want);
  const T scale = std::fmax(std::fabs(want), std::isfinite(other) ? std::fabs(other) : 0);
  return std::isfinite(want) && std::fabs(got - want) <= scale * std::numeric_limits<T>::epsilon() * 256;
}

template <class T> bool passes() {
  const T huge = std::numeric_limits<T>::max() / 2;
  const Values<T> values = {{0, -T(0), 1, -1, .5, -2.5, 3, T(1e-9), T(89.2), T(710.1), huge, -huge, INFINITY, -INFINITY, NAN}};
  std::complex<T>*results, wanted[FORMS];
  cudaMallocManaged(&results, COUNT * COUNT * sizeof wanted);
  kernel<<<1, COUNT * COUNT>>>(values, results);
  if (cudaDeviceSynchronize()) return puts("the kernel failed"), false;
  for (int i = 0; i < COUNT * COUNT; ++i) {
    all(values, i, wanted);
    for (int form = 0; form < FORMS; ++form) {
      const std::complex<T> got = results[i * FORMS + form], want = wanted[form];
      const bool has_nan = want != want || i % COUNT == COUNT - 1 || i / COUNT == COUNT - 1;
      if (!agree(got.real(), want.real(), want.imag(), has_nan) || !agree(got.imag(), want.imag(), want.real(), has_nan))
        return printf("%s, case %d: (%g, %g), not (%g, %g)\n", names[form], i, got.real(), got.imag(), want.real(), want.imag()), false;
    }
  }
  return true;
}

typedef _Complex double Complex;
__constant__ Complex folded[] = {1.0 - Complex{2.0, 0.0}, Complex{2.0, -0.0} + 1.0};

int main() {
  double parts[4];
  cudaMemcpyFromSymbol(parts, folded, sizeof parts);
  const bool keeps_signs = parts[0] == -1 && std::signbit(parts[1]) && parts[2] == 3 && std::signbit(parts[3]);
  if (keeps_signs && passes<float>() && passes<double>()) puts("ok");
}
