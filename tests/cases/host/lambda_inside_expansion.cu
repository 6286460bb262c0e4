// about: a device lambda inside a pack expansion sees one element, as under clang.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ int total;
template <class F> __global__ void add(F f) { total += f(); }
template <class F> void on_device(F f) { add<<<1, 1>>>(f); }

template <int... scales, class... T> void each(T... values) {
  (on_device([=] __device__ { return scales * values * int(sizeof(T)); }), ...);
  (on_device([values] __device__ { return values; }), ...);
  on_device([=] __device__ { return (values + ...); });
}

int main() {
  each<1000, 100>(char(1), short(2));
  cudaDeviceSynchronize();
  puts(total == 1000 + 400 + 3 + 3 ? "ok" : "wrong");
}
