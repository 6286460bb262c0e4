#include "check.h"

__global__ void kernel(int one) {
  float tiny = 1e-10f * one, half = 2.5f * one;
  CHECK(__fadd_rd(1, tiny) == 1 && __fadd_ru(1, tiny) > 1 && __fadd_rz(-1, -tiny) == -1 && __fadd_rn(1, tiny) == 1);
  CHECK(__ddiv_rd(one, 3) < __ddiv_ru(one, 3) && __fsqrt_rd(half) < __fsqrt_ru(half));
  CHECK(__float2int_rn(half) == 2 && __float2int_ru(half) == 3 && __float2int_rd(-half) == -3 && __float2int_rz(-half) == -2);
  CHECK(rintf(half) == 2 && roundf(half) == 3 && truncf(-half) == -2);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
