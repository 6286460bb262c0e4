// about: a device lambda sees template template parameters of any head, enclosed declarators, and types defined later.
// flags: -std=c++17
// expect: run
#include <cstddef>
#include <cstdio>

__managed__ int result;
template <class F> __global__ void call(F f) { result = f(); }

template <class T, std::size_t N> struct Fixed { T items[N]; };

template <template <class, std::size_t> class Array, class Late> int run() {
  int (offset)(100);
  call<<<1, 1>>>([=] __device__ {
    Late late{3};
    return int(sizeof(Array<short, 5>) + sizeof(Late)) + late.value + offset;
  });
  cudaDeviceSynchronize();
  return result;
}

struct DefinedLater { int value; };

int main() { puts(run<Fixed, DefinedLater>() == 117 ? "ok" : "wrong"); }
