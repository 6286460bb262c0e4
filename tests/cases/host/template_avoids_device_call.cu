// about: as under nvcc, a host template may hold a dependent call of a device function that it does not run.
// flags: -std=c++17 -w
// expect: run
#include <cstdio>

__managed__ int result;
template <class F> __global__ void kernel(F f) { result += f(1); }
template <class F> void on_host(F f) { result += f(1); }
template <class F> void anywhere(bool on_device, F f) {
  if (on_device) kernel<<<1, 1>>>(f);
  else on_host(f);
}
struct Twice { __device__ int operator()(int value) const { return 2 * value; } };

int main() {
  anywhere(true, Twice());
  anywhere(true, [] __device__ (int value) { return 3 * value; });
  cudaDeviceSynchronize();
  puts(result == 5 ? "ok" : "wrong");
}
