// about: explicit instantiation of device functions with a deduced result leaves no device builtin for the linker.
// flags: -std=c++17
// expect: run
#include <cstdio>

template <class T> struct Counter {
  T value;
  __device__ auto ones() const { __syncthreads(); return __popc(value); }
};
template struct Counter<int>;

template <class T> __device__ auto zeros(T value) { return __clz(value); }
template __device__ auto zeros(int);

__managed__ int result;
__global__ void count(Counter<int> counter) { result = counter.ones() + zeros(counter.value); }

int main() {
  count<<<1, 1>>>({7});
  cudaDeviceSynchronize();
  puts(result == 3 + 29 ? "ok" : "wrong");
}
