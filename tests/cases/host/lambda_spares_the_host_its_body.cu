// about: a device body with a deduced result may hold what only device code can, and other results still reach the host.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <cstdio>
#include <type_traits>

template <class T> __device__ auto pick(T index) {
  int weights[3] = {[2] = 7};
  return weights[index];
}
__device__ constexpr int fixed() {
  int weights[3] = {[2] = 20};
  return weights[2];
}

int main(int argc, char**) {
  auto odd = [=] __device__ {
    int weights[3] = {[1] = 300};
    return weights[argc] + pick(2) + fixed();
  };
  auto plain = [] __device__ (int x) { return 0.5 * x; };
  static_assert(std::is_same_v<decltype(plain(0)), double>);
  puts(on_device(odd) == 327 ? "ok" : "wrong");
}
