// about: a device variable is registered under its own namespace, however its definition names that.
// flags: -std=c++17 -Xcompiler -Werror
// expect: run
#include <cstdio>

namespace lib { inline namespace v1 { extern __device__ int first; template <class T> __device__ int third = 0; } }
namespace lib::deep { extern __constant__ int second; }
namespace near = lib::deep;
__device__ int lib::first;
__constant__ int near::second;
namespace lib { template <> __device__ int third<char> = 0; }

[[deprecated]] int old() { return 100; }
__managed__ int result;
__global__ void add() { result = lib::first + near::second + lib::third<char>; }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
int main() {
  int values[] = {1, 20, 3 * old()};
  cudaMemcpyToSymbol(lib::first, values, sizeof(int));
  cudaMemcpyToSymbol(near::second, values + 1, sizeof(int));
  cudaMemcpyToSymbol(lib::third<char>, values + 2, sizeof(int));
  add<<<1, 1>>>();
  puts(!cudaDeviceSynchronize() && result == 321 ? "ok" : "wrong");
}
#pragma GCC diagnostic pop
