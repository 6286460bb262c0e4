// about: as under nvcc, a dependent call that finds nothing else may name a member of a dependent base.
// expect: run
#include <cstdio>

__device__ int outside(int) { return 1; }

template <class T> struct Base {
  T offset = 10;
  __device__ T shifted(T value) const { return value + offset; }
  __device__ static T outside(T) { return 0; }
};
template <class T> struct Derived : Base<T> {
  __device__ T get(T value) const { return shifted(value) + [&] { return shifted(value); }() + outside(1); }
};

__managed__ int result;
__global__ void kernel(int value) { result = Derived<int>().get(value); }

int main() {
  kernel<<<1, 1>>>(5);
  puts(cudaDeviceSynchronize() == cudaSuccess && result == 31 ? "ok" : "failed");
}
