// Runs `compute` on the device and on the host, whose compiler gives the expected values.
#pragma once
#include <cstdio>
#include <cstring>

#define BOTH __host__ __device__

struct Log {
  int count, lines[1000];
  long long values[1000];
  BOTH void add(long long value, int line) { lines[count] = line, values[count++] = value; }
};
#define NOTE(...) log.add((long long)(__VA_ARGS__), __LINE__)

// `one` is 1, which neither compiler knows.
BOTH void compute(Log& log, int one);

__global__ void kernel(Log* log, int one) { compute(*log, one); }

int main(int argc, char**) {
  static Log expected;
  Log* got;
  cudaMallocManaged(&got, sizeof *got);
  got->count = 0;
  kernel<<<1, 1>>>(got, argc);
  if (cudaDeviceSynchronize() != cudaSuccess) return puts("the kernel failed"), 1;
  compute(expected, argc);
  for (int n = 0; n < expected.count; ++n)
    if (n >= got->count || got->values[n] != expected.values[n])
      return printf("entry %d, line %d: %lld, not %lld\n", n, expected.lines[n], got->values[n], expected.values[n]), 1;
  puts(got->count == expected.count && got->count > 0 ? "ok" : "the counts differ");
}
