// flags:
// expect: run
// A function that is safe only under its guard leaves a loop with that guard, or not at all.
#include <cmath>
#include <cstdio>

__device__ const int table[4] = {3, 5, 7, 11};
__device__ __noinline__ int look_up(int index) { return table[index]; }

__global__ void fill(double* out, int n, int far, int near, double angle) {
  for (int i = 0; i < n; ++i) out[i] = i * (far < 4 ? look_up(far) : 1) + (near < 4 ? look_up(near) : 1) + sin(angle) * cos(angle * 1e20);
  for (int i = 0; i < n; ++i)
    if (out[i] < -100) out[i] = look_up(far);
  for (int i = n; i < near; ++i) out[i] = look_up(far);
}

int main() {
  double* out;
  cudaMallocManaged(&out, 8 * sizeof *out);
  fill<<<1, 1>>>(out, 8, 1 << 28, 2, 0.5);
  if (cudaDeviceSynchronize()) return puts("the kernel failed"), 1;
  puts(std::fabs(out[3] - (3 + 7 + std::sin(0.5) * std::cos(0.5e20))) < 1e-12 ? "ok" : "wrong");
}
