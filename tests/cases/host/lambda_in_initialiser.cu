// about: device lambdas in the initialisers of variables and members, whose mangling g++ 13 changed.
// flags: -std=c++17
// expect: run
#include "on_device.h"
#include <cstdio>

auto next = [] __device__ (int x) { return x + 1; };
template <class F> int apply(F f) {
  __device__ int twice(int);
  return on_device([=] __device__ { return twice(f(2)); });
}
__device__ int twice(int x) { return 2 * x; }

template <class T> struct Measured { int size = on_device([] __device__ { return sizeof(T); }); };

int main() { puts(apply(next) == 6 && Measured<short>().size == 2 ? "ok" : "wrong"); }
