// about: a variable that has its memory space only under __CUDA_ARCH__, as in alpaka, is a symbol and a host variable.
// flags: -std=c++17
// expect: run
#include <cstdio>

#ifdef __CUDA_ARCH__
#define STORED __device__ static
namespace tables { __constant__ int twin; }
__device__ int global_twin;
__device__ const int fixed[] = {4, 5};
__constant__ constexpr int known[] = {2, 3};
__managed__ int managed = 6;
#else
#define STORED inline
namespace tables { int twin = 7; }
int global_twin;
const int fixed[] = {8, 9};
constexpr int known[] = {0, 1};
int managed;
#endif
template <class T> STORED T instance;
STORED int plain;

template <class T> __global__ void add() { instance<T> += plain + tables::twin + global_twin; }

int main() {
  int one = 1, sum = 0;
  cudaMemcpyToSymbol(instance<int>, &one, sizeof one);
  cudaMemcpyToSymbol(plain, &one, sizeof one);
  cudaMemcpyToSymbol(tables::twin, &one, sizeof one);
  cudaMemcpyToSymbol(global_twin, &one, sizeof one);
  add<int><<<1, 1>>>();
  cudaMemcpyFromSymbol(&sum, instance<int>, sizeof sum);
  int copy[2] = {};
  cudaMemcpyFromSymbol(copy, fixed, sizeof copy);
  int second = 0, value = 0;
  cudaMemcpyFromSymbol(&second, known, sizeof second, sizeof(int));
  cudaMemcpyFromSymbol(&value, managed, sizeof value);
  puts(second == 3 && value == 6 && sum == 4 && copy[1] == 5 && tables::twin == 7 && plain == 0 ? "ok" : "wrong");
}
