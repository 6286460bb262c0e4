// Each Csmith program appears twice, as host code and as device code. The host's copy counts its steps and gives up on
// a program that runs long, which is then not launched.
#include <cfloat>
#include <climits>
#include <cmath>
#include <csetjmp>
#include <cstdint>
#include <cstdio>

#define STATIC static __host__ __device__
#define FUNC_NAME(name) (safe_##name)
#define UNDEFINED(value) (value)
#define LOG_INDEX
#define LOG_EXEC
#define CSMITH_MINIMAL
#include <csmith/safe_math.h>

#define platform_main_begin()
#define crc32_gentab() uint64_t digest = 0
#define transparent_crc(value, name, print) (digest = digest * 1000003 + uint64_t(value))
#define platform_main_end(...) return digest

static jmp_buf give_up;
static int steps;
static bool step() { return ++steps > 20000 ? (longjmp(give_up, 1), true) : false; }

static void check(unsigned long long seed, uint64_t (*on_host)(), void (*kernel)(uint64_t*)) {
  static uint64_t expected, got, *device;
  steps = 0;
  if (setjmp(give_up)) return void(printf("skipped %llu\n", seed));
  expected = on_host();
  if (!device) cudaMalloc(&device, sizeof got);
  kernel<<<1, 1>>>(device);
  bool same = cudaMemcpy(&got, device, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got == expected;
  printf("%s %llu\n", same ? "same" : "differs", seed), fflush(stdout);
}
