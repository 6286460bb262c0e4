// Computes y = 2x + y on the device, and prints the last element.
#include <cstdio>

__global__ void axpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

int main() {
  const int n = 1000;
  float *x, *y;
  if (cudaMallocManaged(&x, n * sizeof *x) || cudaMallocManaged(&y, n * sizeof *y)) return puts("no device"), 1;
  for (int i = 0; i < n; i++) x[i] = i, y[i] = 1;
  axpy<<<(n + 255) / 256, 256>>>(n, 2, x, y);
  if (cudaError_t status = cudaDeviceSynchronize()) return puts(cudaGetErrorString(status)), 1;
  printf("y[%d] = %g\n", n - 1, y[n - 1]);
}
