// since: 14
#include <complex>
#include "check.h"

template <class T> __device__ void check_type(int one) {
  std::complex<T> a(one, 2), b(3, -one);
  CHECK(a + b == std::complex<T>(4, 1) && a * b == std::complex<T>(5, 5) && std::conj(a).imag() == -2);
  CHECK(near((a / b).real(), 0.1) && near((a / b).imag(), 0.7) && near(std::norm(b), 10));
  CHECK(near(std::abs(a), 2.236067977) && near(std::exp(a).real(), -1.131204384));
}

__global__ void kernel(int one) {
  check_type<float>(one);
  check_type<double>(one);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
