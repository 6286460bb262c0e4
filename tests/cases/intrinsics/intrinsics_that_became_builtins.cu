// about: intrinsics that older headers write as inline PTX, and newer ones leave to the compiler.
// toolkit: 13.5
// expect: run
#include <cstdio>

struct Input { float4 floats; short2 shorts; double wide; signed char narrow; unsigned low, high; };

__global__ void kernel(const Input* in, long long* out) {
  float4 floats = __ldg(&in->floats);
  short2 shorts = __ldg(&in->shorts);
  unsigned low = __ldg(&in->low), high = __ldg(&in->high);
  long long results[] = {(long long)(floats.x + 10 * floats.w), shorts.x * shorts.y, (long long)__ldg(&in->wide),
                         __ldg(&in->narrow), __funnelshift_l(low, high, 40), __funnelshift_lc(low, high, 40),
                         __funnelshift_r(low, high, 40), __funnelshift_rc(low, high, 40), __dp4a(int(low), 0x01010101, 1),
                         __dp4a(low, 0x01010101u, 1u), __dp2a_lo(0x20003, int(low), 0), __dp2a_hi(0x20003u, low, 0u), __activemask()};
  for (long long result : results) *out++ = result;
}

int main() {
  const long long expected[] = {41, -30, 7, -8, 0x060708ff, 0xff020304, 0x08ff0203, 0x05060708, 9, 265, 18, 516, 1};
  Input* in;
  long long* out;
  cudaMallocManaged(&in, sizeof *in);
  cudaMallocManaged(&out, sizeof expected);
  *in = {{1, 2, 3, 4}, {-5, 6}, 7, -8, 0xff020304, 0x05060708};
  kernel<<<1, 1>>>(in, out);
  cudaDeviceSynchronize();
  for (int at = 0; at < 13; at++)
    if (out[at] != expected[at]) return printf("result %d is %llx\n", at, out[at]), 1;
  puts("ok");
}
