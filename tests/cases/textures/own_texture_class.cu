// about: newer code may give its own meaning to the names that CUDA 12 and 13 gave up.
// flags:
// expect: run
#include <cstdio>

template <class T> struct texture { T colour; };
inline cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }

__managed__ int surface;
__global__ void kernel(texture<int> paint) { for (; surface < paint.colour; ++surface) {} }

int main() {
  kernel<<<1, 1>>>(texture<int>{5});
  puts(cudaThreadSynchronize() == cudaSuccess && surface == 5 ? "ok" : "wrong");
}
