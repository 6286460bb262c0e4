// about: the initialiser of a device lambda's capture may hold a lambda of either side.
// flags: -std=c++17
// expect: run
#include <algorithm>
#include <cstdio>

__managed__ int result;
template <class F> __global__ void call(F f) { result += f(); }

template <class T> void add(T limit) {
  int values[] = {1, 2, 3}, order = 0;
  call<<<1, 1>>>([first = ++order, count = std::count_if(values, values + 3, [&](int it) { return it > limit; }),
                  last{++order}] __device__ { return 100 * first + 10 * count + last; });
}

int main() {
  add(1);
  call<<<1, 1>>>([none = [] { call<<<1, 1>>>([] __device__ { return 2000; }); return 0; }()] __device__ { return none; });
  int factor = 500;
  auto both = [=, inner = [=] __host__ __device__ (int it) { return factor * it; }] __host__ __device__ { return inner(2); };
  call<<<1, 1>>>(both);
  cudaDeviceSynchronize();
  puts(result == 3122 && both() == 1000 ? "ok" : "wrong");
}
