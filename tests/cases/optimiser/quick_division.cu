// expect: run
// Divisions and square roots that the optimiser writes out, against PTX's own instructions. On a GPU, -DEVERY tries all
// floats for the roots and reciprocals, and 2^32 pairs for each division.
#include <stdio.h>

#include <initializer_list>

typedef unsigned long long u64;
#ifdef EVERY
constexpr u64 STRIDE = 1, BLOCKS = 4096;
#else
constexpr u64 STRIDE = 40009, BLOCKS = 2;
#endif

#define INSTRUCTION(name, T, letter, text) \
  __device__ T name(T a, T b) { T result; asm(text : "=" letter(result) : letter(a), letter(b)); return result; }
INSTRUCTION(over, unsigned, "r", "div.u32 %0, %1, %2;")
INSTRUCTION(over, int, "r", "div.s32 %0, %1, %2;")
INSTRUCTION(modulo, unsigned, "r", "rem.u32 %0, %1, %2;")
INSTRUCTION(modulo, int, "r", "rem.s32 %0, %1, %2;")
INSTRUCTION(over, float, "f", "div.rn.f32 %0, %1, %2;")
INSTRUCTION(over, double, "d", "div.rn.f64 %0, %1, %2;")
__device__ float root(float x) { asm("sqrt.rn.f32 %0, %0;" : "+f"(x)); return x; }

__device__ bool differ(float a, float b) { return __float_as_uint(a) != __float_as_uint(b) && (a == a || b == b); }
__device__ bool differ(double a, double b) { return __double_as_longlong(a) != __double_as_longlong(b) && (a == a || b == b); }
__device__ u64 mixed(u64 x) { return x *= 0x9e3779b97f4a7c15, x ^= x >> 29, x *= 0xbf58476d1ce4e5b9, x ^ x >> 32; }

template <class T> __device__ __noinline__ bool quotient_differs(T a, T b) { return a / b != over(a, b); }
template <class T> __device__ __noinline__ bool remainder_differs(T a, T b) { return a % b != modulo(a, b); }

__device__ bool integers_differ(unsigned divisor, u64 random) {
  bool wrong = false;
  for (unsigned top : {~0u, 1u << 31, unsigned(random)})
    for (unsigned a : {top, top - modulo(top, divisor), top - modulo(top, divisor) - 1}) {
      wrong |= quotient_differs(a, divisor) || remainder_differs(a, divisor);
      if (a != 1u << 31 || divisor != ~0u) wrong |= quotient_differs<int>(a, divisor) || remainder_differs<int>(a, divisor);
    }
  return wrong;
}

// Each group's members are as near to each other as can be, so that one does not send the others the slow way.
__device__ __noinline__ bool roots_differ(float a, float b) { return differ(sqrtf(a), root(a)) | differ(sqrtf(b), root(b)); }
__device__ __noinline__ bool inverses_differ(float a, float b) { return differ(1 / a, over(1.f, a)) | differ(1 / b, over(1.f, b)); }
template <class T> __device__ __noinline__ bool quotients_differ(T a, T b, T c, T divisor) {
  T x = a / divisor, y = b / divisor, z = c / divisor;
  return differ(x, over(a, divisor)) | differ(y, over(b, divisor)) | differ(z, over(c, divisor));
}
template <class T> __device__ __noinline__ bool constants_differ(T a) {
  T x = a / T(3), y = a / T(-0.7), z = a / T(1e9);
  return differ(x, over(a, T(3))) | differ(y, over(a, T(-0.7))) | differ(z, over(a, T(1e9)));
}

__global__ void compare(unsigned* faults) {
  for (u64 at = (blockIdx.x * blockDim.x + threadIdx.x) * STRIDE; at < 1ull << 32; at += gridDim.x * blockDim.x * STRIDE) {
    const u64 random = mixed(at), other = mixed(random);
    const float x = __uint_as_float(at), y = __uint_as_float(random), zero = other & 1 ? 0.f : -0.f;
    const double u = __longlong_as_double(random), v = __longlong_as_double(other);
    // Quotients just beside a tie are the hardest, and so are divisors whose bits are all ones.
    const float ones = __uint_as_float(at | 0x7ffff8), tie = ones * (1 + (random % 4096 + 0.5) / (1 << 23));
    const double many_ones = __longlong_as_double(other | 0xffffffffffff8);
    const bool wrong[] = {
        integers_differ(STRIDE == 1 ? at | !at : unsigned(at) >> other % 32 | 1 << other / 32 % 2, random),
        roots_differ(x, __uint_as_float(at ^ 1)),
        inverses_differ(x, __uint_as_float(at ^ 1)),
        quotients_differ(x, -x * 1.3f, zero, y) || quotients_differ(tie, y, -tie, ones),
        quotients_differ<double>(u, -u * 1.3, zero, v) || quotients_differ<double>(u, 1, -1.5, many_ones),
        constants_differ(x) || constants_differ(u) || constants_differ(zero) || constants_differ<double>(zero),
    };
    for (int kind = 0; kind < 6; kind++)
      if (wrong[kind]) atomicAdd(&faults[kind], 1);
  }
}

int main() {
  unsigned *device, faults[6] = {}, all = 0;
  cudaMalloc(&device, sizeof faults);
  cudaMemset(device, 0, sizeof faults);
  compare<<<BLOCKS, 256>>>(device);
  if (cudaMemcpy(faults, device, sizeof faults, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  for (int kind = 0; kind < 6; kind++)
    if (all |= faults[kind], faults[kind]) printf("%u faults of kind %d\n", faults[kind], kind);
  if (!all) puts("ok");
}
