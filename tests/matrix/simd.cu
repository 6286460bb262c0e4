#include "check.h"

__global__ void kernel(int one) {
  unsigned a = 0x01ff7f80u * one, b = 0x02010180u * one;
  CHECK(__vadd4(a, b) == 0x03008000u && __vaddus4(a, b) == 0x03ff80ffu && __vaddss4(a, b) == 0x03007f80u);
  CHECK(__vmaxu4(a, b) == 0x02ff7f80u && __vmins4(a, b) == 0x01ff0180u && __vcmpeq4(a, b) == 0xffu);
  CHECK(__vsub2(a, b) == 0xfffe7e00u && __vsadu4(a, b) == 381 && __vabs2(0xffff0002u * one) == 0x00010002u);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
