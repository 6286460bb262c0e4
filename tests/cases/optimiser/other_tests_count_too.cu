// expect: compiles
// ptx-has: ld.global.nc.v4.f32
// ptx-has: ld.global.nc.v2.f64
// ptx-has: ld.global.nc.v4.u32
// ptx-has: ld.global.nc.v2.u64
// Only a counted loop gets a version with wide loads.
#define SUM(name, T, loop, index)                                                                 \
  __global__ void name(const T* __restrict__ in, T* out, size_t size, int base, int n, int tile) { \
    T sum = 0;                                                                                    \
    loop sum += in[index];                                                                        \
    out[threadIdx.x] = sum;                                                                       \
  }

SUM(wide_bound, float, for (int i = 0; i < size; i++), i)
SUM(sum_in_the_test, double, for (int i = 0; base + i < n; i++), base + i)
SUM(two_bounds, unsigned, for (int i = 0; i < n && i < tile; i++), i)
SUM(last_tile, unsigned long long, for (int i = 0; i < tile && base + i < n; i++), base + i)
