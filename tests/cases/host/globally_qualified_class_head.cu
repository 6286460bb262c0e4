// about: nvcc accepts a class definition whose name starts with `::`, which g++ alone refuses.
// expect: run
#include <cstdio>
namespace library { template <class T> struct Limits; }
template <> struct ::library::Limits<char> { static const int bits = 8; };

__managed__ int bits;
template <class T> __global__ void ask() { bits = library::Limits<T>::bits; }

int main() {
  ask<char><<<1, 1>>>();
  cudaDeviceSynchronize();
  puts(bits == library::Limits<char>::bits ? "ok" : "wrong");
}
