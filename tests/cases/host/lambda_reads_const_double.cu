// flags: --extended-lambda -std=c++20
// expect: run
// A lambda captures a floating-point constant whose initialiser names another.
#include <cstdio>
template <class F> __global__ void each(F f) { f(threadIdx.x); }
int main() {
  const int bins = 4;
  const double dx = 1.0 / double(bins);
  double* out;
  cudaMallocManaged(&out, 8);
  each<<<1, 1>>>([=] __device__(int i) { *out = (i + 0.5) * dx; });
  cudaDeviceSynchronize();
  puts(*out == 0.125 ? "ok" : "wrong");
}
