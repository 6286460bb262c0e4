#include <cassert>
#include "check.h"

template <class T> __host__ __device__ T positive(T x) {
  assert(x > 0);
  return x;
}

__global__ void kernel(int one) {
  int evaluated = 0;
  assert(++evaluated == one && "an assertion's operand runs once");
  CHECK(positive(evaluated) == 1);
}

int main(int argc, char**) {
  kernel<<<1, 1>>>(argc);
  return finish();
}
