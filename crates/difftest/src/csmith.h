// What Csmith's programs use. The host counts their steps, and gives up on one that runs long.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define STATIC static __device__
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define CSMITH_MINIMAL
#include <csmith/safe_math.h>

#define platform_main_begin()
#define crc32_gentab() uint64_t digest = 0
#define transparent_crc(value, name, print) (digest = digest * 1000003 + uint64_t(value))
#define platform_main_end(...) *out = digest

#ifdef __CUDACC__
#define STEP
template <void kernel(uint64_t*)> bool launch(uint64_t* digest) {
  static uint64_t* device;
  if (!device) cudaMalloc(&device, sizeof *digest);
  kernel<<<1, 1>>>(device);
  return cudaMemcpy(digest, device, sizeof *digest, cudaMemcpyDeviceToHost) == cudaSuccess;
}
#else
static int steps;
#define STEP if (++steps > 20000) throw steps; else
template <void kernel(uint64_t*)> bool launch(uint64_t* digest) try {
  return steps = 0, kernel(digest), true;
} catch (int) {
  return false;
}
#endif

template <void kernel(uint64_t*)> void report(unsigned long long seed) {
  uint64_t digest;
  if (launch<kernel>(&digest)) printf("%llu %llx\n", seed, (unsigned long long)digest);
}
