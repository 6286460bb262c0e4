// about: a struct with a long double keeps the host's layout and is copied whole, and constants convert.
// flags: -std=c++17
// expect: run
#include <cfloat>
#include <cstdio>
#include <limits>

struct Sample { char tag; long double value; int last; };
__managed__ Sample copy;
__managed__ double tiny;

__global__ void kernel(Sample sample) {
  copy = sample;
  copy.last += sizeof sample;
  tiny = double(std::numeric_limits<long double>::epsilon()) + float(2.5L * 2);
}

int main() {
  kernel<<<1, 1>>>(Sample{'s', 1 + LDBL_EPSILON, 2});
  cudaDeviceSynchronize();
  puts(copy.value == 1 + LDBL_EPSILON && copy.last == 2 + sizeof copy && tiny == 5 ? "ok" : "wrong");
}
