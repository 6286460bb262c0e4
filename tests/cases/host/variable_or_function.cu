// about: name lookup decides whether parentheses after a declared name hold parameters or an initialiser.
// flags: -std=c++17
// expect: run
#include <cstdio>
#include "variable_or_function.h"

__device__ int from_member(Library::size);
__constant__ int from_namesake(item);
__managed__ int from_instance(Traits<int>::value);
template <class T> __device__ int from_dependent(Traits<T>::value);
__device__ int twice(Library::Size);
typedef int Operation(int);
__device__ Operation negate;

__global__ void add() { from_instance += twice(from_member) + negate(from_namesake) + from_dependent<int>; }

__device__ int twice(int value) { return 2 * value; }
__device__ int negate(int value) { return -value; }

int main() {
  (void)&Holder<int>::member, (void)&of_type<int>;
  int ten = 10;
  cudaMemcpyToSymbol(from_member, &ten, sizeof ten);
  add<<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(constructed == expected && from_instance == 1 + 20 - 3 + 1 ? "ok" : "wrong");
}
