// What the matrix's programs share. It is valid in every dialect.
#pragma once
#include <cstdio>

__device__ int failed_line;
#define CHECK(...) do { if (!(__VA_ARGS__)) failed_line = __LINE__; } while (0)

template <class T> __device__ bool near(T got, double want) {
  return got - want < 1e-5 && want - got < 1e-5;
}

static int finish() {
  int line = 0;
  cudaError_t status = cudaGetLastError();
  if (status == cudaSuccess) status = cudaMemcpyFromSymbol(&line, failed_line, sizeof line);
  if (status != cudaSuccess) return std::puts(cudaGetErrorName(status)), 1;
  if (line) return std::printf("line %d\n", line), 1;
  return std::puts("ok"), 0;
}
