#include <vector>
#include "check.h"

template <class T> __global__ void axpy(T a, const T* x, T* y) { y[threadIdx.x] += a * x[threadIdx.x]; }
__global__ void verify(const float* y) { CHECK(y[threadIdx.x] == 3 * threadIdx.x); }

int main() {
  std::vector<float> ramp(8);
  for (int i = 0; i < 8; ++i) ramp[i] = i % 4;
  float* device;
  cudaMalloc(&device, 8 * sizeof(float));
  cudaMemcpy(device, &ramp[0], 8 * sizeof(float), cudaMemcpyHostToDevice);
  axpy<<<1, 4>>>(2.0f, device, device + 4);
  verify<<<1, 4>>>(device + 4);
  return finish();
}
