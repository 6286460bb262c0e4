#include "factor.h"

__global__ void kernel(int* value) { *value = scale(*value); }

extern "C" int compute(int x) {
  int* value;
  if (cudaMallocManaged(&value, sizeof x) != cudaSuccess) return -1;
  *value = x;
  kernel<<<1, 1>>>(value);
  return cudaDeviceSynchronize() == cudaSuccess ? *value : -1;
}
