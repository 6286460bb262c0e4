// expect: run
// flags: -std=c++17 --extended-lambda
// What each system's C library spells in its own way.
#include <cassert>
#include <cmath>
#include <complex>
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/transform_reduce.h>

__managed__ int found;
static __constant__ short steps[3] = {1, 2, 3};
__device__ char text[7] = "a\n\"\1";

template <class T> __global__ void classify(T nan) {
  assert(threadIdx.x < 3);
  atomicAdd(&found, steps[threadIdx.x] * (isnan(nan) + std::isnan(nan) + !std::isinf(nan) + (std::sqrt(T(4)) == 2)));
  float sine, cosine;
  __sincosf(0, &sine, &cosine);
  assert(sine == 0 && cosine == 1);
  if (text[2] != '"') printf("%s\n", text);
}

int main() {
  classify<<<1, 3>>>(NAN);
  classify<<<1, 3>>>(std::nan(""));
  thrust::device_vector<long> values(100, 3);
  long sum = thrust::transform_reduce(values.begin(), values.end(), [] __device__(long x) -> long { return x * x; }, 0L, thrust::plus<long>());
  size_t size = 0;
  cudaGetSymbolSize(&size, text);
  puts(sum == 900 && found == 48 && size == 7 ? "ok" : "wrong");
}
