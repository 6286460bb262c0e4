// about: `noexcept(false) = default` means on the device what it does to the host compiler.
// expect: run
#include <cstdio>
#include <type_traits>

struct Own {
  Own() noexcept(false) = default;
  Own(const Own&) noexcept(false) = default;
  Own& operator=(const Own&) noexcept(false) = default;
  int value;
};
struct Ends { ~Ends() noexcept(false) = default; };
struct Holds { Own own; };
struct HoldsEnd { Ends ends; };

template <class T, class End> __host__ __device__ int answers() {
  return std::is_nothrow_default_constructible<T>::value | std::is_nothrow_copy_constructible<T>::value << 1 |
         std::is_nothrow_copy_assignable<T>::value << 2 | std::is_nothrow_destructible<End>::value << 3 |
         std::is_trivially_copy_constructible<T>::value << 4 | std::is_trivially_copy_assignable<T>::value << 5;
}

__managed__ int own, held;
__global__ void kernel() {
  own = answers<Own, Ends>();
  held = answers<Holds, HoldsEnd>();
}

int main() {
  kernel<<<1, 1>>>();
  cudaDeviceSynchronize();
  int host_own = answers<Own, Ends>(), host_held = answers<Holds, HoldsEnd>();
  own == host_own && held == host_held ? puts("ok") : printf("%x %x, not %x %x\n", own, held, host_own, host_held);
}
