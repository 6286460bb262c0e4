// about: a capture default takes what a lambda names on either side, also through a macro.
// flags: -std=c++17 --extended-lambda
// expect: run
#include "on_device.h"
#include <cstdio>

#ifdef __CUDA_ARCH__
#define PICK(device, host) (device)
#else
#define PICK(device, host) (host)
#endif
constexpr int first = 0, member = 0;

struct Holder {
  int member;
  int run(int addend) { return on_device([=] __host__ __device__ { return PICK(member + addend, 0); }); }
};
__managed__ Holder holder{100};

int main(int argc, char**) {
  short first = argc;
  long second = 20 * argc;
  auto both = [=] __host__ __device__ { return int(PICK(first, second)); };
  puts(on_device(both) == 1 && both() == 20 && holder.run(5) == 105 ? "ok" : "wrong");
}
