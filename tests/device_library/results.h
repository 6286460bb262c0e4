// Prints lines of a name, a tab, the kind of value (`f`, `d` or `i`) and each value's bits in hexadecimal.
#pragma once
#include <cstdio>
#include <cstdlib>

struct Result {
  unsigned long long bits;
  char kind;
};

__device__ inline Result result(float value) { return {__float_as_uint(value), 'f'}; }
__device__ inline Result result(double value) { return {(unsigned long long)__double_as_longlong(value), 'd'}; }
template <class T> __device__ Result result(T value) {
  return {(unsigned long long)value & ~0ull >> (64 - 8 * sizeof value), 'i'};
}

inline void print(const char* name, const Result* results, int count) {
  printf("%s\t%c", name, results[0].kind);
  for (int n = 0; n < count; ++n) printf(" %llx", results[n].bits);
  puts("");
}

#define check(call) check_status(call, __LINE__)
inline void check_status(cudaError_t status, int line) {
  if (status != cudaSuccess) printf("line %d: %s\n", line, cudaGetErrorName(status)), exit(1);
}
