// about: a host function's static variable is a host variable.
// flags: --extended-lambda
// expect: error 8 host variable
#include "on_device.h"

int main() {
  static int counter = 4;
  return on_device([] __device__ { return counter; });
}
