// Calls `Test::of(a, b)` on the host and on the device, for every pair of some awkward numbers.
#include <cstdio>

using u64 = unsigned long long;
constexpr int COUNT = 48;

template <class Test> __global__ void apply(const u64* numbers, u64* results) {
  results[blockIdx.x * COUNT + threadIdx.x] = Test::of(numbers[blockIdx.x], numbers[threadIdx.x]);
}

template <class Test> bool agrees(const char* name) {
  u64 *numbers, *results;
  cudaMallocManaged(&numbers, COUNT * sizeof(u64));
  cudaMallocManaged(&results, COUNT * COUNT * sizeof(u64));
  const u64 centres[] = {0, 5, 10, 15, 20, 1ull << 31, -(1ull << 31), 1ull << 32, 1ull << 63};
  for (int i = 0; i < COUNT; i++) numbers[i] = i < 45 ? centres[i / 5] + i % 5 - 2 : 0x9e3779b97f4a7c15 * i;
  apply<Test><<<COUNT, COUNT>>>(numbers, results);
  bool all = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; all && i < COUNT * COUNT; i++) {
    all = results[i] == Test::of(numbers[i / COUNT], numbers[i % COUNT]);
    if (!all) printf("%s differs for %llx and %llx\n", name, numbers[i / COUNT], numbers[i % COUNT]);
  }
  return all;
}

#define TEST(name) \
  struct name { __host__ __device__ static u64 of(u64 a, u64 b); }; \
  __host__ __device__ u64 name::of(u64 a, u64 b)
