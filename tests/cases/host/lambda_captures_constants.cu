// about: a lambda in a template captures constant objects and functions, and has attributes.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }

struct Shape { int rows; };
int twice(int x) { return 2 * x; }

template <class T, class F> int run(T value, F&& function) {
  const Shape shape{10};
  constexpr const char* text = "d";
  const int count = 3, late = twice(5000);
  const __int128 wide = 1;
  call<<<1, 1>>>([=] __device__ __attribute__((always_inline)) () {
    char bytes[count * wide];
    return value + shape.rows + text[0] + late + sizeof bytes;
  });
  cudaDeviceSynchronize();
  return result + [=] __host__ __device__ { return function(500); }();
}

int main() { puts(run(1, twice) == 11114 ? "ok" : "wrong"); }
