// about: device code passes a long double by value, and converts it with the host's results.
// flags: -std=c++17
// expect: run
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstring>

struct Row {
  long double wide, from_double, from_float, from_signed, from_unsigned;
  double to_double, given_double;
  long long to_signed, given_signed;
  unsigned long long to_unsigned;
  float to_float;
  short to_short;
  bool to_bool;
};

__host__ __device__ __noinline__ long double second(long double, long double kept) { return kept; }

__host__ __device__ void convert(Row& row) {
  row.to_double = second(0, row.wide);
  row.to_float = row.wide;
  row.to_bool = row.wide;
  row.to_signed = fabs(row.to_double) < 9e18 ? (long long)row.wide : 0;
  row.to_unsigned = row.to_double > -1 && row.to_double < 18e18 ? (unsigned long long)row.wide : 0;
  row.to_short = fabs(row.to_double) < 32000 ? (short)row.wide : 0;
  row.from_double = row.given_double;
  row.from_float = (float)row.given_double;
  row.from_signed = row.given_signed;
  row.from_unsigned = (unsigned long long)row.given_signed;
}

__global__ void kernel(Row* rows) { convert(rows[blockIdx.x * blockDim.x + threadIdx.x]); }

template <class T> bool same(T a, T b) { return a != a ? b != b : a == b && std::signbit(a) == std::signbit(b); }

int main() {
  const int count = 4096;
  const long double edges[] = {0, -0.0L, 1, -1, 0.5L, INFINITY, -INFINITY, NAN, LDBL_MAX, LDBL_MIN, LDBL_TRUE_MIN, DBL_MAX,
                               DBL_MIN, DBL_TRUE_MIN, DBL_TRUE_MIN / 2.0L, DBL_TRUE_MIN * 0.75L, DBL_TRUE_MIN * 1.5L,
                               FLT_MAX * (1 + FLT_EPSILON / 4.0L), FLT_MAX * 2.0L, 1 + DBL_EPSILON / 2.0L,
                               1 + DBL_EPSILON * 1.5L, 1 + FLT_EPSILON / 2.0L + LDBL_EPSILON, 2 - LDBL_EPSILON};
  const int exponents[] = {-1140, -1090, -215, -190, -70, -60, -50, -20, 0, 60, 955};
  Row* rows;
  cudaMallocManaged(&rows, count * sizeof *rows);
  unsigned long long bits = 1;
  for (int i = 0; i < count; ++i) {
    bits = bits * 6364136223846793005 + 1442695040888963407;
    bool is_edge = i < sizeof edges / sizeof *edges;
    rows[i].wide = is_edge ? edges[i] : ldexpl((long long)bits, exponents[i % 11] + i / 11 % 12);
    rows[i].given_double = rows[i].wide;
    rows[i].given_signed = is_edge ? (i - 1ULL) << 63 * (i & 1) : (long long)bits >> i % 64;
  }
  kernel<<<count / 64, 64>>>(rows);
  cudaDeviceSynchronize();
  for (int i = 0; i < count; ++i) {
    Row host = rows[i], &device = rows[i];
    convert(host);
    if (!same(host.to_double, device.to_double) || !same(host.to_float, device.to_float) ||
        host.to_bool != device.to_bool || host.to_signed != device.to_signed || host.to_unsigned != device.to_unsigned ||
        host.to_short != device.to_short || !same(host.from_double, device.from_double) ||
        !same(host.from_float, device.from_float) || !same(host.from_signed, device.from_signed) ||
        !same(host.from_unsigned, device.from_unsigned))
      return printf("row %d, %La\n", i, host.wide), 1;
  }
  puts("ok");
}
