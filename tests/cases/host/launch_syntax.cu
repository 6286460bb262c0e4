// about: a launch may name its kernel by any postfix expression, and stand wherever an expression can.
// flags: -std=c++17 -Xcompiler -Wall,-Wextra,-Werror
// expect: run
#include <cstdio>
#include <map>
#include <type_traits>

__managed__ int total;
template <int N> struct Size { static constexpr int value = N; };
template <class T> constexpr int one = 1;

namespace ns { template <class T, bool Small = true> __global__ void add(T x) { total += Small ? x : 2 * x; } }
__global__ void unnamed(int, const float* __restrict__, int (*)(int), int[3], int x = 7) { total += x; }
[[maybe_unused]] static __global__ __launch_bounds__(32) void bounded(void) { total += 100; }
struct Table {
  void (*kernel)(int) = ns::add<int>;
  void run() { this->kernel<<<1, 1>>>(1000); }
};
template <int N> void compare() { ns::add<int, N < 4><<<1, 1>>>(N); }
void forward(int x) { return ::ns::add<<<1, 1>>>(x); }

int main(int argc, char**) {
  if (argc) ::ns::add<int><<<1, one<Size<1>>>>>(1);
  else (ns::add<int>)<<<1, 1>>>(50);
  if (argc) (ns::add<long>)<<<dim3{1, 1}, Size<2>::value >> 1, 0, nullptr>>>(2);
  for (int i = 0; i < 2; ++i) unnamed << <1, 1 >> > (0, nullptr, nullptr, nullptr);
  { bounded<<<1, 1>>>(); }
  Table table, *pointer = &table;
  table.run();
  (*pointer->kernel)<<<1, 1>>>(10000), Table{}.kernel<<<1, 1>>>(20000);
  std::map<int, void (*)(int)> kernels{{3, ns::add<int>}};
  kernels[3]<<<1, 1>>>(100000);
  compare<3>();
  compare<5>();
  forward(1000000);
  if (cudaDeviceSynchronize() || total != 1131130) return printf("%d\n", total), 1;
  puts("ok");
}
