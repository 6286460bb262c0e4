// since: 11
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "check.h"

__global__ void kernel(int one) {
  __half a = __float2half(1.5f * one), b = __int2half_rn(2049 * one);
  CHECK(__half2float(a * a + a) == 3.75f && __half2float(b) == 2048 && a < b);
  __half2 pair = __hfma2(__halves2half2(a, b), __float2half2_rn(2), __float2half2_rn(0));
  CHECK(__low2float(pair) == 3 && __high2float(pair) == 4096);
  __nv_bfloat16 wide = __float2bfloat16(257.0f * one);
  CHECK(__bfloat162float(__hadd(wide, wide)) == 512);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
