// about: a kernel's parameter is passed as a reference also where a typedef, a template's argument or a pack makes it one.
// flags: -std=c++17
// expect: run
#include <cstdio>

__managed__ long total;
__managed__ int small = 100;
typedef long& Total;
__global__ void by_typedef(Total sum) { sum += 1; }
template <class T> __global__ void by_argument(T sum) { sum += 10; }
template <class... T> __global__ void by_pack(long& sum, const T&... values) { sum += (values + ...); }

int main() {
  by_typedef<<<1, 1>>>(total);
  by_argument<long&><<<1, 1>>>(total);
  by_pack<<<1, 1>>>(total, small, small);
  cudaDeviceSynchronize();
  puts(total == 211 ? "ok" : "wrong");
}
