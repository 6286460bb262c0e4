// about: constexpr functions that were written for the host, called from a kernel that is not optimised.
// flags: -std=c++23 --device-opt=0
// expect: run
#include <cstdio>
#include <cstdlib>
#include <type_traits>

constexpr int where(int n) { return std::is_constant_evaluated() ? -n : n; }
constexpr int where_too(int n) { if consteval { return -n; } else { return n; } }
constexpr int indirectly(int n) { return where(n) + 1; }
constexpr int long_running(int n) { int sum = 0; while (n) sum += n-- % 3; return sum; }
constexpr int positive(int n) { return n > 0 ? n : throw n; }
constexpr int small(int n) { if (n > 9) std::abort(); return n; }
static_assert(where(3) == -3 && where_too(4) == -4 && indirectly(5) == -4);

struct Plain { int value; Plain() {} ~Plain() {} };
struct Holder { Plain plain; __host__ __device__ Holder(int n) { plain.value = n; } __host__ __device__ ~Holder() {} };

__global__ void kernel(int* out, int n) {
  out[0] = where(3), out[1] = where_too(4), out[2] = indirectly(5), out[3] = long_running(30000);
  out[4] = positive(n), out[5] = small(n), out[6] = Holder(n).plain.value;
  (void)positive(2);
}

int main() {
  int *out, expected[] = {3, 4, 6, 30000, 7, 7, 7};
  cudaMallocManaged(&out, sizeof expected);
  kernel<<<1, 1>>>(out, 7);
  if (cudaDeviceSynchronize()) return puts("the kernel failed"), 1;
  for (int i = 0; i < 7; ++i)
    if (out[i] != expected[i]) return printf("%d gives %d\n", i, out[i]), 1;
  puts("ok");
}
