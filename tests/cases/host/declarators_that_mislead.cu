// about: a variable in parentheses may have a type's name, a typedef may declare a function or stand for `(void)`, and an object may convert to a kernel.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ int result;
template <class F> __global__ void call(F f) { result += f(); }
__host__ __device__ int twice(int value) { return 2 * value; }

typedef void Nothing;
__global__ void add_ten(Nothing) { result += 10; }
struct Handle {
  typedef void (*Kernel)();
  operator Kernel() const { return add_ten; }
};

int registered;
struct Registrar { Registrar() { ++registered; } };
struct entry {};
namespace inner { static Registrar (entry){}; }

int main() {
  typedef int Function(int);
  Function twice;
  int count = registered;
  call<<<1, 1>>>([=] __device__ { return twice(count); });
  Handle()<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(result == 12 ? "ok" : "wrong");
}
